"""assaygym."""
