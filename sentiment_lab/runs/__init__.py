"""What a run leaves in its folder, and which of several runs is the best."""
