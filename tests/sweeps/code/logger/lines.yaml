_target_: own_parts.Lines
_partial_: true
