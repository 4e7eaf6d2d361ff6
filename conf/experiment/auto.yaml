# The best model that the time allows. The cheapest step comes first.
budget_minutes: 10
if_unbalanced: metric=macro_f1
steps:
  nbsvm: model=nbsvm
  naive_bayes: model=naive_bayes
  cnn: model=cnn
  gru: model=gru
  letters: model=nbsvm tokenizer=char model.ngrams=5
  transformer: model=transformer
  search: search  # tunes the best model so far
  ensemble: ensemble
needs:
  transformer: transformers
