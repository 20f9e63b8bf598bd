"""Analysis of tandem welding recordings."""

from ._introductory import introductory_examples
from ._scoring import score_predictions

__all__ = ["introductory_examples", "score_predictions"]
