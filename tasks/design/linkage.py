"""Synthesis of a planar linkage, of any topology, whose last joint follows a drawn path."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ...graders import Marks
from ...graders.fields import Integer, ListOf, Number, Record
from ...graders.marks import rounded_down, rounded_up
from ..draws import Draws, Redraw, require
from ..task import Task
from ._design_rules import Infeasible
from ._family import Design, Requirement, design_family, design_task
from ._linkage import simulator
from ._linkage.expert import expert
from ._linkage.plot import plot
from ._linkage.search import Batch, as_design, breaches, cranks, evenly_spaced, grow, place, refine, scatter, simulate
from ._linkage.simulator import Array

POINTS = 360
PATH_RADIUS_MM = 35  # RMS, about the centroid: a path is then about 100 mm across
LEAST_AREA_MM2 = 500  # that a path encloses; a circle of the same RMS radius encloses 3,850
SPARE_JOINTS = 1  # beyond those of the witness
LEAST_BASELINE_MM = 2.0


@dataclass(frozen=True)
class Difficulty:
    joints: int  # of the witness
    timed: bool
    oriented: bool
    contenders: int  # the witness has the most intricate path among this many mechanisms
    par_ratio: int  # about baseline / par


def difficulty(level: int) -> Difficulty:
    return Difficulty(
        joints=4 + level + max(0, level - 6) // 2,
        timed=level >= 3,
        oriented=level >= 6,
        contenders=4 + 2 * level,
        par_ratio=24 + 4 * max(0, level - 4),
    )


@dataclass(frozen=True)
class Case:
    """Keys to two streams of draws, since growing a mechanism that runs is too much work for `draw`."""

    mechanism_key: int
    ripple_key: int


def draw(rng: Draws, level: int) -> Case:
    return Case(rng.word(), rng.word())


def build(case: Case, level: int) -> Task:
    """The target is the witness's motion with a smooth ripple on it, so that no known mechanism follows it exactly."""
    size = difficulty(level)
    witness = plant(Draws(case.mechanism_key), size)
    exact = required(witness, size, case, ripple_mm=0)
    cheap = shortcuts(exact)
    gap_mm = min(simulator.evaluate(design, exact) for _, design in cheap.values())
    require(gap_mm >= LEAST_BASELINE_MM, "a cheap approach follows the path too well")

    requirement = required(witness, size, case, ripple_mm=0.9 * rounded_down(gap_mm) / size.par_ratio)
    baseline = rounded_down(min(simulator.evaluate(design, requirement) for _, design in cheap.values()))
    par = rounded_up(1.05 * simulator.evaluate(witness, requirement))
    require(par < baseline / 10, "the path has corners that its table cannot hold")
    return design_task(
        prompt(size),
        measure="the RMS error in mm",
        answer=ANSWER,
        simulator=simulator,
        requirement=requirement,
        marks=Marks(baseline, par, limit=float(f"{par / 100:.2g}")),
        witness=witness,
        shortcuts=lambda: cheap,
        plot=plot,
    )


def plant(rng: Draws, size: Difficulty) -> Design:
    """A random mechanism that keeps the rules and traces a loop, scaled and centred on its path.

    If all the motion passes through one rocker, the tracer goes out and back along a stroke, and the problem splits in
    two at that rocker. A stroke encloses no area. Most long chains trace one, so more of them are grown.
    """
    starts, links = grow(*cranks(150 * size.joints), size.joints, 72, rng.uniform_array)
    tracks, tightness = simulate(starts, links, 72)
    paths = tracks[:, -1] - tracks[:, -1].mean(axis=1, keepdims=True)
    scale = PATH_RADIUS_MM / (paths.std(axis=1, keepdims=True) + 1e-9)
    starts = (starts - tracks[:, -1].mean(axis=1, keepdims=True)) * scale * np.exp(1j * rng.decimal(0, 6.28))
    radii = np.abs(tracks[:, -1, None] - tracks[:, :-1].mean(axis=2, keepdims=True))
    is_arc = (radii.std(axis=2) < 1e-6).any(axis=1)
    areas = np.abs((paths.conj() * np.roll(paths, -1, axis=1)).imag.sum(axis=1)) / 2 * scale[:, 0] ** 2
    is_loop = ~is_arc & (areas >= LEAST_AREA_MM2)
    sound = np.flatnonzero(is_loop & ~breaches(starts, links, tightness).any(axis=1))[: size.contenders]
    intricacy = np.linalg.norm(np.fft.fft(paths * scale)[sound, 3:-2], axis=1)  # what two harmonics leave
    for index in sound[np.argsort(-intricacy)]:
        design = as_design(starts[index], links[index])
        with suppress(Infeasible):
            simulator.full_turn(*simulator.read(design, size.joints))
            return design
    raise Redraw("no mechanism runs")


