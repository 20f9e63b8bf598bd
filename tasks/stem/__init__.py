"""Graduate-level problems in eight domains."""
