"""Holds out whole families, so that a test score can tell skill from the memory of a template.

The usual splits divide the tasks of every family. This one divides the families: one in five of each topic is held
out, and the others are held in for training. Only the members of a suite's `all-v0` take part in the choice. They are
fixed at release, so a new family never moves an old one, and is itself held in.
"""

from collections import defaultdict
from functools import cache

from . import catalogue
from .hashing import digest_of

FAMILY_SPLITS = ("all", "held-in", "held-out")
ONE_IN = 5


def family_split_of(family_id: str) -> str:
    """Every version of a family is on the same side."""
    name = _without_version(family_id)
    return "held-out" if name in _held_out_of(name.partition("/")[0]) else "held-in"


@cache  # bounded by the number of suites
def _held_out_of(suite: str) -> frozenset[str]:
    by_topic = defaultdict(list)
    for member in catalogue.members(f"{suite}/all-v0") if f"{suite}/all-v0" in catalogue.env_ids() else ():
        by_topic[catalogue.package_of(member)].append(_without_version(member))
    ranked = (sorted(names, key=lambda name: digest_of("held-out", name)) for names in by_topic.values())
    return frozenset(name for names in ranked for name in names[: round(len(names) / ONE_IN)])


def _without_version(family_id: str) -> str:
    return family_id.rpartition("-v")[0]
