_target_: sentiment_lab.training.learners.ngrams.NgramLearner
uses: [model, tokenizer, min_count, class_weights]
