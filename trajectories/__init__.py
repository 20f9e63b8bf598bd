"""Recorded episodes: store, replay, export, report and view."""
