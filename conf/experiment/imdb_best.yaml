# Small models that err in different ways, over vectors learned from all 72,500 reviews at hand.
overrides: >-
  dataset=imdb embedding=word2vec embedding.epochs=8 embedding.freeze=true max_length=800
  word_dropout=0.1 model.dropout=0.2
steps:
  nbsvm: model=nbsvm
  lstm: >-
    model=lstm model.hidden_size=128 vector_dropout=0 trainer.max_epochs=4 trainer.precision=null
  gru: model=gru model.hidden_size=96 vector_dropout=0.1 trainer.max_epochs=4
  deep_lstm: >-
    model=lstm model.hidden_size=96 model.num_layers=2 vector_dropout=0.1 trainer.max_epochs=4
    trainer.precision=null
  bare_gru: model=gru ratio_ngrams=0 vector_dropout=0 trainer.max_epochs=6
  bare_lstm: >-
    model=lstm model.hidden_size=128 ratio_ngrams=0 vector_dropout=0.1 trainer.max_epochs=6
    trainer.precision=null
  ensemble: ensemble
