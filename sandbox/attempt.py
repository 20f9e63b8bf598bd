"""Earlier names of what `execution.py` and `process.py` define, kept for programs that import them."""

from .execution import Execution as Attempt
from .process import ZygoteLost

__all__ = ["Attempt", "ZygoteLost"]
