_target_: sentiment_lab.training.ngrams.NgramLearner
uses: [model, tokenizer, min_count, class_weights]
