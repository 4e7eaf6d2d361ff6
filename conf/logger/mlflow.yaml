_target_: sentiment_lab.training.loggers.MLflow
uri: null  # a tracking server; null is the SQLite file mlflow.db in output_dir
experiment: null  # null is the data set's name
