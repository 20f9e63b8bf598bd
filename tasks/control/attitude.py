"""Slew and hold a flexible spacecraft whose modes are unknown, with wheels that saturate and may fail."""

import inspect
import json
import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...graders.marks import Marks, rounded_down, rounded_up
from ...sandbox import Files
from ..draws import Draws, require
from ..hashing import digest_of
from ..task import Task
from ._attitude import simulator
from ._attitude.controllers import FIRM, GENTLE, LEARNING, Adaptive, ProportionalDerivative, Regulator, program
from ._attitude.expert import expert
from ._attitude.plot import plot
from ._attitude.simulator import HOLD_STEPS, STEP_S, Mode, Scenario, Spacecraft, Vector, Wheel
from ._family import control_family, control_task
from ._loop import Control, Loop, Run

SLEWS, JUDGED = 3, 4
TRACKER_NOISE_RAD, TACHOMETER_NOISE_NMS = 1e-6, 1e-4
STEADY_TORQUE_NM, RANDOM_TORQUE_NM = 2e-3, 2e-4
START_NMS, KICK_NMS = 0.6, 0.3
#: The sensors' noise keeps even a perfect controller above this.
LIMIT_URAD = 0.3
#: Par leaves room for a model that was fitted to trials, where the witness has the true one.
PAR_MARGIN = 1.4
#: Above this level the modes crowd together, and their frequencies have to be learnt in flight.
LAST_SPARSE_LEVEL = 4


@dataclass(frozen=True)
class Difficulty:
    modes: int
    highest_hz: float
    skew: float  # how far the telescope's share of a mode may differ from the hub's
    scatter: float  # of each mode's frequency, from one scenario to the next
    failure_chance: float
    effort: float  # the most of the wheels' torque that a bang-bang slew needs
    trials: int


def difficulty(level: int) -> Difficulty:
    crowding = max(level - LAST_SPARSE_LEVEL, 0)
    return Difficulty(
        modes=level + level**2 // 16 + crowding**2 // 3,
        highest_hz=round(0.42 + 0.08 * level, 2),
        skew=min(level - 1, 4) / 4,
        scatter=round(0.006 * (level - 1) + 0.002 * crowding, 3),
        failure_chance=min(level - 1, 5) / 10,
        effort=round(0.2 + 0.01 * level, 2),
        trials=6 - level // 2,
    )


@dataclass(frozen=True)
class Case:
    craft: Spacecraft
    design_moments: tuple[float, ...]
    design_axes: tuple[Vector, ...]
    key: int  # of the scenarios


def draw(rng: Draws, level: int) -> Case:
    sizes = difficulty(level)
    moments = tuple(rng.integer(250, 380, 5) for _ in range(3))
    xx, yy, zz = (moment + rng.integer(-250, 250) / 10 for moment in moments)
    xy, xz, yz = (rng.decimal(-20, 20, 1) for _ in range(3))
    axes = draw_cone(rng, rng.integer(4, 6) if sizes.failure_chance else rng.integer(3, 5))
    wheels = tuple(
        Wheel(
            axis=scaled([part + rng.decimal(-0.04, 0.04, 3) for part in axis], 1),
            torque_limit_nm=rng.decimal(0.35, 0.55),
            capacity_nms=rng.decimal(1.8, 2.6, 1),
            drag_per_s=rng.decimal(0.0005, 0.002, 4),
            friction_nm=rng.decimal(0.001, 0.004, 4),
        )
        for axis in axes
    )
    modes = tuple(sorted(draw_mode(rng, sizes) for _ in range(sizes.modes)))
    craft = Spacecraft(((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)), wheels, modes, rng.integer(70, 90, 5))
    return Case(craft, moments, axes, rng.word())


def draw_cone(rng: Draws, count: int) -> tuple[Vector, ...]:
    """Wheel axes around one body axis. Any three on a cone are independent, so one wheel of four can be spared."""
    height, start, around = rng.decimal(0.6, 0.9), rng.integer(0, 359), rng.integer(0, 2)
    azimuths = [math.radians(start + 360 * number / count + rng.integer(-12, 12)) for number in range(count)]
    return tuple(scaled(np.roll([math.cos(angle), math.sin(angle), height], around).tolist(), 1) for angle in azimuths)


def draw_mode(rng: Draws, sizes: Difficulty) -> Mode:
    hub, other = draw_direction(rng), draw_direction(rng)
    telescope = [(1 - sizes.skew) * own + sizes.skew * part for own, part in zip(hub, other, strict=True)]
    return Mode(
        hz=rng.scientific(0.15, sizes.highest_hz, 4),
        damping=rng.scientific(0.002, 0.01, 2),
        hub=scaled(hub, rng.decimal(0.015, 0.035, 3)),
        telescope=scaled(telescope, rng.decimal(0.015, 0.035, 3)),
    )


