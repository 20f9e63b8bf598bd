"""What was welded: the timing and modes of one pass, which its two recordings share."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from ...draws import Draws

Mode = Literal["pulsed", "short-circuit", "idle"]

_TANDEM_MODES: tuple[tuple[Mode, Mode], ...] = (
    ("pulsed", "pulsed"),
    ("pulsed", "short-circuit"),
    ("short-circuit", "short-circuit"),
)


@dataclass(frozen=True)
class Span:
    """How long a logger runs before the arc is lit, and after it is out."""

    before_ms: int
    after_ms: int


@dataclass(frozen=True)
class Pass:
    layer: int
    modes: tuple[Mode, Mode]  # leading, trailing
    ignition: datetime
    arc_ms: int
    process: Span
    robot: Span


def plan_pass(key: int, layer: int, *, full: bool) -> Pass:
    """The passes of a workpiece share a day, a seam length and a pair of modes. The first has a single wire."""
    workpiece, rng = Draws(key, "workpiece"), Draws(key, "pass", layer)
    tandem = workpiece.choice(_TANDEM_MODES)
    morning = datetime(2025, 1, 6, 7) + timedelta(weeks=workpiece.integer(0, 48), days=workpiece.integer(0, 4))
    ignition = morning + timedelta(minutes=25 * layer, milliseconds=rng.integer(0, 600_000))
    modes: tuple[Mode, Mode] = ("pulsed", "idle") if layer == 1 else tandem
    if full:
        arc_ms = workpiece.integer(28_000, 36_000) + rng.integer(0, 3000)
        process = Span(rng.integer(500, 900), rng.integer(500, 900))
        robot_before_ms = rng.integer(52_000, 55_000)
        robot = Span(robot_before_ms, rng.integer(134_000, 147_000) - robot_before_ms - arc_ms)
    else:
        arc_ms = workpiece.integer(1550, 1850) + rng.integer(0, 300)
        process = Span(rng.integer(60, 100), rng.integer(60, 100))
        robot = Span(rng.integer(600, 900), rng.integer(600, 900))
    return Pass(layer, modes, ignition, arc_ms, process, robot)
