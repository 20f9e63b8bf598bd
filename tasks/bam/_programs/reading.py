"""Reading a variable: missing values, packing and the clock."""

from typing import Any

import h5py
import numpy as np

from ...mistakes import mistake

Array = np.ndarray[Any, Any]

OPENED: dict[str, h5py.File] = {}


def open_file(path: str) -> h5py.File:
    if path not in OPENED:
        OPENED[path] = h5py.File(path, "r")
    return OPENED[path]


def load(path: str, name: str) -> tuple[Array, dict[str, Any]]:
    variable = open_file(path)[name]
    attrs = variable.attrs
    wanted = {"_FillValue", "missing_value", "scale_factor", "add_offset"}
    return variable[()], {key: attrs[key] for key in wanted.intersection(attrs)}


def fill_values(attrs: dict[str, Any]) -> list[Any]:
    declared = [attrs[key] for key in ("_FillValue", "missing_value") if key in attrs]
    return declared or [9.969209968386869e36]


def is_missing(raw: Array, attrs: dict[str, Any]) -> Array:
    missing = ~np.isfinite(raw)
    for fill in fill_values(attrs):
        missing |= np.isin(raw, np.asarray(fill, raw.dtype if raw.dtype.kind == "f" else None))
    return missing


def unpack(raw: Array, attrs: dict[str, Any]) -> Array:
    return raw.astype(np.float64) * attrs.get("scale_factor", 1.0) + attrs.get("add_offset", 0.0)


def read_values(path: str, name: str) -> Array:
    raw, attrs = load(path, name)
    return np.where(is_missing(raw, attrs), np.nan, unpack(raw, attrs))


def read_ticks(path: str) -> Array:
    return open_file(path)["time"][()].astype(np.int64)


def tick_nanoseconds(path: str) -> int:
    units = np.ravel(open_file(path)["time"].attrs["units"])[0]
    word = (units.decode() if isinstance(units, bytes) else units).split()[0].lower()
    prefix = word.removesuffix("s").removesuffix("second")
    return {"": 10**9, "milli": 10**6, "m": 10**6, "micro": 1000, "u": 1000, "µ": 1000, "nano": 1, "n": 1}[prefix]


@mistake("Does not treat a variable's `_FillValue` as missing.", instead_of=fill_values, when="fill_value")
def ignores_fill_value(attrs: dict[str, Any]) -> list[Any]:
    if "missing_value" in attrs:
        return list(np.ravel(attrs["missing_value"]))
    return [9.969209968386869e36]


@mistake("Looks for `_FillValue` alone, and not for `missing_value`.", instead_of=fill_values, when="missing_value")
def ignores_missing_value(attrs: dict[str, Any]) -> list[Any]:
    return [attrs.get("_FillValue", 9.969209968386869e36)]


@mistake(
    "Takes netCDF's default fill, which is finite, for a measurement.", instead_of=fill_values, when="default_fill"
)
def ignores_default_fill(attrs: dict[str, Any]) -> list[Any]:
    declared = [attrs[key] for key in ("_FillValue", "missing_value") if key in attrs]
    return [fill for values in declared for fill in np.ravel(values)]


@mistake("Unpacks before it masks, so that the fill value no longer matches.", instead_of=read_values, when="packed")
def scales_before_masking(path: str, name: str) -> Array:
    raw, attrs = load(path, name)
    values = unpack(raw, attrs)
    return np.where(is_missing(values, attrs), np.nan, values)


@mistake("Calculates with packed integers as they are stored.", instead_of=unpack, when="packed")
def ignores_packing(raw: Array, attrs: dict[str, Any]) -> Array:
    return raw.astype(np.float64)