def draw_direction(rng: Draws) -> Vector:
    """Even over the sphere, by Archimedes' theorem."""
    height, azimuth = rng.decimal(-1, 1, 3), math.radians(rng.integer(0, 359))
    radius = math.sqrt(1 - height**2)
    return scaled([radius * math.cos(azimuth), radius * math.sin(azimuth), height], 1)


def scaled(vector: Vector, length: float) -> Vector:
    norm = math.sqrt(sum(part * part for part in vector)) or 1
    return tuple(round(length * part / norm, 6) + 0.0 for part in vector)


def draw_scenario(case: Case, sizes: Difficulty, name: str, number: int) -> Scenario:
    rng, craft = Draws(case.key, name, number), case.craft
    wheels, modes, steps = len(craft.wheels), len(craft.modes), SLEWS * (craft.slew_steps + HOLD_STEPS)

    def within(bound: float, *shape: int) -> Any:
        return bound * (2 * rng.uniform_array(math.prod(shape)).reshape(shape) - 1)

    def noise(deviation: float, columns: int) -> Any:
        return deviation * rng.bell_array(steps * columns).reshape(steps, columns)

    failure_steps = np.full(wheels, np.inf)
    if rng.chance(sizes.failure_chance):
        failure_steps[rng.integer(0, wheels - 1)] = rng.integer(0, steps - 1)
    shares = np.linalg.pinv(np.array(case.design_axes) * np.isinf(failure_steps)[:, None])
    shares /= [wheel.torque_limit_nm for wheel in craft.wheels]
    targets = [np.zeros(3)]
    for _ in range(SLEWS):
        axis = np.array(draw_direction(rng))
        acceleration = sizes.effort * rng.decimal(0.7, 1) / abs(axis * case.design_moments @ shares).max()
        targets.append((targets[-1] + axis * acceleration * (craft.slew_steps * STEP_S / 2) ** 2).round(5))
    return Scenario(
        targets=[target.tolist() for target in targets[1:]],
        momenta_nms=within(START_NMS, wheels),
        frequency_factors=1 + within(sizes.scatter, modes),
        kicks_nms=within(KICK_NMS, SLEWS, modes),
        failure_steps=failure_steps,
        disturbance_nm=within(STEADY_TORQUE_NM, 3) + noise(RANDOM_TORQUE_NM, 3),
        tracker_noise_rad=noise(TRACKER_NOISE_RAD, 3),
        tachometer_noise_nms=noise(TACHOMETER_NOISE_NMS, wheels),
    )


def fly(craft: Spacecraft, scenario: Scenario, control: Control) -> Run:
    errors, momenta = simulator.fly(craft, scenario, control)
    return Run(simulator.pointing_error_urad(errors), (errors, momenta))


def drawings_of(case: Case, sizes: Difficulty) -> dict[str, Any]:
    return {
        "inertia": np.diag(case.design_moments).tolist(),
        "axes": case.design_axes,
        "torque_limit_nm": [wheel.torque_limit_nm for wheel in case.craft.wheels],
        "capacity_nms": [wheel.capacity_nms for wheel in case.craft.wheels],
        "slew_steps": case.craft.slew_steps,
        "scatter": sizes.scatter,
    }


def loop_of(case: Case, sizes: Difficulty) -> Loop:
    def scenario(name: str, number: int) -> Any:
        return partial(fly, case.craft, draw_scenario(case, sizes, name, number))

    drawings = json.dumps(drawings_of(case, sizes) | {"mode_count": sizes.modes, "highest_hz": sizes.highest_hz})
    return Loop(
        commands=tuple(f"torque_{number + 1}" for number in range(len(case.craft.wheels))),
        judged=[scenario("judged", number) for number in range(JUDGED)],
        trial=partial(scenario, "trial"),
        files=Files({"drawings.json": drawings.encode(), "simulator.py": inspect.getsource(simulator).encode()}),
    )


def true_model(case: Case, sizes: Difficulty) -> dict[str, Any]:
    craft = case.craft
    axes, modes = [wheel.axis for wheel in craft.wheels], [tuple(mode) for mode in craft.modes]
    return drawings_of(case, sizes) | {"inertia": craft.inertia, "axes": axes, "modes": modes}


def cheap_controllers(case: Case, sizes: Difficulty) -> dict[str, tuple[str, str]]:
    drawings = drawings_of(case, sizes)
    return {
        "soft-pd": (
            "It uses a slow PD law on the drawings' figures, which has not settled when the hold begins.",
            program(ProportionalDerivative, drawings, {"bandwidth_rad_per_s": 0.35}),
        ),
        "stiff-pd": (
            "It raises the gains of a PD law without knowing the modes, which ring on or go unstable.",
            program(ProportionalDerivative, drawings, {"bandwidth_rad_per_s": 0.6}),
        ),
        "rigid-body": (
            "It has the inertia and the wheels' axes right, but treats the modes as noise and never damps them.",
            program(Regulator, {**true_model(case, sizes), "modes": []}, GENTLE),
        ),
    }


