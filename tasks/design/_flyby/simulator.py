"""Patched conics: bodies on Kepler orbits, Lambert arcs between them, and flybys that take no time.

Positions are in km and velocities in km/s, along the last axis of an array. Every function but `evaluate` broadcasts.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._design_rules import demand, items, number, one_of, record

Array = NDArray[Any]

AU_KM = 149_597_870.7
DAY_S = 86_400.0
SHORTEST_LEG_DAYS = 20.0
COLLINEAR_DEG = 2.0  # this near to 0, 180 or 360 degrees, two positions no longer fix the plane of an arc
NEAREST_TO_STAR_AU = 0.2
ELEMENTS = ("a_au", "e", "inclination_deg", "node_deg", "periapsis_deg", "mean_anomaly_deg")


def dot(first: Array, second: Array) -> Array:
    return np.einsum("...i,...i", first, second)


def norm(vector: Array) -> Array:
    return np.sqrt(dot(vector, vector))


def catalogue(requirement: dict[str, Any]) -> tuple[Array, Array]:
    """A row of `ELEMENTS` for each body, and its grip: GM over its closest allowed distance, in km^2/s^2."""
    bodies = requirement["bodies"]
    elements = np.array([[body[key] for key in ELEMENTS] for body in bodies])
    return elements, np.array([body["gm_km3_s2"] / body["closest_km"] for body in bodies])


def state(elements: Array, day: Array | float, star_gm: float) -> tuple[Array, Array]:
    """Position and velocity on an ellipse with an eccentricity under 0.8."""
    a, e = elements[..., 0] * AU_KM, elements[..., 1]
    tilt, node, periapsis, at_day_0 = np.moveaxis(np.radians(elements[..., 2:]), -1, 0)
    motion = np.sqrt(star_gm / a**3)
    mean = at_day_0 + motion * day * DAY_S
    eccentric = mean + e * np.sin(mean)
    for _ in range(6):
        eccentric -= (eccentric - e * np.sin(eccentric) - mean) / (1 - e * np.cos(eccentric))
    to_node = np.stack([np.cos(node), np.sin(node), 0 * node], -1)
    across = np.stack([-np.sin(node) * np.cos(tilt), np.cos(node) * np.cos(tilt), np.sin(tilt)], -1)
    cos, sin = np.cos(periapsis)[..., None], np.sin(periapsis)[..., None]
    major = a[..., None] * (cos * to_node + sin * across)
    minor = (a * np.sqrt(1 - e * e))[..., None] * (cos * across - sin * to_node)
    cos, sin = np.cos(eccentric)[..., None], np.sin(eccentric)[..., None]
    rate = motion[..., None] / (1 - e[..., None] * cos)
    return (cos - e[..., None]) * major + sin * minor, rate * (cos * minor - sin * major)


def _flight_time(x: Array, shape: Array) -> tuple[Array, Array]:
    """Lancaster and Blanchard's dimensionless time of flight, and its slope. `shape` is their lambda."""
    bound = 1 - x * x
    root, y = np.sqrt(abs(bound)), np.sqrt(1 - shape * shape * bound)
    sine, cube = (y - shape * x) * root, shape * shape * shape
    angle = np.where(bound > 0, np.arctan2(sine, x * y + shape * bound), np.arcsinh(sine))
    time = (angle / root - x + shape * y) / bound
    slope = (3 * time * x - 2 + 2 * cube * x / y) / bound
    parabolic = abs(x - 1) < 1e-5  # the closed form cancels here, so its tangent stands in
    slope = np.where(parabolic, 0.4 * (cube * shape * shape - 1), slope)
    return np.where(parabolic, 2 / 3 * (1 - cube) + slope * (x - 1), time), slope


def _solve_flight_time(time: Array, shape: Array) -> Array:
    """Newton's method on log time against log(1 + x), inside a shrinking bracket. NaN where it does not settle."""
    guess = np.log((np.arccos(shape) + shape * np.sqrt(1 - shape * shape)) / time) * 2 / 3
    low, high = np.full(time.size, -12.0), np.full(time.size, 12.0)
    solved, pending = np.full(time.size, np.nan), np.arange(time.size)
    for _ in range(60):
        x = np.expm1(guess)
        reached, slope = _flight_time(x, shape)
        step = np.log(time / reached) * reached / (slope * (1 + x))
        low, high = np.where(step > 0, guess, low), np.where(step > 0, high, guess)
        guess = guess + step
        settled, going = abs(step) <= 1e-7, abs(step) > 1e-7
        solved[pending[settled]] = np.expm1(guess[settled])
        if not going.any():
            break
        guess = np.where((low < guess) & (guess < high), guess, (low + high) / 2)
        pending, guess, low, high, time, shape = (each[going] for each in (pending, guess, low, high, time, shape))
    return solved


