"""Choosing the next texts to label, and the sheet on which to label them."""
