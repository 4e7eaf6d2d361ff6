lowercase: true
fold_case: true  # lower case also joins letters that share a capital: ß and ss, Turkish ı and i
markup: false  # true keeps HTML tags and entities as they are written
punctuation: true
fold_chinese: false  # read Traditional characters as Simplified ones
stop_words: []  # tokens to drop, such as [a,an,the]
