"""Draws the reference beside the submitted plant, with what is missing, wrong and invented marked."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from numpy.typing import NDArray

from ....graders import Verdict
from ....graders.plant import Comparison, Connection, Plant, Reference
from ...figures import picture
from .._telling.layout import grid

MARKS = {"missing": "#d62728", "wrong": "#f08c00", "invented": "#9c27b0"}
_MEDIA = {"liquid": "#1f5fa8", "gas": "#b9ad8c", "heat": "#2e8b57"}
_WIDTH_PX, _HEIGHT_PX = 1600, 900
_MOST_ARROWS, _MOST_FAULTS, _INVENTED_PER_ROW = 200, 12, 6

Place = tuple[float, float]


def render(reference: Reference, verdict: Verdict | None) -> NDArray[np.uint8]:
    return picture(partial(_draw, reference, verdict), _WIDTH_PX, _HEIGHT_PX)


def _draw(reference: Reference, verdict: Verdict | None, figure: Figure) -> None:
    left, right = (figure.add_axes((edge, 0.21, 0.48, 0.73), xticks=[], yticks=[]) for edge in (0.013, 0.507))
    left.set_title("Reference")
    places = _places(reference)
    found = verdict.detail if verdict else None
    if not isinstance(found, Comparison):
        _draw_plant(left, reference.plant(), places, {}, {})
        _frame((left,), list(places.values()))
        right.set_title(f"No plant: {verdict.outcome}" if verdict else "Nothing submitted yet")
        return

    wrong = [name for name, _, _ in found.wrong_values]
    own_places = {found.partners[name]: place for name, place in places.items() if name in found.partners}
    below = max(row for _, row in places.values()) + 1
    for number, name in enumerate(found.invented_components):
        own_places[name] = (number % _INVENTED_PER_ROW, below + 0.5 * (number // _INVENTED_PER_ROW))
    marks = dict.fromkeys(found.missing_parts, "missing")
    _draw_plant(left, reference.plant(), places, marks, dict.fromkeys(found.missing_connections, "missing"))
    marks = {found.partners[name]: "wrong" for name in wrong} | dict.fromkeys(found.invented_components, "invented")
    _draw_plant(right, found.plant, own_places, marks, dict.fromkeys(found.invented_connections, "invented"))
    _frame((left, right), [*places.values(), *own_places.values()])
    right.set_title(
        f"Submitted: completeness {found.completeness:.3f}, measures {found.measures:.3f}, "
        f"no inventions {found.no_inventions:.3f}"
    )

    faults = found.faults()
    if len(faults) > _MOST_FAULTS:
        faults[_MOST_FAULTS - 1 :] = [f"and {len(faults) - _MOST_FAULTS + 1} more"]
    for number, fault in enumerate(faults):
        column, row = divmod(number, _MOST_FAULTS // 2)
        colour = MARKS.get(fault.partition(":")[0], "black")
        figure.text(0.015 + 0.494 * column, 0.175 - 0.023 * row, _legible(fault, 95), size=10, color=colour)
    keys = [Line2D([], [], color=colour, linewidth=3, label=name) for name, colour in (_MEDIA | MARKS).items()]
    figure.legend(handles=keys, loc="lower center", ncols=len(keys), frameon=False)


def _places(reference: Reference) -> dict[str, Place]:
    """Tanks in the order of flow, each with its storage above it, and the other units in a column to the right."""
    kinds = {part.id: part.kind for part in reference.parts}
    wet = {name: 0 for name, kind in kinds.items() if kind in ("digester", "separator", "mixer")}
    pipes = [connection for connection in reference.connections if connection.medium == "liquid"]
    places: dict[str, Place] = dict(grid(wet, pipes))
    column, row = max((x for x, _ in places.values()), default=0) + 1.3, -0.3
    outlets = {
        target: source for source, target, _ in reversed(reference.connections) if kinds[target] in ("storage", "flare")
    }
    for name in (name for name in kinds if name not in places and name not in outlets):
        places[name] = (column, row)
        row += 0.75
    for outlet, owner in outlets.items():
        x, y = places.get(owner, (column, row))
        places[outlet] = (x + 0.3, y - 0.36)
    return places


def _frame(panels: Sequence[Axes], places: list[Place]) -> None:
    columns, rows = zip(*places, strict=True)
    for axes in panels:
        axes.set(xlim=(min(columns) - 0.5, max(columns) + 0.5), ylim=(max(rows) + 0.4, min(rows) - 0.4))


def _draw_plant(
    axes: Axes, plant: Plant, places: Mapping[str, Place], marks: Mapping[str, str], marked: Mapping[Connection, str]
) -> None:
    outlets = {component.id for component in plant.components if component.kind in ("storage", "flare")}
    for component in plant.components:
        mark, small = marks.get(component.id), component.id in outlets
        label = component.kind if small else _legible(component.id, 10)
        if not small and component.kind != "digester":
            label += f"\n{_legible(component.kind, 10)}"
        style = {"facecolor": MARKS[mark] if mark else "white", "edgecolor": "black", "boxstyle": "round,pad=0.35"}
        colour = "white" if mark else "black"
        axes.text(
            *places[component.id],
            label,
            size=7 if small or "\n" in label else 11,
            ha="center",
            va="center",
            color=colour,
            bbox=style,
        )
    for connection in sorted(plant.connections, key=marked.__contains__)[:_MOST_ARROWS]:
        source, target, medium = connection
        mark = marked.get(connection)
        if places[source] == places[target]:
            axes.plot(*places[source], "o", markersize=42, fillstyle="none", color=MARKS[mark or "invented"])
            continue
        arrow = FancyArrowPatch(
            places[source],
            places[target],
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.15",
            mutation_scale=12,
            shrinkA=8,
            shrinkB=11 if target in outlets else 17,
            color=MARKS[mark] if mark else _MEDIA[medium],
            linewidth=2.2 if mark else 1.1,
            linestyle="--" if mark == "missing" else "-",
            zorder=2 if mark or medium != "gas" else 1,
        )
        axes.add_artist(arrow)


def _legible(text: str, width: int) -> str:
    """Another author's text, cut short, in characters that the font has."""
    plain = "".join(
        character if character.isprintable() and ord(character) < 0x180 else "?" for character in text[: width + 1]
    )
    return plain if len(plain) <= width else f"{plain[: width - 1]}…"
