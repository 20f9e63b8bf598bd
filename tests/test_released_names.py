"""`released_names.txt` has a line for each released module of the core: its path, then its classes and functions."""

import importlib
from pathlib import Path


def test_every_released_name_can_still_be_imported():
    missing = []
    for line in Path(__file__).with_name("released_names.txt").read_text().splitlines():
        path, *names = line.split()
        module = importlib.import_module(f"assaygym.{path}")
        missing += [f"{path}.{name}" for name in names if not hasattr(module, name)]
    assert missing == []
