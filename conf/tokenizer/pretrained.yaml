# The subwords of a pretrained encoder. Needs the extra "transformer" to train.
_target_: sentiment_lab.training.distillation.inputs.EncoderTokenizer
name: null  # on the Hugging Face Hub, or a folder; null is a small English or multilingual one
revision: null  # a commit, branch or tag on the Hub; null is the newest
markup: false  # true keeps HTML tags as they are written
fold_chinese: false  # read Traditional characters as Simplified ones
