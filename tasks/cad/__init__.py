"""Edits to CAD parts that must preserve the rest of the part."""
