# The best model that the time allows.
budget_minutes: 10
if_unbalanced: metric=macro_f1
steps:
  nbsvm: model=nbsvm  # the first always runs, so it is the cheapest
  draft: model=probe model.max_rows=500  # tells cheaply what encoders are worth, and their speed
  naive_bayes: model=naive_bayes
  cnn: model=cnn
  gru: model=gru
  letters: model=nbsvm tokenizer=char model.ngrams=5
  probe: model=probe
  transformer: model=transformer
  large_probe: model=probe model.name=large
  large_transformer: model=transformer model.name=large
  student: teacher=probe model=cnn  # only if the probe is beyond max_megabytes or min_texts_per_second
  search: search  # tunes the best model so far
  ensemble: ensemble

# These steps go by their gain for their time. `time` is in multiples of the step that each is like,
# and `gain` is multiplied by the weight that its kind has earned in an ensemble so far.
estimates:
  naive_bayes: {like: nbsvm, time: 0.5, gain: 0.2}
  cnn: {like: nbsvm, time: 8, gain: 1}
  gru: {like: nbsvm, time: 12, gain: 1.5}
  letters: {like: nbsvm, time: 4, gain: 0.5}
  probe: {like: draft, time: 0.4, gain: 2, replaces: true}
  transformer: {like: draft, time: 1.4, time_in_folds: 50, gain: 4}
  large_probe: {like: draft, time: 1.8, gain: 3, least_weight: 0.4}
  large_transformer: {like: draft, time: 4.5, time_in_folds: 180, gain: 16, least_weight: 0.4}
  student: {like: probe, time: 1.5, gain: 20}
needs:
  draft: transformers
without:
  transformers: >-
    The extra 'transformer' is missing, so pretrained encoders are left out. On short English texts
    they are often 3 to 10 points more accurate. To add them: pip install -e '.[transformer]'
