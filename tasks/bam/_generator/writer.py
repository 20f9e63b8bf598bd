"""Writes a recording as netCDF4, with h5py alone: in the real layout, or at level 3 as other writers store it."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ...draws import Draws
from .._recording import DEFAULT_FILL, Floats, Kind, Recording
from .process import CURRENT_STEP_A, VOLTAGE_STEP_V
from .robot import FLOW_STEP_L_PER_MIN, POSITION_STEP_MM

USUAL_TICK_NS: dict[Kind, int] = {"process": 1, "robot": 10**6}

_TICK_NAMES = {1: "nanoseconds", 10**3: "microseconds", 10**6: "milliseconds"}
_UNITS = {
    "current": "A",
    "voltage": "V",
    "gas_flow": "liter/min",
    "tcp_coords": "mm",
    "tcp_angles": "deg",
    "power": "W",
    "thermo": "°C",
}
_STEPS = {"A": CURRENT_STEP_A, "V": VOLTAGE_STEP_V, "liter/min": FLOW_STEP_L_PER_MIN, "mm": POSITION_STEP_MM}
_CHUNK_ROWS = 1 << 16

Attributes = dict[str, Any]


@dataclass(frozen=True)
class Storage:
    """How one file spells its recording."""

    tick_ns: int
    encoding: str = "plain"  # or "packed", "fill_value", "missing_value", "default_fill"
    marker: float = -9999.0
    float_type: str = "f8"
    unix_offset_ns: int | None = None  # ticks count from 1970, and the clock started this far into its millisecond
    text_form: str = "bytes"  # or "string", "array"


def draw_storage(kind: Kind, rng: Draws) -> Storage:
    return Storage(
        tick_ns=rng.choice((1, 1, 10**3) if kind == "process" else (1, 10**3, 10**6)),
        encoding=rng.choice(("plain", "packed", "packed", "fill_value", "missing_value", "default_fill")),
        marker=rng.choice((-9999.0, -999.0, 9999.0, 1e20)),
        float_type=rng.choice(("f8", "f4")),
        unix_offset_ns=rng.integer(1, 999_999, step=2) if rng.chance(0.5) else None,
        text_form=rng.choice(("bytes", "string", "array")),
    )


def write_recording(
    recording: Recording,
    unused: Mapping[str, Floats],
    start: datetime,
    storage: Storage,
    *,
    compress: bool,
    units_by_prefix: Mapping[str, str] = _UNITS,
) -> bytes:
    """The `unused` variables are always compressed, since they shrink to nothing at little cost."""
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs["start_time"] = np.bytes_(start.isoformat(timespec="microseconds"))
        ticks, units = _clock(recording, start, storage)
        scales = [_variable(file, "time", ticks, {"units": _text(units, storage)}, compress)]
        scales[0].make_scale("time")
        if "tcp_angles" in unused:
            scales.append(file.create_dataset("c", data=list("xyz"), dtype=h5py.string_dtype(), track_times=False))
            scales[1].make_scale("c")
        for name, values in {**recording.channels, **unused}.items():
            unit = next((unit for prefix, unit in units_by_prefix.items() if name.startswith(prefix)), "")
            stored, attributes = (values, {}) if name in unused else _encode(values, unit, storage)
            if unit:
                attributes["units"] = _text(unit, storage)
            variable = _variable(file, name, stored, attributes, compress or name in unused)
            for axis in range(stored.ndim):
                h5py.h5ds.attach_scale(variable.id, scales[axis].id, axis)
    return buffer.getvalue()


def _clock(recording: Recording, start: datetime, storage: Storage) -> tuple[NDArray[np.int64], str]:
    unit = _TICK_NAMES[recording.tick_ns]
    if storage.unix_offset_ns is None:
        separator = "T" if unit == "nanoseconds" else " "  # as in the real files
        return recording.ticks, f"{unit} since {start.isoformat(separator, 'microseconds')}"
    start_ns = (start - datetime(1970, 1, 1)) // timedelta(microseconds=1) * 1000 + storage.unix_offset_ns
    return recording.ticks + start_ns // recording.tick_ns, f"{unit} since 1970-01-01 00:00:00"


def _encode(values: Floats, unit: str, storage: Storage) -> tuple[NDArray[Any], Attributes]:
    if storage.encoding == "packed":
        return _packed(values, unit)
    number = np.dtype(storage.float_type).type
    if storage.encoding == "plain":
        return values.astype(number, copy=False), {"_FillValue": number(np.nan)}
    marker = number(DEFAULT_FILL if storage.encoding == "default_fill" else storage.marker)
    attributes = {"fill_value": {"_FillValue": marker}, "missing_value": {"missing_value": marker}}
    return np.where(np.isnan(values), marker, values).astype(number), attributes.get(storage.encoding, {})


def _packed(values: Floats, unit: str) -> tuple[NDArray[Any], Attributes]:
    """Integers that count the converter's own steps, so that packing loses nothing."""
    integer = np.dtype({"": "i1", "mm": "i4"}.get(unit, "i2"))
    attributes: Attributes = {"_FillValue": integer.type(np.iinfo(integer).min)}
    counts = values
    if unit:
        attributes |= {"scale_factor": _STEPS[unit], "add_offset": 2000 * _STEPS[unit]}
        counts = np.rint(values / _STEPS[unit]) - 2000
    return np.where(np.isfinite(values), counts, attributes["_FillValue"]).astype(integer), attributes


def _text(text: str, storage: Storage) -> object:
    if storage.text_form == "array":
        return np.array([text], dtype=h5py.string_dtype())
    return np.bytes_(text) if storage.text_form == "bytes" and text.isascii() else text


def _variable(file: h5py.File, name: str, stored: NDArray[Any], attributes: Attributes, compress: bool) -> h5py.Dataset:
    options = {}
    if compress:
        chunks = (min(len(stored), _CHUNK_ROWS), *stored.shape[1:])
        options = {"chunks": chunks, "shuffle": True, "compression": "gzip", "compression_opts": 1}
    variable = file.create_dataset(name, data=stored, track_times=False, **options)
    variable.attrs.update(attributes)
    return variable
