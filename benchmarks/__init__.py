"""Speed, as ratios measured in one run. Each module here whose name has no underscore in front defines `main()`."""
