"""The ray trace, the search and the picture of the lens family."""
