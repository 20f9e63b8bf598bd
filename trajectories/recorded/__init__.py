"""Episodes that ship with the package."""
