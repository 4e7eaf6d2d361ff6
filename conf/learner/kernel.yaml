_target_: sentiment_lab.training.learners.kernel.KernelLearner
uses: [model, tokenizer, embedding, min_count, class_weights]
