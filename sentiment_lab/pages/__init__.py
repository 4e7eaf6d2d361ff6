"""What every web page shares: one frame, one style, and plots. A page needs no network."""