@np.errstate(all="ignore")
def lambert(start: Array, end: Array, days: Array | float, star_gm: float) -> tuple[Array, Array, Array, Array]:
    """The arc of less than one revolution that runs anticlockwise as seen from +z (Izzo's formulation, 2015).

    Returns the velocities at its two ends, its transfer angle in degrees, and its least distance from the star in au.
    """
    first, last, chord = norm(start), norm(end), norm(end - start)
    normal = np.cross(start, end)
    sine = np.where(normal[..., 2] < 0, -1, 1) * norm(normal)
    angle = np.arctan2(sine, dot(start, end)) % (2 * np.pi)
    half_perimeter, mean_radius = (first + last + chord) / 2, np.sqrt(first * last)
    time = days * DAY_S * np.sqrt(2 * star_gm / half_perimeter) / half_perimeter
    time, shape = np.broadcast_arrays(time, mean_radius * np.cos(angle / 2) / half_perimeter)
    x = _solve_flight_time(time.ravel(), shape.ravel()).reshape(time.shape)
    y = np.sqrt(1 - shape * shape * (1 - x * x))
    scale, lean = np.sqrt(star_gm * half_perimeter / 2), (first - last) / chord
    climb_first = scale * (shape * y - x - lean * (shape * y + x)) / first
    climb_last = -scale * (shape * y - x + lean * (shape * y + x)) / last
    momentum = scale * 2 * mean_radius * np.sin(angle / 2) / chord * (y + shape * x)
    spin = normal * (momentum / sine)[..., None]
    leaving = (climb_first / first)[..., None] * start + np.cross(spin, start) / (first * first)[..., None]
    arriving = (climb_last / last)[..., None] * end + np.cross(spin, end) / (last * last)[..., None]
    latus = momentum * momentum / star_gm
    e_cos, e_sin = latus / first - 1, climb_first * momentum / star_gm
    passes_periapsis = np.arctan2(e_sin, e_cos) % (2 * np.pi) + angle >= 2 * np.pi
    nearest = np.where(passes_periapsis, latus / (1 + np.hypot(e_cos, e_sin)), np.minimum(first, last))
    return leaving, arriving, np.degrees(angle), nearest / AU_KM


def fixes_a_plane(angle_deg: Array) -> Array:
    return abs((angle_deg + 90) % 180 - 90) >= COLLINEAR_DEG


def greatest_turn(speed: Array, grip: Array | float) -> Array:
    """The angle in radians through which a body turns a relative velocity, at its closest allowed distance."""
    return 2 * np.arcsin(grip / (grip + speed * speed))


def flyby_burn(incoming: Array, outgoing: Array, grip: Array) -> tuple[Array, Array]:
    """The change of speed, and the part of the turn that gravity cannot give. The burn is their root sum of squares."""
    before, after = norm(incoming), norm(outgoing)
    turn = np.arctan2(norm(np.cross(incoming, outgoing)), dot(incoming, outgoing))
    excess = np.maximum(turn - greatest_turn(before, grip), 0)
    return after - before, 2 * np.sqrt(before * after) * np.sin(excess / 2)


def burns(order: Array, days: Array, requirement: dict[str, Any]) -> tuple[Array, Array, Array]:
    """For tours that visit the bodies with these indices, each leg's opening burn (in the two parts of `flyby_burn`,
    along the last axis), its transfer angle and its least distance from the star. No rule is checked."""
    elements, grip = catalogue(requirement)
    star_gm = requirement["star_gm_km3_s2"]
    position, velocity = state(elements[order], days, star_gm)
    leaving, arriving, angle, nearest = lambert(position[..., :-1, :], position[..., 1:, :], np.diff(days), star_gm)
    outgoing, incoming = leaving - velocity[..., :-1, :], arriving - velocity[..., 1:, :]
    parts = np.zeros((*angle.shape, 2))
    parts[..., 0, 0] = np.maximum(norm(outgoing[..., 0, :]) - requirement["launcher_km_s"], 0)
    parts[..., 1:, :] = np.stack(flyby_burn(incoming[..., :-1, :], outgoing[..., 1:, :], grip[order[..., 1:-1]]), -1)
    return parts, angle, nearest


def read_tour(design: Any, requirement: dict[str, Any]) -> tuple[Array, Array]:
    """The indices of the bodies in the order of their visits, and the days."""
    names, home = [body["name"] for body in requirement["bodies"]], requirement["home"]
    record(design, "the design", "bodies", "days")
    visits = [one_of(name, "each body", names) for name in items(design["bodies"], "bodies", len(names), len(names))]
    demand(visits[0] == home, f"the tour must start at {home}")
    demand(len(set(visits)) == len(names), "the tour must list every body exactly once")
    listed = items(design["days"], "days", len(names), len(names))
    days = np.array([number(day, "each day", 0, requirement["last_day"]) for day in listed])
    number(days[0], "the day of launch", 0, requirement["last_launch_day"])
    demand(np.diff(days).min() >= SHORTEST_LEG_DAYS - 1e-9, f"each leg must last {SHORTEST_LEG_DAYS:g} days or more")
    return np.array([names.index(name) for name in visits]), days


def evaluate(design: Any, requirement: dict[str, Any]) -> float:
    """The tour's total delta-v in m/s."""
    parts, angles, distances = burns(*read_tour(design, requirement), requirement)
    for leg, (angle, nearest) in enumerate(zip(angles, distances, strict=True), 1):
        demand(fixes_a_plane(angle), f"leg {leg} sweeps within {COLLINEAR_DEG:g} degrees of 0, 180 or 360")
        demand(nearest >= NEAREST_TO_STAR_AU, f"leg {leg} comes within {NEAREST_TO_STAR_AU:g} au of the star")
    demand(np.isfinite(parts).all(), "a leg has no arc")
    return float(1000 * norm(parts).sum())
