_target_: own_parts.Counting
