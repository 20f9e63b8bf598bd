"""Build a biogas plant in code from a description with gaps, asking its operator for what is missing."""

from ._datapoint import UNDERSPECIFIED
from ._families import family

FAMILY = family(UNDERSPECIFIED, max_turns=10)
