"""Length of the torch's sparsely logged path while the arc was on, against the distance between its ends."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...graders import Record
from ..mistakes import mistakes_in
from ._family import family_of
from ._programs import path, reading, response
from ._question import Question
from ._recording import Floats, Recording
from ._response import COUNT, quantity

TEXT = """\
Measure the path of the tool centre point while the arc was on, for {subject}.

The robot file logs `tcp_coords` in some rows only. A vertex is a row in which `arc_on` equals 1 and all three \
coordinates are present. Each two consecutive vertices form a segment, whatever the rows between them contain. A \
segment is included if its time difference dt satisfies 0 < dt ≤ 16 ms, and is excluded otherwise.
- `vertex_count`, `included_segments`, `excluded_segments`: their numbers.
- `polyline_length_mm`: the sum of the included segments' three-dimensional Euclidean lengths.
- `endpoint_displacement_mm`: the distance from the first vertex to the last, regardless of exclusions. It is 0.0 \
with one vertex, and null with none."""

_LONGEST_GAP_NS = 16_000_000


def path_geometry(recording: Recording) -> dict[str, Any]:
    ticks, vertices = _vertices(recording)
    included = _is_included(np.diff(ticks) * recording.tick_ns)
    return {
        "vertex_count": len(vertices),
        "included_segments": int(included.sum()),
        "excluded_segments": int((~included).sum()),
        "polyline_length_mm": float(_lengths(np.diff(vertices, axis=0))[included].sum()),
        "endpoint_displacement_mm": float(_lengths(vertices[-1] - vertices[0])) if len(vertices) else None,
    }


def _vertices(recording: Recording) -> tuple[NDArray[np.int64], Floats]:
    coords = recording.channels["tcp_coords"]
    is_vertex = np.isfinite(coords).all(axis=1) & (recording.channels["arc_on"] == 1)
    return recording.ticks[is_vertex], coords[is_vertex]


def _is_included(gaps_ns: NDArray[np.int64]) -> NDArray[np.bool_]:
    return (gaps_ns > 0) & (gaps_ns <= _LONGEST_GAP_NS)


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt((vectors * vectors).sum(axis=-1))


def _traits(recording: Recording) -> set[str]:
    answer = path_geometry(recording)
    displacement_mm = answer["endpoint_displacement_mm"] or 0
    ticks, vertices = _vertices(recording)
    gaps_ns = np.diff(ticks) * recording.tick_ns
    on_the_limit = gaps_ns == _LONGEST_GAP_NS
    included_sum_mm = _lengths(np.diff(vertices, axis=0)[_is_included(gaps_ns)].sum(axis=0))
    traits = {
        "moves_without_arc": np.isfinite(recording.channels["tcp_coords"]).all(axis=1).sum() > len(vertices),
        "moves_in_excluded": abs(included_sum_mm - displacement_mm) > 1e-2,
        "curved": abs(answer["polyline_length_mm"] - displacement_mm) > 1e-2,
        "gap_on_the_limit": on_the_limit.any(),
        "limit_lost_in_floats": (np.diff(ticks * (recording.tick_ns / 1e9))[on_the_limit] > 0.016).any(),
    }
    return {name for name, holds in traits.items() if holds}


FAMILY = family_of(
    Question(
        name="path-geometry",
        kind="robot",
        variables=("arc_on", "tcp_coords"),
        text=TEXT,
        answer=Record(
            fields={
                "vertex_count": COUNT,
                "included_segments": COUNT,
                "excluded_segments": COUNT,
                "polyline_length_mm": quantity(),
                "endpoint_displacement_mm": quantity(nullable=True),
            }
        ),
        calculate=lambda recordings: path_geometry(recordings[0]),
        program=path.main,
        mistakes=mistakes_in(path, reading, response),
        traits=_traits,
    )
)
