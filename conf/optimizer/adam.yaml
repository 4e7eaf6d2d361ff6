_target_: sentiment_lab.training.lightning.optimizers.Adam  # also takes weight_decay, betas and eps
lr: ${learner.adam_lr}  # the rate that suits the model
schedule: linear  # up for a tenth of training, then down to zero; cosine; constant; a torch scheduler
lazy: true  # step only the embedding rows of the words in each batch
