"""Traces real rays through centred spherical surfaces, checks the rules, and gives the RMS spot radius.

Light travels along z, and object points lie in the y-z plane. Lengths are in millimetres. The trace is exact (Welford's
skew-ray equations) and purely geometric. `survey` takes a batch of lenses and any sampling of rays, for a search.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._design_rules import demand, items, number, one_of, record

Array = NDArray[np.float64]

FOCAL_TOLERANCE = 0.01
HEIGHT_TOLERANCE = 0.02
LEAST_COSINE = 0.5
LEAST_GLASS_MM = 1.5
LEAST_AIR_MM = 0.2


class Rays(NamedTuple):
    """The rays that make the spots come first, field by field. The rest probe the rules, the chief rays last."""

    pupil_x: Array  # shares of the pupil's radius
    pupil_y: Array
    field: Array  # shares of the field's tangent
    wavelength_um: Array
    weights: Array  # of the spots' rays, a row for each field; they sum to 1
    chiefs: int


class Survey(NamedTuple):
    """Each array has a row for each lens of a batch."""

    errors_mm: Array  # the rays' weighted distances from their centroids; a row's norm is the RMS spot radius
    focal_error: Array  # the required focal length over the lens's own, less 1
    height_errors: Array  # relative, for each chief ray
    radii_mm: Array  # the clear radius of each surface
    cosines: Array  # of the steepest angle at each surface
    edges_mm: Array  # the thickness behind each surface, at the nearer rim and from rim to rim: (lenses, 2, surfaces)


def gauss(count: int) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights on 0 to 1, rounded so that all processors agree."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return np.round((nodes + 1) / 2, 9), np.round(weights / 2, 9)


def sample(requirement: dict[str, Any], rings: int, fields: int, colours: int, probes: tuple[int, int, int]) -> Rays:
    """Gaussian quadrature over half the pupil (the other half is its mirror image), the field and the band.

    `probes` counts the points on the pupil's rim, the fields and the wavelengths at which the rules are checked. They
    are evenly spaced, and include both ends.
    """
    shortest, longest = np.array(requirement["band_nm"]) / 1000
    (area, by_area), (field, by_field), (colour, by_colour) = gauss(rings), gauss(fields), gauss(colours)
    field, colour, area, turn = np.meshgrid(field, colour, area, (np.arange(rings) + 0.5) / rings, indexing="ij")
    weights = by_field[:, None] * np.outer(by_colour, np.repeat(by_area, rings) / rings).ravel()
    rim_turn, rim_field, rim_colour = np.meshgrid(*(np.linspace(0, 1, count) for count in probes))
    chief_field = np.linspace(0, 1, 2 * probes[1] - 1)[1:]
    zero = np.zeros_like(chief_field)
    radius = np.concatenate([np.sqrt(area).ravel(), np.ones(rim_turn.size), zero])
    angle = np.pi * np.concatenate([turn.ravel(), rim_turn.ravel(), zero])
    return Rays(
        radius * np.round(np.sin(angle), 9),
        radius * np.round(np.cos(angle), 9),
        np.concatenate([field.ravel(), rim_field.ravel(), chief_field]),
        shortest + (longest - shortest) * np.concatenate([colour.ravel(), rim_colour.ravel(), zero + 0.5]),
        weights,
        len(chief_field),
    )


def refractive_indices(media: list[str], requirement: dict[str, Any], wavelength_um: Array) -> Array:
    """Cauchy's formula, with a row for each medium and a last one for the cover plate."""
    catalogue = {"air": [1.0, 0.0, 0.0], **requirement["glasses"]}
    a, b, c = np.array([catalogue[name] for name in [*media, requirement["cover_glass"]]]).T[:, :, None]
    squared = wavelength_um * wavelength_um
    return a + (b + c / squared) / squared


