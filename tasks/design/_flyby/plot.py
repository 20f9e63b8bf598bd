"""The planetary system from above, with a tour's arcs and its burns."""

from typing import TYPE_CHECKING

import numpy as np

from .._family import Design, Requirement
from .simulator import AU_KM, Array, burns, catalogue, dot, lambert, norm, read_tour, state

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _conic_au(position: Array, velocity: Array, sweep_deg: float, star_gm: float) -> Array:
    """Points of the orbit through this state, as rows of x, y and z."""
    momentum, outward = np.cross(position, velocity), position / norm(position)
    eccentricity = np.cross(velocity, momentum) / star_gm - outward
    angles = np.radians(np.linspace(0, sweep_deg, 120))[:, None]
    directions = np.cos(angles) * outward + np.sin(angles) * np.cross(momentum / norm(momentum), outward)
    return directions.T * dot(momentum, momentum) / star_gm / (1 + directions @ eccentricity) / AU_KM


def plot(figure: "Figure", design: Design | None, requirement: Requirement) -> None:
    figure.set_layout_engine("constrained")
    elements, star_gm = catalogue(requirement)[0], requirement["star_gm_km3_s2"]
    system = figure.add_subplot(1, 3, (1, 2) if design else (1, 3))
    system.set(xlabel="x (au)", ylabel="y (au)", aspect="equal")
    system.plot(0, 0, "*", color="orange", markersize=14, label="Star")
    position, velocity = state(elements, 0.0, star_gm)
    for body in range(len(elements)):
        orbit = _conic_au(position[body], velocity[body], 360, star_gm)
        system.plot(*orbit[:2], color="0.8", linewidth=0.7, label=None if body else "Orbits")
    names = [body["name"] for body in requirement["bodies"]]
    if design:
        order, days = read_tour(design, requirement)
        names, (position, _) = design["bodies"], state(elements[order], days, star_gm)
        leaving, _, angles, _ = lambert(position[:-1], position[1:], np.diff(days), star_gm)
        for leg, angle in enumerate(angles):
            arc = _conic_au(position[leg], leaving[leg], angle, star_gm)
            system.plot(*arc[:2], "C0", linewidth=1, label=None if leg else "Tour")
        costs = figure.add_subplot(1, 3, 3)
        costs.barh(days[:-1], 1000 * norm(burns(order, days, requirement)[0]), height=90, color="C3")
        costs.set(xlabel="Burn (m/s)", ylabel="Day")
    system.plot(*position.T[:2] / AU_KM, "ko", markersize=4, label="Visits" if design else "Bodies on day 0")
    system.plot(*position[names.index(requirement["home"]), :2] / AU_KM, "C2s", label="Home")
    for name, point in zip(names, position / AU_KM, strict=True):
        system.annotate(name, point[:2], xytext=(3, 3), textcoords="offset points", fontsize=7)
    figure.legend(loc="outside upper center", ncols=5, fontsize=8)
