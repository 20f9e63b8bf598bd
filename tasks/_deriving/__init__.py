"""Derives a readable program from a family's solver, for its expert and its worked mistakes."""
