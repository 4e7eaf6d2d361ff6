_target_: own_parts.Scaled
