"""Engineering ground work over twenty topics. NASA has no part in it."""
