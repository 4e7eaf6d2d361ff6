_target_: sentiment_lab.models.cnn.CNN
kernel_sizes: [3, 4, 5]
num_filters: 100  # per kernel size
stride: 1
padding: null  # zeros at each end of a text; null is half of each kernel
pooling: max  # max, mean or max_mean
dropout: 0.3
