"""Generated recordings. Signals use + - * / and rounding alone, so their arrays are the same on every CPU."""
