"""Writes data points in the newer format of the PyADM1ODE benchmark."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ....graders.plant import Measure, Reference
from ....graders.plant.wanted import KINDS
from .._datapoint import GENERATOR, SPLIT_NAMES, DataPoint
from .._solving.programs import program_for

_TYPES = {kind: name for name, kind in KINDS.items()}
_SPLITS = {split: name for name, split in SPLIT_NAMES.items()}
_DIFFICULTIES = {1: "easy", 2: "medium", 3: "hard"}
_AUTOMATIC = ("storage", "flare")


def reference_as_json(reference: Reference) -> dict[str, Any]:
    """A connection that must be asked for is "given" too, since the format reads "missing_ask" as optional."""
    automatic = {part.id for part in reference.parts if part.kind in _AUTOMATIC}
    components = []
    for part in reference.parts:
        obligation = "missing_ask" if not part.required else "auto" if part.id in automatic else "given"
        entry: dict[str, Any] = {"id": part.id, "type": _TYPES[part.kind], "obligation": obligation}
        if part.id in automatic:
            entry["auto_created"] = True
        if part.parameters:
            entry["params"] = {name: _parameter(measure) for name, measure in part.parameters.items()}
        components.append(entry)
    connections = []
    for connection in reference.connections:
        source, target, medium = connection
        obligation = "missing_ask" if connection in reference.optional else "auto" if target in automatic else "given"
        connections.append({"from": source, "to": target, "type": medium, "obligation": obligation})
    return {"components": components, "connections": connections}


def write_points(points: Iterable[DataPoint], level: int, folder: Path) -> list[str]:
    """A folder for each plant, with its data point and `gold.py`, and `index.json`. Gives the ids."""
    listed = []
    for point in points:
        home = folder / point.plant_name
        home.mkdir(parents=True, exist_ok=True)
        given = {"modality": point.modality, "language": point.language, "content": point.content}
        for attachment in point.attachments:
            name = point.id + Path(attachment.name).suffix
            given["document_path" if point.modality == "pdf" else "image_path"] = name
            (home / name).write_bytes(attachment.data)
        metadata = {
            "difficulty": _DIFFICULTIES[level],
            "split": _SPLITS[point.split],
            "generator": GENERATOR,
            "missing_keys": point.missing,
        }
        data = {"id": point.id, "input": given, "regime": point.regime, "reference": reference_as_json(point.reference)}
        _write_json(home / f"{point.id}.json", {**data, "oracle": dict(point.facts), "metadata": metadata})
        (home / "gold.py").write_text(program_for(point.reference.plant()), encoding="utf-8")
        path = f"{point.plant_name}/{point.id}.json"
        listed.append(
            {
                "id": point.id,
                "path": path,
                "language": point.language,
                "modality": point.modality,
                "regime": point.regime,
            }
        )
    _write_json(folder / "index.json", {"datapoints": listed})
    return [entry["id"] for entry in listed]


def _parameter(measure: Measure) -> dict[str, Any]:
    entry: dict[str, Any] = {"value": measure.value, "obligation": measure.obligation}
    if not isinstance(measure.value, str):
        entry["accept"] = {"min": measure.low, "max": measure.high}
    elif measure.choices != (measure.value,):
        entry["accept"] = list(measure.choices)
    return entry


def _write_json(path: Path, data: object) -> None:
    path.write_text(json.dumps(data, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")
