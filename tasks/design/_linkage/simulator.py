"""The motion of a planar linkage of pin joints, built up from a crank one dyad (two bars and their joint) at a time.

A point is a complex number, x + iy, in mm. Each dyad is solved in closed form, as the meeting of two circles.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._design_rules import demand, items, number, record, whole_number

Array = NDArray[Any]

REACH_MM = 300.0
SHORTEST_BAR_MM = 5.0
LEAST_ANGLE_DEG = 15.0
FASTEST_BAR = 20.0  # as a multiple of the crank's angular speed
TOOL_ARM_MM = 50.0
STEPS = 5760  # a bar then turns 1.25 degrees a step at most, which is far short of the way to a dead point


def evaluate(design: Any, requirement: dict[str, Any]) -> float:
    """The RMS error in mm."""
    starts, links = read(design, requirement["max_joints"])
    tracks = full_turn(starts, links)
    wanted = wanted_motion(requirement)
    if requirement["timed"]:
        wanted = interpolated(wanted, STEPS)
        tracer = tracks[-1]
    else:
        tracer = np.interp(np.arange(wanted.shape[1]) / wanted.shape[1], travelled(tracks[-1]), tracks[-1], period=1)
    squares = np.abs(tracer - wanted[0]) ** 2
    if len(wanted) == 2:
        squares += np.abs(clamped_tool(tracks[-1] - tracks[links[-1][0]], wanted[1]) - wanted[1]) ** 2
    return float(np.sqrt(squares.mean()))


def read(design: Any, max_joints: int) -> tuple[Array, list[list[int]]]:
    """Each joint's starting position, and the earlier joints to which its bars lead."""
    starts: list[complex] = []
    links = []
    for index, joint in enumerate(items(record(design, "the design", "joints")["joints"], "joints", 2, max_joints)):
        name = f"joint {index}"
        record(joint, name, "x", "y", "bars_to")
        start = complex(*(number(joint[axis], f"{axis} of {name}", -REACH_MM, REACH_MM) for axis in "xy"))
        listed = items(joint["bars_to"], f"bars_to of {name}", 0, 2)
        demand(index != 0 or not listed, "joint 0 is the crank's fixed pivot, so its bars_to must be []")
        ends = [whole_number(end, f"each of bars_to of {name}", 0, index - 1) for end in listed]
        demand(index != 1 or ends == [0], "joint 1 is the crank pin, so its bars_to must be [0]")
        demand(index < 2 or not ends or len(set(ends)) == 2, f"{name} must have bars to two different joints, or none")
        for end in ends:
            long_enough = abs(start - starts[end]) >= SHORTEST_BAR_MM
            demand(long_enough, f"the bar from {name} to joint {end} is shorter than {SHORTEST_BAR_MM:g} mm")
        starts.append(start)
        links.append(ends)
    demand(links[-1], "the last joint is the tracer, so it cannot be a fixed pivot")
    return np.array(starts), links


def full_turn(starts: Array, links: list[list[int]]) -> Array:
    """The track of each joint over one turn of the crank, if the mechanism runs freely all the way round."""
    step = 2 * np.pi / STEPS
    angles = step * np.arange(STEPS)
    tracks, extremes = move(starts, links, angles)
    for index, ends in enumerate(links):
        for end in ends:
            bar = tracks[index] - tracks[end]
            speed = np.abs(np.angle(np.roll(bar, -1) / bar)).max() / step
            rule = (
                f"the bar from joint {index} to joint {end} turns more than {FASTEST_BAR:g} times as fast as the crank"
            )
            demand(speed <= FASTEST_BAR, rule)
    # A dyad opens widest and closes most between two steps, so look there again, 100 times more finely.
    move(starts, links, np.append(0, np.add.outer(extremes, np.linspace(-step, step, 201))))
    return tracks


def move(starts: Array, links: list[list[int]], angles: Array) -> tuple[Array, list[float]]:
    """The tracks at these crank angles (the first is 0), and the angles at which each dyad is widest and narrowest."""
    tracks = np.repeat(starts[:, None], len(angles), axis=1)
    tracks[1] = starts[0] + (starts[1] - starts[0]) * np.exp(1j * angles)
    extremes = []
    for index, ends in enumerate(links):
        if len(ends) == 2:
            tracks[index], cosine = dyad(tracks[ends[0]], tracks[ends[1]], starts[index])
            worst = np.abs(cosine).argmax()
            demand(
                abs(cosine[worst]) <= np.cos(np.radians(LEAST_ANGLE_DEG)),
                f"the bars of joint {index} come within {LEAST_ANGLE_DEG:g} degrees of a straight line, or cannot "
                f"meet, when the crank has turned {np.degrees(angles[worst]) % 360:.2f} degrees",
            )
            extremes += [angles[cosine.argmin()], angles[cosine.argmax()]]
    return tracks, extremes


def dyad(first: Array, second: Array, start: Any) -> tuple[Array, Array]:
    """The track of a joint with bars to two tracks, and the cosine of the angle between those bars.

    Time is the last axis. The joint stays on the side where it starts. Where the bars cannot meet, the cosine is
    beyond 1 in size, and the track means nothing.
    """
    span = second - first
    bar, other_bar = start - first[..., :1], start - second[..., :1]
    bar2, other2 = np.abs(bar) ** 2, np.abs(other_bar) ** 2
    span2 = np.maximum(span.real**2 + span.imag**2, 1e-12)
    along = 0.5 + (bar2 - other2) / 2 / span2
    across = np.sign((bar * span[..., :1].conj()).imag) * np.sqrt(np.maximum(bar2 / span2 - along**2, 0))
    return first + span * (along + 1j * across), (bar2 + other2 - span2) / (2 * np.sqrt(bar2 * other2))


def wanted_motion(requirement: dict[str, Any]) -> Array:
    """A row for the path and, if orientation is prescribed, a row for the tool's arm as a vector."""
    rows = [np.array(requirement["path_mm"]) @ [1, 1j]]
    if "tool_angle_deg" in requirement:
        rows.append(TOOL_ARM_MM * np.exp(1j * np.radians(requirement["tool_angle_deg"])))
    return np.array(rows)


def interpolated(rows: Array, count: int) -> Array:
    """Trigonometric interpolation of periodic rows of n samples, by the harmonics -n/2 to n/2 - 1."""
    half = rows.shape[1] // 2
    harmonics = np.fft.fft(rows, norm="forward")
    padding = np.zeros((len(rows), count - rows.shape[1]))
    return np.fft.ifft(np.hstack([harmonics[:, :half], padding, harmonics[:, half:]]), norm="forward")


def travelled(track: Array) -> Array:
    """The fraction of a closed track's length that lies before each of its points."""
    chords = np.abs(np.roll(track, -1, axis=-1) - track) + 1e-12  # a tracer may stand still
    return (chords.cumsum(axis=-1) - chords) / chords.sum(axis=-1, keepdims=True)


def clamped_tool(bar: Array, wanted_arm: Array) -> Array:
    """The tool's arm, when it is clamped to the bar at the constant angle that gives the least error."""
    direction = bar / np.abs(bar)
    clamp = np.angle((wanted_arm * direction.conj()).sum(axis=-1, keepdims=True))
    return TOOL_ARM_MM * np.exp(1j * clamp) * direction