def required(witness: Design, size: Difficulty, case: Case, ripple_mm: float) -> Requirement:
    starts, links = simulator.read(witness, size.joints)
    tracks, rng = simulator.full_turn(starts, links), Draws(case.ripple_key)
    stride, share_mm = simulator.STEPS // POINTS, ripple_mm / np.sqrt(1 + size.oriented)
    path = (tracks[-1] if size.timed else evenly_spaced(tracks[-1:])[0])[::stride] + share_mm * ripple(rng)
    requirement = {
        "max_joints": size.joints + SPARE_JOINTS,
        "timed": size.timed,
        "path_mm": np.column_stack([path.real, path.imag]).round(4).tolist(),
    }
    if size.oriented:
        angle = np.unwrap(np.angle(tracks[-1] - tracks[links[-1][0]]))[::stride]
        wobble = ripple(rng).real
        angle += share_mm / simulator.TOOL_ARM_MM * wobble / wobble.std()
        requirement["tool_angle_deg"] = np.degrees(angle - angle[0] + rng.decimal(0, 6.28)).round(4).tolist()
    return requirement


def ripple(rng: Draws) -> Array:
    """A random closed curve of RMS size 1. Its harmonics die away, so a better design can always take up more of it."""
    orders = np.abs(np.fft.fftfreq(POINTS, 1 / POINTS))
    curve = np.fft.ifft(scatter(POINTS, rng.uniform_array) * 0.5**orders * (orders > 0))
    return curve / curve.std()


def shortcuts(requirement: Requirement) -> dict[str, tuple[str, Design]]:
    """The cheap approaches. The best of them is the baseline, so each takes a small, fixed number of steps."""
    wanted, timed = simulator.wanted_motion(requirement)[:, ::6], requirement["timed"]
    uniform = Draws("atlas").uniform_array
    circle = as_design(np.array([0, 35 * wanted[0, 0] / abs(wanted[0, 0])]), cranks(1)[1][0])

    def best(batch: Batch) -> Design:
        errors = [(simulator.evaluate(circle, requirement), circle)]
        for design in map(as_design, *batch):
            with suppress(Infeasible):
                errors.append((simulator.evaluate(design, requirement), design))
        return min(errors, key=lambda pair: round(pair[0], 2))[1]

    four_bars = place(*grow(*cranks(600), 5, 60, uniform), wanted, timed, keep=6)
    starts, links = place(*grow(*cranks(300), requirement["max_joints"], 60, uniform), wanted, timed, keep=40)
    sound = np.flatnonzero(~breaches(starts, links, simulate(starts, links, 60)[1]).any(axis=1))[:3]
    found = {
        "bare-crank": ("It traces a circle with the crank pin.", circle),
        "four-bar-atlas": ("It takes the nearest of some random four-bars, and does not refine it.", best(four_bars)),
        "random-search": (
            "It takes the nearest of some random mechanisms, and does not refine it.",
            best((starts[sound], links[sound])),
        ),
    }
    if timed:  # before that, refining one mechanism is the whole task
        found["four-bar-only"] = (
            "It refines four-bars, and leaves the other joints unused.",
            best(refine(*four_bars, wanted, timed, steps=12, keep=6)),
        )
        found["one-local-search"] = (
            "It refines one mechanism briefly, and tries no other topology.",
            best(refine(starts[:1], links[:1], wanted, timed, steps=10, keep=1)),
        )
    return found


