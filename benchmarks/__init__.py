"""Side-by-side measurements of speed, and the tutorials' scores."""
