# What a pretrained encoder makes of each token alone. Needs the extra "transformer" to train.
_target_: sentiment_lab.training.distillation.inputs.Distilled
name: null  # on the Hugging Face Hub, or a folder; null is a small English or multilingual one
revision: null  # a commit, branch or tag on the Hub; null is the newest
dim: 128
freeze: false
scale: 0.2  # the vectors are centred, and scaled to this standard deviation