def build(case: Case, level: int) -> Task:
    sizes = difficulty(level)
    loop, shortcuts = loop_of(case, sizes), cheap_controllers(case, sizes)
    controller, tuning = (Adaptive, LEARNING) if level > LAST_SPARSE_LEVEL else (Regulator, FIRM)
    witness = program(controller, true_model(case, sizes), tuning)
    par = rounded_up(PAR_MARGIN * loop.measure_ours(witness))
    baseline = rounded_down(min(loop.measure_ours(code) for _, code in shortcuts.values()))
    require(baseline > 4.001 * par, "the witness gains too little over a cheap controller")
    marks = Marks(baseline, par, LIMIT_URAD)
    return control_task(
        problem(case, sizes),
        error="the pointing error",
        loop=loop,
        trials=sizes.trials,
        marks=marks,
        witness=witness,
        shortcuts=lambda: shortcuts,
        plot=partial(plot, case.craft, marks, SLEWS),
        unit=digest_of(case.craft)[:12],
    )


def problem(case: Case, sizes: Difficulty) -> str:
    slew_s, hold_s = case.craft.slew_steps * STEP_S, HOLD_STEPS * STEP_S
    shapes = "The two are parallel." if not sizes.skew else "Their directions differ, and may even be opposed."
    scatter = f"Each mode's frequency is off its usual value by up to {sizes.scatter:.1%}. " if sizes.scatter else ""
    failure = (
        f"With probability {sizes.failure_chance:g}, one wheel's motor fails at some step, without notice, and that "
        "wheel coasts from then on."
        if sizes.failure_chance
        else "No wheel fails."
    )
    return f"""\
Point the telescope of a flexible spacecraft. It has {len(case.craft.wheels)} reaction wheels on its hub, and a star \
tracker on the telescope. It must slew to each of {SLEWS} targets in turn within {slew_s:g} s, and then hold that \
attitude for {hold_s:g} s. The next target is given as the hold ends. The controller runs every {STEP_S:g} s. Units \
are SI, vectors are in body axes, and an attitude is the rotation vector that turns the starting axes into the \
present ones.

A reading holds `time`, from 0; `attitude`, the telescope's, with noise of {TRACKER_NOISE_RAD:g} rad RMS on each \
axis; `target`; and `momentum`, each wheel's about its own axis, with noise of {TACHOMETER_NOISE_NMS:g} N m s RMS. \
Return each wheel's motor torque. It acts at once and for the whole step, and turns the hub the opposite way.

A scenario's pointing error is the RMS angle, in µrad, between the telescope's true attitude and the target, taken \
every {STEP_S / 2:g} s through all the holds. It is capped at {1e6 * simulator.WORST_RAD:g}.

simulator.py is the very code that moves the spacecraft, and you can read and import it. In outline, a wheel with \
momentum h and command u obeys h' = u - drag h - friction h / (|h| + {simulator.STICTION_NMS:g}), with u clipped to \
its torque limit and h to its capacity. The torque on the hub is T = d - sum(axis h') - w x H, where d is the \
outside torque, w the hub's rate and H the whole spacecraft's angular momentum. The rigid motion obeys inertia v' = \
T, and each mode q'' + 2 damping W q' + W^2 q = hub . T, where W = 2 pi hz. The hub turns at w = v + sum(hub q'), \
and the telescope is turned from the hub by sum((telescope - hub) q).

drawings.json holds what is known. Its torque limits, capacities and `slew_steps` are exact. The true moments of \
inertia are within 25 kg m^2 of its `inertia`, and the products of inertia within 20 of zero. Each wheel's true unit \
axis is within 0.07 rad of its row of `axes`. Drag is 0.0005 to 0.002 per second, and friction 0.001 to 0.004 N m. \
The modes have never been measured. Their number is {sizes.modes}, their usual frequencies lie between 0.15 and \
{sizes.highest_hz:g} Hz, and their damping ratios between 0.002 and 0.01. Each has two shape vectors, `hub` and \
`telescope`, of lengths between 0.015 and 0.035. {shapes}

That spacecraft is the same in every scenario. The rest is drawn anew each time, uniformly unless it is noise, and \
is constant within a scenario unless stated. The spacecraft starts at rest at attitude zero, with up to \
{START_NMS:g} N m s of either sign in each wheel. {scatter}As each slew begins, a mechanism kicks every mode: its q' \
jumps by the length of its `hub` times a new impulse of up to {KICK_NMS:g} N m s, of either sign. The outside torque \
on each axis is a constant of up to {STEADY_TORQUE_NM:g} N m of either sign, plus white noise of \
{RANDOM_TORQUE_NM:g} N m RMS at each step. {failure} Each target is the last one plus a vector in a random \
direction. Its length is such that a bang-bang slew of {slew_s:g} s, shared by the pseudoinverse of the drawings' \
axes among the wheels that never fail, would by the drawings need {0.7 * sizes.effort:.1%} to {sizes.effort:.0%} of \
the busiest wheel's torque limit."""


FAMILY = control_family(draw, build, expert)
