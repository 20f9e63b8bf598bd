"""Runs a submitted program, scores the plant that it builds, and draws the result."""
