"""Build a biogas plant in code from a complete description, sketch or PDF."""

from ._datapoint import SPECIFIED
from ._families import family

FAMILY = family(SPECIFIED, max_turns=1)
