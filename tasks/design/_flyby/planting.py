"""Plants a nearly ballistic tour: a spacecraft is flown forward, and a body is put wherever a leg ends.

A body's mass, and its motion about the circular velocity, are drawn without regard to the spacecraft. Its elements are
rounded at once and the leg is solved again to meet it, so last digits are not amplified from flyby to flyby.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...draws import Draws, require
from .simulator import AU_KM, DAY_S, Array, dot, greatest_turn, lambert, norm, state

LEG_DAYS = (120, 340)
BURN_KM_S = 0.012  # the size of the planted burns, which sets par
#: The speed of a circular orbit at a body's closest allowed distance. Heavier bodies give each flyby more free ways on.
GRAZING_KM_S = (1.3, 2.6)
BELT_AU = 1.15
UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Encounter:
    """One body, and how the spacecraft leaves it. Of the `departures`, the one that best keeps to the belt is flown.

    Each is the direction of the turn about the incoming velocity in degrees, and the length of the leg in days.
    """

    drift: tuple[float, ...]  # outward, forward and upward, as shares of the circular speed
    closest_km: int
    grazing_km_s: float
    turn_share: float  # of the greatest turn; from 1 on, the turn is the greatest and a burn adds to it
    burn_km_s: float
    departures: tuple[tuple[int, float], ...]

    @property
    def gm_km3_s2(self) -> int:
        return round(self.closest_km * self.grazing_km_s**2)


@dataclass(frozen=True)
class Launch:
    """The first leg is flown as if the spacecraft had come to its home with the relative velocity `heading_km_s`.

    Both vectors are given as a length, a longitude and a latitude, the angles in degrees.
    """

    day: float
    position_au: tuple[float, float, float]
    heading_km_s: tuple[float, float, float]


def draw_launch(rng: Draws, last_day: int) -> Launch:
    return Launch(
        day=rng.decimal(0, last_day),
        position_au=(rng.decimal(0.95, 1.35), rng.decimal(0, 360), rng.decimal(-3, 3)),
        heading_km_s=(rng.decimal(2.5, 4.5, 1), rng.decimal(0, 360), rng.decimal(-25, 25)),
    )


def draw_encounter(rng: Draws) -> Encounter:
    return Encounter(
        drift=(rng.decimal(-0.12, 0.12, 4), rng.decimal(-0.06, 0.06, 4), rng.decimal(-0.08, 0.08, 4)),
        closest_km=rng.integer(3000, 8000, 10),
        grazing_km_s=rng.decimal(*GRAZING_KM_S),
        turn_share=rng.decimal(0.3, 1.7),
        burn_km_s=rng.choice((-1, 1)) * rng.decimal(BURN_KM_S / 2, BURN_KM_S * 1.5, 4),
        departures=tuple((rng.integer(0, 359), rng.decimal(*LEG_DAYS)) for _ in range(6)),
    )


def elements_of(position: Array, velocity: Array, day: float, star_gm: float) -> Array:
    """The inverse of `state`."""
    momentum = np.cross(position, velocity)
    a = 1 / (2 / norm(position) - dot(velocity, velocity) / star_gm)
    require(a > 0, "the spacecraft escapes from the star")
    e_cos, e_sin = 1 - norm(position) / a, dot(position, velocity) / np.sqrt(star_gm * a)
    e, eccentric = np.hypot(e_cos, e_sin), np.arctan2(e_sin, e_cos)
    tilt, node = np.arctan2(np.hypot(*momentum[:2]), momentum[2]), np.arctan2(momentum[0], -momentum[1])
    to_node = np.array([np.cos(node), np.sin(node), 0])
    latitude = np.arctan2(dot(np.cross(to_node, position), momentum) / norm(momentum), dot(to_node, position))
    periapsis = latitude - np.arctan2(np.sqrt(1 - e * e) * np.sin(eccentric), np.cos(eccentric) - e)
    mean = eccentric - e_sin - np.sqrt(star_gm / a**3) * day * DAY_S
    return np.array([a / AU_KM, e, *np.degrees([tilt, node, periapsis, mean]) % 360])


def plant(launch: Launch, encounters: tuple[Encounter, ...], star_gm: float) -> tuple[Array, Array]:
    """The bodies' elements and the days of their visits, in the order of the tour."""
    bodies, days = [_body_at(AU_KM * _vector(*launch.position_au), launch.day, encounters[0], star_gm)], [launch.day]
    incoming = _vector(*launch.heading_km_s)
    for here, following in pairwise(encounters):
        position, velocity = state(bodies[-1], days[-1], star_gm)
        arcs = []
        for clock_deg, leg_days in here.departures:
            orbit = elements_of(position, velocity + _turned(incoming, clock_deg, here), days[-1], star_gm)
            day = round(days[-1] + leg_days, 2)
            end, _ = state(orbit, day, star_gm)
            arcs.append((_straying(orbit, leg_days, position, end, star_gm), day, end))
        straying, day, end = min(arcs, key=lambda arc: arc[0])
        require(straying < np.inf, "no departure makes a well-conditioned leg")
        bodies.append(_body_at(end, day, following, star_gm))
        end, velocity = state(bodies[-1], day, star_gm)
        incoming = lambert(position, end, day - days[-1], star_gm)[1] - velocity
        days.append(day)
    return np.array(bodies), np.array(days)


def _vector(length: float, longitude_deg: float, latitude_deg: float) -> Array:
    longitude, latitude = np.radians([longitude_deg, latitude_deg])
    flat = length * np.cos(latitude)
    return np.array([flat * np.cos(longitude), flat * np.sin(longitude), length * np.sin(latitude)])


def _body_at(position: Array, day: float, encounter: Encounter, star_gm: float) -> Array:
    outward = position / norm(position)
    forward = np.cross(UP, outward) / norm(np.cross(UP, outward))
    heading = forward + np.array(encounter.drift) @ np.array([outward, forward, np.cross(outward, forward)])
    elements = elements_of(position, heading * np.sqrt(star_gm / norm(position)), day, star_gm)
    return np.array([round(float(value), digits) for value, digits in zip(elements, (7, 5, 3, 3, 3, 3), strict=True)])


def _turned(incoming: Array, clock_deg: float, encounter: Encounter) -> Array:
    speed = norm(incoming)
    turn = min(encounter.turn_share, 1) * greatest_turn(speed, encounter.gm_km3_s2 / encounter.closest_km)
    if encounter.turn_share >= 1:
        turn += abs(encounter.burn_km_s) / speed
    ahead = incoming / speed
    side = np.cross(UP, ahead) / norm(np.cross(UP, ahead))
    sideways = np.cos(np.radians(clock_deg)) * side + np.sin(np.radians(clock_deg)) * np.cross(ahead, side)
    return (speed + encounter.burn_km_s) * (np.cos(turn) * ahead + np.sin(turn) * sideways)


def _straying(orbit: Array, leg_days: float, start: Array, end: Array, star_gm: float) -> float:
    """How far an orbit is from the belt's middle, or infinity if the leg comes near to breaking a rule."""
    a_au, e, inclination_deg = orbit[:3]
    revolutions = leg_days * DAY_S * np.sqrt(star_gm / (a_au * AU_KM) ** 3) / (2 * np.pi)
    if revolutions > 0.9 or e > 0.6 or a_au < 0.6 or norm(np.cross(start, end)) < 0.25 * norm(start) * norm(end):
        return np.inf
    return float(np.log(a_au / BELT_AU) ** 2 + 4 * (e - 0.18) ** 2 + 4 * np.radians(inclination_deg) ** 2)
