"""Reads a netCDF4 recording. Generated files and a user's own go through the same reader."""

import io
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ._conventions import require_plain, require_readable, text_of
from ._recording import DEFAULT_FILL, Floats, Recording

#: Over eight minutes at 10 kHz, and what a program can still work on within the sandbox's default memory.
MAX_ROWS = 5_000_000

_TICK_NS = {
    **dict.fromkeys(("seconds", "second", "s"), 10**9),
    **dict.fromkeys(("milliseconds", "millisecond", "ms"), 10**6),
    **dict.fromkeys(("microseconds", "microsecond", "us", "µs"), 10**3),
    **dict.fromkeys(("nanoseconds", "nanosecond", "ns"), 1),
}
_MARKERS = ("_FillValue", "missing_value")
_PACKING = ("scale_factor", "add_offset")
_INT64_FILL = -(2**63) + 2  # netCDF's default fill; xarray's "not a time" lies below it
_LARGEST_VALUE = 1e100  # products and their sums stay finite

#: A variable's markers for missing values and its packing, by attribute.
Coding = dict[str, NDArray[Any]]


def read_recording(content: bytes | Path, variables: tuple[str, ...]) -> Recording:
    """`time` and those of `variables` that the file holds. A ValueError names the file and what is wrong with it."""
    if isinstance(content, bytes):
        with h5py.File(io.BytesIO(content)) as file:
            return _read(file, variables, is_ours=True)
    with content.open("rb") as stream:  # through a stream, HDF5 takes no lock, which read-only mounts refuse
        if stream.read(3) == b"CDF":
            raise ValueError(f"{content} is netCDF-3; convert it with `nccopy -k nc4`")
        try:
            with h5py.File(stream) as file:
                return _read(file, variables, is_ours=False)
        except (OSError, KeyError, RuntimeError, OverflowError, TypeError) as fault:
            raise ValueError(f"{content} is damaged or is not netCDF4 ({fault}); copy or export it again") from None
        except ValueError as fault:
            raise ValueError(f"{content}: {fault}") from None


def _read(file: h5py.File, variables: tuple[str, ...], *, is_ours: bool) -> Recording:
    present = set(file)
    if "time" not in present:
        raise ValueError("there is no variable `time` at the root; a recording keeps its variables outside groups")
    time = _variable(file, "time")
    ticks, tick_ns = _ticks(time), _tick_ns(time)
    if (int(ticks.max()) - int(ticks.min())) * tick_ns >= 2**61:
        raise ValueError("`time` spans more than 70 years; remove the rows whose timestamps are corrupt")
    channels = {name: _values(_variable(file, name), name, len(ticks)) for name in variables if name in present}
    for name, values in {} if is_ours else {"time": ticks, **channels}.items():
        counts = values == 1 if name == "arc_on" else np.isfinite(values)
        require_plain(file[name], name, file[name][()][counts], values[counts])
    return Recording(ticks, tick_ns, channels)


def _variable(file: h5py.File, name: str) -> h5py.Dataset:
    """The sandbox gets this file alone, so nothing may lie outside it."""
    is_linked = file.id.links.get_info(name.encode()).type != h5py.h5l.TYPE_HARD
    variable = None if is_linked else file[name]
    if not isinstance(variable, h5py.Dataset) or variable.is_virtual or variable.external:
        raise ValueError(f"`{name}` must be a variable stored in the file itself, not a group or a link")
    require_readable(variable, name)
    return variable


def _ticks(time: h5py.Dataset) -> NDArray[np.int64]:
    if text_of(time, "NAME").startswith("This is a netCDF dimension"):
        raise ValueError("`time` is a dimension without timestamps; write it as an integer variable")
    coding = _coding(time)
    if time.dtype.kind not in "iu" or coding.keys() & _PACKING:
        raise ValueError(f"`time` must hold plain integer ticks, not scaled ones or floats; its type is {time.dtype}")
    if time.ndim != 1 or not 0 < time.size <= MAX_ROWS:
        raise ValueError(f"`time` must be a list of 1 to {MAX_ROWS:,} ticks, but has the shape {time.shape}")
    stored = time[()]
    ticks = stored.astype(np.int64, copy=False)
    missing = _marked(stored, coding) | (ticks <= _INT64_FILL) | (stored >= 2**63)
    if missing.any():
        raise ValueError(f"`time` has no timestamp in row {missing.argmax()}; remove the rows that lack one")
    return ticks


def _tick_ns(time: h5py.Dataset) -> int:
    units = text_of(time, "units")
    word = units.strip().partition(" ")[0].lower()
    if word not in _TICK_NS:
        raise ValueError(
            f"the units of `time` are {units!r}; they must begin with seconds, milliseconds, microseconds or "
            "nanoseconds"
        )
    return _TICK_NS[word]


def _values(variable: h5py.Dataset, name: str, rows: int) -> Floats:
    shape = (rows, 3) if name == "tcp_coords" else (rows,)
    if variable.shape != shape:
        raise ValueError(f"`{name}` has the shape {variable.shape}; with {rows} timestamps it must have {shape}")
    if variable.dtype.kind not in "fiub":
        raise ValueError(f"`{name}` must hold numbers, but its type is {variable.dtype}")
    stored, coding = variable[()], _coding(variable)
    missing = _marked(stored, coding)
    values = stored.astype(np.float64, copy=False)
    values[missing] = np.nan
    if "scale_factor" in coding:
        values *= float(coding["scale_factor"][0])
    if "add_offset" in coding:
        values += float(coding["add_offset"][0])
    if np.isfinite(values[np.abs(values) > _LARGEST_VALUE]).any():
        raise ValueError(f"`{name}` holds values beyond {_LARGEST_VALUE}; if they mark gaps, set its _FillValue")
    return values


def _coding(variable: h5py.Dataset) -> Coding:
    attributes = variable.attrs
    coding = {name: np.ravel(attributes[name]) for name in attributes if name in _MARKERS + _PACKING}
    for name, numbers in coding.items():
        if numbers.dtype.kind not in "fiu" or (name in _PACKING and np.isfinite(numbers).tolist() != [True]):
            raise ValueError(f"the {name} of `{variable.name[1:]}` must be a number, not {numbers.tolist()}")
    return coding


def _marked(stored: NDArray[Any], coding: Coding) -> NDArray[np.bool_]:
    """Where the stored value is one of the variable's markers for a missing value."""
    markers = [marker for name in _MARKERS for marker in coding.get(name, ())]
    if stored.dtype.kind == "f":
        markers = [stored.dtype.type(marker) for marker in markers or [DEFAULT_FILL]]
    marked = np.zeros(stored.shape, bool)
    for marker in markers:
        marked |= stored == marker
    return marked