def trace(
    curvatures: Array, thicknesses: Array, indices: Array, rays: Rays, requirement: dict[str, Any]
) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Yields x, y, z from the vertex, and the least cosine, at each surface, then the cover plate, then the image.

    `curvatures` and `thicknesses` are (lenses, surfaces), and each result is (lenses, rays). A ray that misses a
    surface or is totally reflected goes on as if it grazed it, with a cosine of nearly 0.
    """
    vergence = 1 / requirement["object_distance_mm"] if requirement["object_distance_mm"] else 0.0
    x, y = (share * requirement["pupil_diameter_mm"] / 2 for share in (rays.pupil_x, rays.pupil_y))
    dx, dy = x * vergence, y * vergence + rays.field * requirement["field_tangent"]
    dz = 1 / np.sqrt(1 + dx * dx + dy * dy)
    dx, dy = dx * dz, dy * dz  # the ray's direction, whose length is the refractive index
    z, before = requirement["pupil_position_mm"], np.ones_like(x)
    plate = [(np.zeros((1, 1)), requirement["cover_thickness_mm"])]
    surfaces = [*zip(curvatures.T[:, :, None], thicknesses.T[:, :, None], strict=True), *plate]
    for (c, thickness), after in zip(surfaces, indices, strict=True):
        path = z / dz
        x, y = x - path * dx, y - path * dy
        f, g = c * (x * x + y * y), dz - c * (dx * x + dy * y)
        incident = np.sqrt(np.maximum(g * g - (c * f) * (before * before), 1e-4))
        path = f / (g + incident)
        x, y, z = x + path * dx, y + path * dy, path * dz
        refracted = np.sqrt(np.maximum(incident * incident + (after * after - before * before), 1e-4))
        bend, normal_z = refracted - incident, 1 - c * z
        power = bend * c
        dx, dy, dz = dx - power * x, dy - power * y, dz + bend * normal_z
        yield x, y, z, np.minimum(np.minimum(incident / before, normal_z), np.minimum(refracted, dz) / after)
        z, before = z - thickness, after
    yield x - z / dz * dx, y - z / dz * dy, np.zeros_like(x), dz / before


def survey(
    curvatures: Array, thicknesses: Array, indices: Array, rays: Rays, requirement: dict[str, Any], every_ray: bool
) -> Survey:
    """Measures a batch of lenses of the same media. `indices` is `refractive_indices` at the rays' wavelengths.

    Radii and angles are taken over `every_ray`, or, which is quicker, over the probes alone.
    """
    probes, squares, cosines = slice(0 if every_ray else rays.weights.size, None), [], []
    for x, y, _, cosine in trace(curvatures, thicknesses, indices, rays, requirement):
        squares.append(np.square(x[:, probes]) + np.square(y[:, probes]))
        cosines.append(cosine[:, probes])
    spot_x, spot_y = (each[:, : rays.weights.size].reshape(-1, *rays.weights.shape) for each in (x, y))
    centroid_y = (spot_y * rays.weights).sum(-1, keepdims=True) / rays.weights.sum(-1, keepdims=True)
    errors = np.concatenate([spot_x, spot_y - centroid_y], axis=-1) * np.sqrt(np.tile(rays.weights, 2))

    # The paraxial ray, at the middle of the band, which is the last ray's wavelength.
    index = indices[:-1, -1]
    height, slope = np.ones(len(curvatures)), np.zeros(len(curvatures))
    for power, reduced in zip((curvatures * np.diff(index, prepend=1)).T, (thicknesses / index).T, strict=True):
        slope = slope - height * power
        height = height + slope * reduced

    radii = np.sqrt(np.stack(squares[:-1], axis=1).max(-1))
    front, back = curvatures, np.concatenate([curvatures[:, 1:], np.zeros((len(curvatures), 1))], axis=1)
    nearer = np.minimum(radii[:, :-1], radii[:, 1:])
    edges = [sag(back, nearer) - sag(front, nearer), sag(back, radii[:, 1:]) - sag(front, radii[:, :-1])]
    return Survey(
        errors.reshape(len(errors), -1),
        -slope * requirement["focal_length_mm"] - 1,
        y[:, -rays.chiefs :] / (rays.field[-rays.chiefs :] * requirement["image_height_mm"]) - 1,
        radii[:, :-1],
        np.stack(cosines[:-1], axis=1).min(-1),
        thicknesses[:, None] + np.stack(edges, axis=1),
    )


def sag(curvature: Array, radius: Array) -> Array:
    sine = curvature * radius
    return sine * radius / (1 + np.sqrt(np.maximum(1 - sine * sine, 0)))


def least_thicknesses(media: list[str], requirement: dict[str, Any]) -> Array:
    inner = [LEAST_AIR_MM if medium == "air" else LEAST_GLASS_MM for medium in media[:-1]]
    return np.array([*inner, requirement["min_back_clearance_mm"]])


def read(design: Any, requirement: dict[str, Any]) -> tuple[Array, Array, list[str]]:
    """The curvatures and thicknesses, as a batch of one lens, and the media."""
    most = requirement["max_elements"]
    curvatures, thicknesses, media = [], [], []
    surfaces = items(record(design, "the design", "surfaces")["surfaces"], "surfaces", 2, 2 * most)
    for place, surface in enumerate(surfaces):
        name = f"surface {place + 1}"
        record(surface, name, "curvature_per_mm", "thickness_mm", "medium")
        curvatures.append(number(surface["curvature_per_mm"], f"the curvature of {name}", -1, 1))
        thicknesses.append(number(surface["thickness_mm"], f"the thickness of {name}", 0, requirement["max_length_mm"]))
        media.append(one_of(surface["medium"], f"the medium of {name}", ["air", *requirement["glasses"]]))
        demand(media[-1] != ["air", *media][-2], f"{name} has the same medium on both sides")
    demand(media[-1] == "air", "the last surface's medium must be air")
    demand(len(media) - media.count("air") <= most, f"there are more than {most} elements")
    return np.array([curvatures]), np.array([thicknesses]), media


def fine_survey(curvatures: Array, thicknesses: Array, media: list[str], requirement: dict[str, Any]) -> Survey:
    rays = sample(requirement, rings=10, fields=12, colours=8, probes=(25, 21, 3))
    indices = refractive_indices(media, requirement, rays.wavelength_um)
    with np.errstate(all="ignore"):  # a lost ray may overflow, and the rules then refuse the lens
        return survey(curvatures, thicknesses, indices, rays, requirement, every_ray=True)


def evaluate(design: Any, requirement: dict[str, Any]) -> float:
    """The RMS spot radius in micrometres."""
    curvatures, thicknesses, media = read(design, requirement)
    errors, focal_error, height_errors, radii, cosines, edges = (
        each[0] for each in fine_survey(curvatures, thicknesses, media, requirement)
    )
    for place, cosine in enumerate(cosines):
        demand(cosine >= LEAST_COSINE, f"at surface {place + 1}, a ray is lost or an angle exceeds 60 degrees")
    for place, least in enumerate(least_thicknesses(media, requirement)):
        thinnest = min(thicknesses[0, place], *edges[:, place])
        demand(thinnest >= least, f"the space behind surface {place + 1} thins to {thinnest:.6g} mm, under {least:g}")
    length, diameter = thicknesses.sum() + requirement["cover_thickness_mm"], 2 * radii.max()
    demand(length <= requirement["max_length_mm"] + 1e-9, f"the lens is too long, at {length:.6g} mm")
    demand(diameter <= requirement["max_diameter_mm"], f"the lens is too wide, at {diameter:.6g} mm")
    demand(abs(focal_error) <= FOCAL_TOLERANCE, f"the power (1 / focal length) is off by {focal_error:.3%}")
    worst = np.abs(height_errors).max()
    demand(worst <= HEIGHT_TOLERANCE, f"the image height is off by {worst:.3%}")
    spot_um = 1000 * float(np.sqrt(np.square(errors).sum()))
    demand(np.isfinite(spot_um), "a ray is lost")
    return spot_um
