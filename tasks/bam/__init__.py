"""Analysis of tandem welding recordings."""
