"""What is asked: a folder a suite, a file a family."""
