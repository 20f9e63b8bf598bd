"""Biogas plant models built from a description."""
