"""Biogas plants, built in code from descriptions, sketches and PDFs, after the PyADM1ODE benchmark."""

from ._benchmark.batch import export_dataset, score_candidates, validate_dataset

__all__ = ["export_dataset", "score_candidates", "validate_dataset"]
