"""A suite as another package would write it."""
