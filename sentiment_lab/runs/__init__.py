"""What a run leaves in its folder, and the one function that scores predictions."""
