"""Lens design by damped least squares, from several starts and with changes of glass and of structure.

A search amplifies its last digits, and this one decides the marks. So it keeps to arithmetic that IEEE 754 fixes to the
bit: the four operations and square roots, element by element, and one matrix product that is exact.
"""

import random
from typing import Any, NamedTuple

import numpy as np

from .simulator import (
    FOCAL_TOLERANCE,
    HEIGHT_TOLERANCE,
    LEAST_COSINE,
    Array,
    Rays,
    least_thicknesses,
    refractive_indices,
    sample,
    survey,
)


class Lens(NamedTuple):
    """Air-spaced elements. A row of `shape` is one element's two curvatures, its thickness and the gap behind it.

    Curvatures are in units of the lens's power, and thicknesses in tenths of its focal length, so steps are alike.
    """

    glasses: list[str]
    shape: Array
    merit: float = np.inf


def prescription(glasses: list[str], shapes: Array, requirement: dict[str, Any]) -> tuple[Array, Array, list[str]]:
    """The curvatures, thicknesses and media of a batch of shapes."""
    focal_mm, shapes = requirement["focal_length_mm"], shapes.reshape(-1, len(glasses), 4)
    curvatures, thicknesses = (part.reshape(len(shapes), -1) for part in (shapes[..., :2], shapes[..., 2:]))
    return curvatures / focal_mm, thicknesses * focal_mm / 10, [name for glass in glasses for name in (glass, "air")]


def as_design(lens: Lens, requirement: dict[str, Any]) -> dict[str, Any]:
    curvatures, thicknesses, media = prescription(lens.glasses, lens.shape, requirement)
    surfaces = [
        {"curvature_per_mm": round(curvature, 9), "thickness_mm": round(thickness, 5), "medium": medium}
        for curvature, thickness, medium in zip(curvatures[0].tolist(), thicknesses[0].tolist(), media, strict=True)
    ]
    return {"surfaces": surfaces}


def faults(glasses: list[str], shapes: Array, rays: Rays, requirement: dict[str, Any]) -> tuple[Array, Array]:
    """The ray errors, and how far each rule is broken (negative if it holds), with a margin for the coarse sampling."""
    curvatures, thicknesses, media = prescription(glasses, shapes, requirement)
    indices = refractive_indices(media, requirement, rays.wavelength_um)
    found = survey(curvatures, thicknesses, indices, rays, requirement, every_ray=False)
    thinnest = least_thicknesses(media, requirement) + 0.15
    length = thicknesses.sum(1, keepdims=True) + requirement["cover_thickness_mm"]
    excesses = [
        2 * (np.abs(found.focal_error[:, None]) - 0.8 * FOCAL_TOLERANCE),
        2 * (np.abs(found.height_errors) - 0.85 * HEIGHT_TOLERANCE),
        (LEAST_COSINE + 0.03 - found.cosines) / 4,
        (thinnest - thicknesses) / 40,
        (thinnest - found.edges_mm.min(1)) / 40,
        length / requirement["max_length_mm"] - 0.997,
        2 * found.radii_mm / requirement["max_diameter_mm"] - 0.995,
    ]
    return found.errors_mm, np.concatenate(excesses, axis=1)


def gram(rows: Array) -> Array:
    """`rows @ rows.T`. Each row is first rounded to 26 bits of its norm, so no order of summation rounds again."""
    unit = np.ldexp(1.0, np.frexp(np.sqrt(np.square(rows).sum(1, keepdims=True)))[1] - 26)
    whole = np.rint(rows / unit)
    return (whole @ whole.T) * unit * unit.T


def inverses(matrices: Array) -> Array:
    """Inverts a stack of positive definite matrices by Gauss-Jordan elimination, as LAPACK's digits vary by CPU."""
    matrices = matrices.copy()
    for k in range(matrices.shape[1]):
        column = matrices[:, :, k, None].copy()
        matrices[:, :, k] = 0
        matrices[:, k, k] = 1
        row = matrices[:, k, None] / column[:, k, None]
        matrices -= column * row
        matrices[:, k, None] = row
    return matrices


def times(matrices: Array, vectors: Array) -> Array:
    return (np.ascontiguousarray(matrices) * vectors[:, None]).sum(-1)


