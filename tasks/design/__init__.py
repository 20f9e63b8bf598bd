"""Engineering designs that are easy to check and can always be bettered."""
