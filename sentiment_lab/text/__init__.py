"""From texts to tokens, ids, n-grams and batches."""
