"""The plant, the report and the checking program of `nasa/design-review-v0`."""
