"""Scores a biogas plant, as a typed graph, against a reference. Names and the order of creation never matter."""

from .graph import MAX_COMPONENTS, MAX_CONNECTIONS, Component, Connection, Plant, TooLarge, read_plant
from .reference import Measure, Part, Reference, read_reference
from .scores import Comparison, compare, grade_plant

__all__ = [
    "MAX_COMPONENTS",
    "MAX_CONNECTIONS",
    "Comparison",
    "Component",
    "Connection",
    "Measure",
    "Part",
    "Plant",
    "Reference",
    "TooLarge",
    "compare",
    "grade_plant",
    "read_plant",
    "read_reference",
]
