"""The grammar of force laws, and the flight of a probe under one. A vector in the plane is the complex number x + iy.

Every factor and direction is smooth and at most 1 in size, so no launch can meet a singularity or run away.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Vectors = NDArray[np.complex128]
#: A form and the variable that it takes, such as ("sin", "x").
Factor = tuple[str, str]

#: The columns of a table of launches.
SETTINGS = ("x", "y", "vx", "vy", "charge", "spin")
FRAMES, FRAME_S = 20, 0.1
#: The places, among the frames, of the judged times 1 s and 2 s.
JUDGED_FRAMES = [9, 19]
SUBSTEPS = 6
LOWEST_K, HIGHEST_K = 1, 3

DIRECTIONS = ("east", "north", "radial", "swirl", "along", "across")
VARIABLES = ("x", "y", "r", "v", "t", "charge", "spin")
FORMS: dict[str, Callable[[Array], Array]] = {
    "sin": np.sin,
    "tanh": np.tanh,
    "cos": np.cos,
    "bell": lambda u: 1 / (1 + u * u),
}
#: An odd form of a distance or a speed would have a kink at zero.
FACTORS = [(form, name) for name in VARIABLES for form in FORMS if name not in ("r", "v") or form in ("cos", "bell")]


@dataclass(frozen=True)
class Term:
    """`constants` are the strength in m/s^2, then each factor's k. Arrays in their place make a batch of terms."""

    direction: str
    factors: tuple[Factor, ...]
    constants: tuple[Any, ...]


Law = Sequence[Term]


def constants_of(law: Law) -> Array:
    return np.array([constant for term in law for constant in term.constants], float)


def with_constants(law: Law, constants: Array) -> list[Term]:
    rest = iter(constants)
    return [replace(term, constants=tuple(next(rest) for _ in term.constants)) for term in law]


def quantities(time: Any, position: Vectors, velocity: Vectors, charge: Array, spin: Array) -> dict[str, Any]:
    """The value of each variable and of each direction."""
    r, v = np.abs(position), np.abs(velocity)
    radial, along = position * (1 + r * r) ** -0.5, velocity * (1 + v * v) ** -0.5
    variables = time, position.real, position.imag, r, v, charge, spin
    directions = 1 + 0j, 1j, radial, 1j * radial, along, 1j * along
    return dict(zip(("t", "x", "y", "r", "v", "charge", "spin", *DIRECTIONS), variables + directions, strict=True))


def acceleration(term: Term, state: dict[str, Any]) -> Any:
    size = term.constants[0]
    for (form, variable), k in zip(term.factors, term.constants[1:], strict=True):
        size = size * FORMS[form](k * state[variable])
    return size * state[term.direction]


def fly(law: Law, launches: Array, substeps: int = SUBSTEPS) -> Vectors:
    """Positions in metres, by the classical Runge-Kutta method. The last two axes are the launch and the frame."""
    x, y, vx, vy, charge, spin = launches.T
    position, velocity, step = x + 1j * y, vx + 1j * vy, FRAME_S / substeps

    def total(time: float, position: Vectors, velocity: Vectors) -> Any:
        state = quantities(time, position, velocity, charge, spin)
        return sum(acceleration(term, state) for term in law)

    positions = []
    for time in step * np.arange(FRAMES * substeps):
        first = total(time, position, velocity)
        second = total(time + step / 2, position + step / 2 * velocity, velocity + step / 2 * first)
        third = total(
            time + step / 2, position + step / 2 * velocity + step**2 / 4 * first, velocity + step / 2 * second
        )
        fourth = total(time + step, position + step * velocity + step**2 / 2 * second, velocity + step * third)
        position = position + step * velocity + step**2 / 6 * (first + second + third)
        velocity = velocity + step / 6 * (first + 2 * second + 2 * third + fourth)
        positions.append(position)
    return np.stack(positions[substeps - 1 :: substeps], axis=-1)


def coordinates(vectors: Vectors) -> Array:
    """Each vector along the last axis becomes its x and its y."""
    return np.ascontiguousarray(vectors).view(float)


def predictions_of(law: Law, launches: Array, substeps: int = SUBSTEPS) -> Array:
    """A row for each launch: x and y at the first judged time, then at the second."""
    return coordinates(fly(law, launches, substeps)[..., JUDGED_FRAMES])
