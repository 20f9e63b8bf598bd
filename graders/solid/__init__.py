"""Whether a solid is its target, decided without booleans in a disposable worker.

These names need no cadquery. `compare` and the modules behind it do, and are sent to the worker as source.
"""

from .booleans import BooleanDifference, boolean_criterion
from .records import Finding, Miss, Probe, Target
from .worker import grade_solids

__all__ = ["BooleanDifference", "Finding", "Miss", "Probe", "Target", "boolean_criterion", "grade_solids"]
