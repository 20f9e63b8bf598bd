"""A lens in section within its envelope, and its spot diagrams."""

from typing import TYPE_CHECKING

import numpy as np

from .._family import Design, Requirement
from .simulator import Array, Rays, fine_survey, read, refractive_indices, sag, trace

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FIELDS = (0.0, 0.7, 1.0)


def plot(figure: "Figure", design: Design | None, requirement: Requirement) -> None:
    figure.set_layout_engine("constrained")
    grid = figure.add_gridspec(2, len(FIELDS), height_ratios=(2, 1))
    section = figure.add_subplot(grid[0, :] if design else grid[:, :])
    section.set(xlabel="Distance from the first vertex (mm)", ylabel="Height (mm)")
    section.set_aspect("equal", adjustable="datalim")
    length, cover = requirement["max_length_mm"], requirement["cover_thickness_mm"]
    radius, up = requirement["max_diameter_mm"] / 2, np.array([-1, 1])
    room = length - cover - requirement["min_back_clearance_mm"]
    section.plot([0, room, room, 0, 0], radius * np.array([1, 1, -1, -1, 1]), "--", color="0.5", label="Room for glass")
    pupil = up * requirement["pupil_diameter_mm"] / 2
    section.plot([requirement["pupil_position_mm"]] * 2, pupil, "k:", marker="_", label="Entrance pupil")
    if design:
        length = _draw_lens(section, design, requirement)
        for place, field in enumerate(FIELDS):
            spots = figure.add_subplot(grid[1, place])
            _draw_spots(spots, field, design, requirement)
        spots.legend(fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    image = up * requirement["image_height_mm"]
    section.fill_betweenx(image * 1.1, length - cover, length, color="0.88", label="Cover plate")
    section.plot([length] * 2, image, "k", linewidth=2, label="Image")
    section.legend(fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))


def _hits(x: Array, y: Array, field: float, wavelength_nm: float, design: Design, requirement: Requirement) -> Array:
    """Where rays through these points of the pupil strike: (x, y or z; surfaces; rays)."""
    curvatures, thicknesses, media = read(design, requirement)
    rays = Rays(x, y, np.full_like(x, field), np.full_like(x, wavelength_nm / 1000), np.empty(0), 0)
    indices = refractive_indices(media, requirement, rays.wavelength_um)
    return np.concatenate([np.array(hit[:3]) for hit in trace(curvatures, thicknesses, indices, rays, requirement)], 1)


def _draw_lens(axes: "Axes", design: Design, requirement: Requirement) -> float:
    """Returns where the image lies."""
    curvatures, thicknesses, media = read(design, requirement)
    radii = fine_survey(curvatures, thicknesses, media, requirement).radii_mm[0]
    vertices = np.cumsum([0, *thicknesses[0], requirement["cover_thickness_mm"]])
    for front in (place for place, medium in enumerate(media) if medium != "air"):
        y = np.linspace(-1, 1, 61) * radii[front : front + 2].max()
        faces = (vertices[k] + sag(curvatures[0, k], np.minimum(np.abs(y), radii[k])) for k in (front, front + 1))
        label = None if front else "Glass"
        axes.fill_betweenx(y, *faces, facecolor="lightblue", edgecolor="0.2", linewidth=0.6, label=label)
    for field, colour in zip(FIELDS, ("C7", "C1", "C4"), strict=True):
        _, y, z = _hits(np.zeros(3), np.linspace(-1, 1, 3), field, sum(requirement["band_nm"]) / 2, design, requirement)
        axes.plot(z + vertices[:, None], y, colour, linewidth=0.7)[0].set_label(f"{field:.0%} of the field")
    return float(vertices[-1])


def _draw_spots(axes: "Axes", field: float, design: Design, requirement: Requirement) -> None:
    turns = np.arange(200)
    pupil = np.sqrt((turns + 0.5) / len(turns)) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * turns)  # a sunflower
    wavelengths = np.interp([0, 0.5, 1], [0, 1], requirement["band_nm"])
    spots = 1000 * np.array(
        [_hits(pupil.real, pupil.imag, field, nm, design, requirement)[:2, -1] for nm in wavelengths]
    )
    for (x, y), nm, colour in zip(spots, wavelengths, ("C0", "C2", "C3"), strict=True):
        axes.plot(x, y - spots[:, 1].mean(), ".", color=colour, markersize=2, label=f"{nm:.0f} nm")
    axes.set(xlabel=f"x (µm) at {field:.0%} of the field", ylabel="y (µm)")
    axes.set_aspect("equal", adjustable="datalim")
