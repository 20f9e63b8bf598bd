"""Reads a PyADM1ODE benchmark folder, in the format of release 0.5.8 or the newer one."""

import hashlib
import json
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ....graders.plant import Reference, read_reference
from ....graders.plant.schema import Keyword, Strict, validated
from ...hashing import digest_of, split_of
from ...task import Attachment
from .._datapoint import GENERATOR, SPLIT_NAMES, UNDERSPECIFIED, DataPoint, FactValue
from .._routes import route_facts
from .contradictions import reconciled

MAX_FILE_BYTES = 20 << 20

_MEDIA_TYPES = {
    "image_path": {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"},
    "document_path": {b"%PDF": "application/pdf"},
}
_NEEDED_INPUTS = {
    "text": ("content",),
    "image": ("image_path",),
    "hybrid": ("content", "image_path"),
    "pdf": ("document_path",),
}
_TOLD_BY_THE_INPUT = ("given", "derivable", "derivable_with_assumption")


class _Listed(Strict):
    id: str
    path: str


class _Index(Strict):
    datapoints: list[_Listed] = Field(min_length=1)


class _Input(Strict):
    modality: Keyword[Literal["text", "image", "hybrid", "pdf"]]
    language: Keyword[Literal["de", "en"]]
    content: str | None = None
    image_path: str | None = None
    document_path: str | None = None


class _Metadata(Strict):
    split: Keyword[Literal["train", "dev", "test"]] | None = None
    generator: Any = None
    missing_keys: list[str] | None = None


class _File(Strict):
    id: str = Field(pattern=r"^\w[\w.-]*$", max_length=200)  # it also names a candidate's file
    input: _Input
    regime: Keyword[Literal["fully_specified", "underspecified"]]
    reference: Any
    oracle: dict[str, Any] | None = None
    metadata: _Metadata | None = None


def read_source(source: Path, *, whole: bool = True) -> list[DataPoint]:
    """Every data point of the source. A ValueError names the first file and field at fault.

    Unless the `whole` source is needed, a warning names those at fault and the rest is read.
    """
    points, faults = _sorted_out(source)
    if faults and (whole or not points):
        raise ValueError(faults[0])
    if faults:
        warnings.warn(f"these data points are left out: {'; '.join(faults)}", stacklevel=1)
    if contradictory := [point.id for point in points if point.contradictions]:
        advice = "building what it says is accepted, and `assay biogas validate` has the details"
        warnings.warn(f"the oracle contradicts the reference in {', '.join(contradictory)}; {advice}", stacklevel=1)
    return points


def check_source(source: Path) -> tuple[list[DataPoint], list[str]]:
    """The sound data points, and a message for each of the others."""
    points, faults = _sorted_out(source)
    contradictions = ["; ".join(point.contradictions) for point in points if point.contradictions]
    return [point for point in points if not point.contradictions], [*faults, *contradictions]


def _sorted_out(source: Path) -> tuple[list[DataPoint], list[str]]:
    outcomes = list(_outcomes(source))
    points = [outcome for outcome in outcomes if isinstance(outcome, DataPoint)]
    return points, [str(outcome) for outcome in outcomes if isinstance(outcome, ValueError)]


def fingerprint(point: DataPoint) -> str:
    attachments = [hashlib.sha256(attachment.data).hexdigest() for attachment in point.attachments]
    reference = point.reference
    graph = (reference.parts, reference.connections, sorted(reference.optional))
    return digest_of(point.id, point.regime, point.content, attachments, graph, point.facts)


def _outcomes(source: Path) -> Iterator[DataPoint | ValueError]:
    if not source.exists():
        raise FileNotFoundError(f"the source {source} does not exist")
    try:
        root, files = _listing(source)
    except ValueError as error:
        yield error
        return
    seen: dict[str, Path] = {}
    for path, listed_id in files:
        try:
            point = _read_point(path, root)
            if listed_id not in (None, point.id):
                raise ValueError(f"id: {point.id!r} is listed in index.json as {listed_id!r}")
            if point.id in seen:
                raise ValueError(f"id: {point.id!r} is also the id of {seen[point.id]}")
            seen[point.id] = path
            yield point
        except ValueError as error:
            yield ValueError(f"{path}: {error}")


def _listing(source: Path) -> tuple[Path, list[tuple[Path, str | None]]]:
    """The folder that holds everything, and each data point's file with the id that the index gives it."""
    if source.is_file() and source.name != "index.json":
        return source.parent, [(source, None)]
    places = (source, source / "index.json", source / "dataset/index.json", source / "benchmark/dataset/index.json")
    index = next((place for place in places if place.is_file()), None)
    if index is None:
        files = sorted([*source.glob("*.json"), *source.glob("*/*.json")])
        if not files:
            raise ValueError(f"{source} holds neither index.json nor data points; give a benchmark's dataset folder")
        return source, [(path, None) for path in files]
    try:
        listed = validated(_Index, _json(index, index.parent)).datapoints
    except ValueError as error:
        raise ValueError(f"{index}: {error}") from None
    return index.parent, [(index.parent / entry.path.replace("\\", "/"), entry.id) for entry in listed]


def _read_point(path: Path, root: Path) -> DataPoint:
    file = validated(_File, _json(path, root))
    for name in _NEEDED_INPUTS[file.input.modality]:
        if not (getattr(file.input, name) or "").strip():
            raise ValueError(f"input.{name}: the modality {file.input.modality!r} needs it")
    for key, value in (file.oracle or {}).items():
        if not isinstance(value, str) and not (isinstance(value, int | float) and abs(value) <= sys.float_info.max):
            raise ValueError(f"oracle.{key}: Input should be a number, a string or a boolean")
    as_written, may_ask = read_reference(file.reference), file.regime == UNDERSPECIFIED
    oracle, reference, contradictions = reconciled((file.oracle or {}) if may_ask else {}, as_written)
    facts, missing = _facts(oracle, as_written) if may_ask else ({}, ())
    metadata = file.metadata or _Metadata()
    if metadata.missing_keys is not None:
        missing = tuple(metadata.missing_keys)
        if unknown := [key for key in missing if key not in facts]:
            raise ValueError(f"metadata.missing_keys: the oracle has no key {unknown[0]!r}")
    # Variants of a plant share its folder, or else the start of their ids.
    plant_name = file.id.partition("_")[0] if path.parent == root else path.parent.name
    return DataPoint(
        id=file.id,
        plant_name=plant_name,
        regime=file.regime,
        language=file.input.language,
        modality=file.input.modality,
        content=(file.input.content or "").strip(),
        attachments=tuple(_attachments(file.input, path.parent, root)),
        reference=reference,
        facts=facts,
        missing=missing,
        split=SPLIT_NAMES[metadata.split] if metadata.split else split_of(plant_name),
        generated=metadata.generator == GENERATOR,
        contradictions=(f"{path}: {contradictions[0]}", *contradictions[1:]) if contradictions else (),
    )


def _facts(oracle: dict[str, FactValue], reference: Reference) -> tuple[dict[str, FactValue], tuple[str, ...]]:
    """The data point's oracle, with the routes and values that it lacks, and the keys that the input may not tell."""
    routes = route_facts(reference)
    separators = [part.id for part in reference.parts if part.kind == "separator"]
    if "sep.source" in oracle and len(separators) == 1:
        routes = {key.replace(f"{separators[0]}.source", "sep.source"): route for key, route in routes.items()}
    untold = {
        f"{part.id}.{name}": measure.value
        for part in reference.parts
        for name, measure in part.parameters.items()
        if measure.obligation not in _TOLD_BY_THE_INPUT
    }
    scored = {f"{part.id}.{name}" for part in reference.parts for name in part.parameters}
    inputs = [key for key in oracle if "." in key and key not in scored and not key.endswith(".exists")]
    return {**untold, **routes, **oracle}, tuple(dict.fromkeys([*untold, *inputs, *routes]))


def _attachments(given: _Input, folder: Path, root: Path) -> Iterator[Attachment]:
    for field, media_types in _MEDIA_TYPES.items():
        if not (name := getattr(given, field)):
            continue
        try:
            data = _bytes(folder / name.replace("\\", "/"), root)
        except ValueError as error:
            raise ValueError(f"input.{field}: {name!r}: {error}") from None
        media_type = next((kind for start, kind in media_types.items() if data.startswith(start)), None)
        if media_type is None:
            raise ValueError(f"input.{field}: {name!r} is not {' or '.join(media_types.values())}")
        # The file's own name may be the data point's id, which must not reach the model.
        stem = "sketch" if field == "image_path" else "description"
        yield Attachment(f"{stem}.{media_type.partition('/')[2]}", media_type, data)


def _json(path: Path, root: Path) -> object:
    try:
        return json.loads(_bytes(path, root).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError("the file is not UTF-8; save it as UTF-8") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"the file is not JSON: {error}") from None


def _bytes(path: Path, root: Path) -> bytes:
    """A data point's paths are another author's, so they may not lead out of the source."""
    if ".." in Path(os.path.relpath(path, root)).parts:
        raise ValueError(f"the file lies outside {root}")
    if not path.is_file():
        raise ValueError("there is no such file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
    return path.read_bytes()
