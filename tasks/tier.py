"""Passes the user's choice of sandbox tier to families that need the sandbox to build a task or read a source."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..sandbox import Tier

CHOSEN_TIER: ContextVar[Tier] = ContextVar("tier", default="auto")


@contextmanager
def on_tier(tier: Tier) -> Iterator[None]:
    token = CHOSEN_TIER.set(tier)
    try:
        yield
    finally:
        CHOSEN_TIER.reset(token)
