"""The simulator, the search, the expert and the picture of `design/linkage`."""
