_target_: sentiment_lab.training.kernel.KernelLearner
uses: [model, tokenizer, embedding, min_count, class_weights]
