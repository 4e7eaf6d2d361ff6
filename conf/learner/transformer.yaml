_target_: sentiment_lab.training.learners.transformer.TransformerLearner
uses: [model, optimizer, trainer, early_stopping, batch_size, max_length, class_weights]
adam_lr: ${if:${model.freeze},0.001,0.0001}
