"""Draws a plant: its tanks and units, their sizes, and what its description will leave out."""
