"""Word vectors: random, read from a file, or trained on the corpus."""