_JOINT = Record(fields={"x": Number("mm"), "y": Number("mm"), "bars_to": ListOf(item=Integer())})
ANSWER = Record(fields={"joints": ListOf(item=_JOINT)})

_MECHANISM = """\
Design a planar linkage, driven by one crank, whose last joint (the tracer) follows a closed path. You choose the \
topology and all the dimensions, with at most {joints} joints, fixed pivots included.

List the joints in order, numbered from 0. Each has its position `x`, `y` in mm in the starting pose, and `bars_to`, \
the earlier joints to which it is pinned by rigid bars. The starting pose sets the length of every bar.
- Joint 0 is the crank's fixed pivot, with `bars_to` []. Joint 1 is the crank pin, with `bars_to` [0]. From the \
starting pose the crank makes one full turn anticlockwise (x is to the right and y is up), at a steady speed.
- Any other joint is either a fixed pivot, with `bars_to` [], or has bars to two different earlier joints. It then \
lies where the circles about those two meet, and stays on the side of the line through them on which it starts. If \
the two are on one rigid body, it is a further point of that body. The tracer cannot be a fixed pivot.

For example, five joints with `bars_to` [], [0], [], [1, 2] and [3, 1] are a four-bar with a tracer on its coupler. \
Bars and joints may pass over one another.

The rules:
- In the starting pose, every x and y is from -{reach:g} to {reach:g} mm. Every bar is at least {shortest:g} mm long.
- The mechanism never locks or changes branch: at every joint that has two bars in its `bars_to`, even on a rigid \
body, the angle between them stays from {angle:g} to {straight:g} degrees all the way round.
- No bar turns more than {fastest:g} times as fast as the crank.
The motion is checked at {steps} equal steps of the crank, and more finely where each such angle is least and \
greatest."""

_UNTIMED = """\
`path_mm` in requirement.json lists 360 points [x, y] in order along the path, about evenly spaced. The tracer should \
start at the first and pass them in that order, at any speed. Its own closed path is cut into 360 equal lengths, \
beginning at its starting position, and cut k (from 0) is compared with point k. The error is the root mean square \
(RMS) of those 360 distances."""

_TIMED = """\
The timing is prescribed. `path_mm` in requirement.json lists 360 points [x, y], and point k (from 0) is where the \
tracer should be when the crank has turned k degrees from the starting pose. Between them, the target is their \
trigonometric interpolation. The error is the root mean square (RMS), over all the steps of the crank, of the \
distance between the tracer and its target."""

_ORIENTED = """\
The orientation is prescribed too. A tool is clamped at the tracer, to the first bar in its `bars_to`, and \
`tool_angle_deg` lists the direction in which it should point at the same 360 crank angles, anticlockwise from the x \
axis. The simulator clamps it at the constant angle to that bar which gives the least error. Take the tool's arm as a \
vector {arm:g} mm long, and interpolate the required vector as the path is. At each step, the squared length of the \
difference between the actual and the required vector is added to the tracer's squared distance, before the mean and \
the root are taken."""


def prompt(size: Difficulty) -> str:
    paragraphs = [_MECHANISM, _TIMED if size.timed else _UNTIMED]
    if size.oriented:
        paragraphs.append(_ORIENTED)
    return "\n\n".join(paragraphs).format(
        joints=size.joints + SPARE_JOINTS,
        reach=simulator.REACH_MM,
        shortest=simulator.SHORTEST_BAR_MM,
        angle=simulator.LEAST_ANGLE_DEG,
        straight=180 - simulator.LEAST_ANGLE_DEG,
        fastest=simulator.FASTEST_BAR,
        steps=simulator.STEPS,
        arm=simulator.TOOL_ARM_MM,
    )


FAMILY = design_family(draw, build, expert)
