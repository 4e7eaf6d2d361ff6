# Only metrics.csv, which every run has.
{}