@np.errstate(all="ignore")  # a step that loses rays may overflow, and is then turned down
def polish(lens: Lens, rays: Rays, requirement: dict[str, Any], steps: int, stiffness: float = 30.0) -> Lens:
    """Levenberg-Marquardt steps, each tried at three dampings and corrected for the bend of the valley.

    The residuals are the ray errors as shares of the present spot, and `stiffness` times the rules' excesses.
    """
    shape, damping, merit = lens.shape.ravel(), 0.03, np.inf
    identity = np.eye(len(shape))

    def residuals(errors: Array, excesses: Array) -> Array:
        return np.concatenate([errors / spot, stiffness * np.maximum(excesses, 0)], axis=1)

    for _ in range(steps):
        errors, excesses = faults(lens.glasses, np.vstack([shape, shape + 1e-7 * identity]), rays, requirement)
        spot = np.sqrt(np.square(errors[0]).sum())
        nudged = residuals(errors, excesses)
        here, jacobian = nudged[:1], (nudged[1:] - nudged[:1]) / 1e-7
        if not np.isfinite(jacobian).all():
            break
        dampings = damping * np.array([0.15, 1, 10])
        solvers = inverses(gram(jacobian) + dampings[:, None, None] * identity)
        moves = -times(solvers, times(jacobian, here))
        straight = residuals(*faults(lens.glasses, shape + moves, rays, requirement))
        bends = -times(solvers, times(jacobian, straight - here - times(jacobian.T, moves)))
        moves = np.vstack([0 * shape, moves, moves + bends, moves / 2 + bends / 4, moves / 5 + bends / 25])
        tried = np.vstack([here, straight, residuals(*faults(lens.glasses, shape + moves[4:], rays, requirement))])
        costs = np.nan_to_num(np.square(tried).sum(1), nan=np.inf)
        best = int(costs.argmin())
        shape, merit = shape + moves[best], spot * np.sqrt(costs[best])
        damping = max(dampings[(best - 1) % 3] * (1 if best < 7 else 2), 1e-5) if best else damping * 100
    return Lens(lens.glasses, shape.reshape(-1, 4), float(merit))


def pick_glass(rng: random.Random, positive: bool, requirement: dict[str, Any]) -> str:
    """The better of three glasses: a high index and little dispersion for a positive element, else a flint."""
    catalogue = requirement["glasses"]
    offered = [rng.choice(list(catalogue)) for _ in range(3)]
    if positive:
        return max(offered, key=lambda name: catalogue[name][0] - 50 * catalogue[name][1])
    return max(offered[:2], key=lambda name: catalogue[name][1])


def random_start(rng: random.Random, requirement: dict[str, Any]) -> Lens:
    """Weak elements, about a third of them negative, spread over the room that there is."""
    elements = requirement["max_elements"]
    room_mm = requirement["max_length_mm"] - requirement["cover_thickness_mm"]
    back_mm = max(requirement["min_back_clearance_mm"] + 5, rng.uniform(0.2, 0.5) * room_mm)
    tenth_mm = requirement["focal_length_mm"] / 10
    pitch = (room_mm - back_mm) / elements / tenth_mm
    negatives = rng.sample(range(elements), (elements + 1) // 3)
    glasses, rows = [], []
    for place in range(elements):
        power, bend = (-1.5 if place in negatives else 1.5) / elements, rng.uniform(-1, 1)
        glasses.append(pick_glass(rng, power > 0, requirement))
        rows.append([bend + power, bend - power, min(pitch / 2, 0.8), pitch * rng.uniform(0.2, 0.6)])
    rows[-1][3] = back_mm / tenth_mm
    return Lens(glasses, np.array(rows))


def vary(rng: random.Random, lens: Lens, requirement: dict[str, Any]) -> Lens:
    """Gives one element another glass at the same power, and sometimes turns it round."""
    glasses, shape, place = list(lens.glasses), lens.shape.copy(), rng.randrange(len(lens.glasses))
    glasses[place] = pick_glass(rng, shape[place, 0] > shape[place, 1], requirement)
    old, new = (requirement["glasses"][each[place]] for each in (lens.glasses, glasses))
    shape[place, :2] *= (old[0] + 3 * old[1] - 1) / (new[0] + 3 * new[1] - 1)
    if old == new or rng.random() < 0.25:
        shape[place, :2] = -shape[place, 1::-1]
    return Lens(glasses, shape)


def coarse_rays(requirement: dict[str, Any]) -> Rays:
    return sample(requirement, rings=3, fields=3, colours=3, probes=(2, 3, 2))


def finish(lens: Lens, requirement: dict[str, Any], steps: int) -> Lens:
    """Polishes on more rays, and stiffens the rules until they hold."""
    rays = sample(requirement, rings=4, fields=4, colours=3, probes=(2, 4, 2))
    return polish(polish(lens, rays, requirement, steps, stiffness=70), rays, requirement, 4, stiffness=300)


def search(requirement: dict[str, Any], starts: int, changes: int, seed: int) -> Lens:
    """Races random starts, and then keeps each change that helps the winner."""
    rng, rays = random.Random(seed), coarse_rays(requirement)
    field = [polish(random_start(rng, requirement), rays, requirement, 12, stiffness=10) for _ in range(starts)]
    finalists = sorted(field, key=lambda lens: lens.merit)[: (starts + 2) // 3]
    best = min((polish(lens, rays, requirement, 18) for lens in finalists), key=lambda lens: lens.merit)
    for _ in range(changes):
        changed = polish(vary(rng, best, requirement), rays, requirement, 5)
        if changed.merit < 1.4 * best.merit:
            best = min(best, polish(changed, rays, requirement, 7), key=lambda lens: lens.merit)
    return best
