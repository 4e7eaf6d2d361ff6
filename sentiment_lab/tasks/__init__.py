"""What depends on the kind of target: loss, link, decision and metrics."""
