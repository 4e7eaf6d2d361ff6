"""Each class's share among unlabelled texts, and the phrases that are typical of it."""
