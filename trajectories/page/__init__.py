"""The viewer's template, style and script."""
