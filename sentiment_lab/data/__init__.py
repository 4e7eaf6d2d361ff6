"""From files to labelled splits."""
