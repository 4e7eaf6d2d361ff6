dim: null
freeze: false
scale: 0.4  # the vectors are centred, and scaled to this standard deviation
path: null  # a file of your own, which then sets dim
format: auto  # text, binary, or gensim for a pickle that you trust
