"""Refuses a user's variable where the prompt's rules would not give the values that netCDF's conventions do.

The prompt covers `_FillValue`, `missing_value`, the default fill for floats, `scale_factor` and `add_offset`. Another
convention is harmless until it changes a value, and is refused only then. The conventions are those of the NetCDF
User's Guide, appendix A, and of CF, sections 2.5.1 and 8.1.
"""

import re
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ._recording import DEFAULT_FILL

#: The filters that are part of h5py. Any other needs a plug-in, which the sandbox lacks even if the host has it.
_BUILT_IN = ("DEFLATE", "SHUFFLE", "FLETCHER32", "SZIP", "NBIT", "SCALEOFFSET", "LZF")
_PLUG_INS = {307: "bzip2", 32001: "blosc", 32004: "lz4", 32015: "zstd"}
#: By the start of a variable's name: the unit that the prompt states, and its spellings.
_UNITS = {
    "current": ("A", r"a|amps?|amp[eè]res?"),
    "voltage": ("V", r"v|volts?"),
    "gas": ("liter/min", r"[sn]?(l|lit(er|re)s?|dm\^?[3³])(( ?/ ?| per )min(ute)?|[ .*]min(ute)?\^?-1)|s?lpm|slm"),
    "tcp": ("mm", r"mm|millimet(er|re)s?"),
}
_REWRITE = "write the variable again as floats, with NaN for what is missing"


def text_of(variable: h5py.Dataset, attribute: str) -> str:
    """Writers store text as a string, as bytes, or as an array of either."""
    value = variable.attrs.get(attribute, "")
    parts = np.ravel("" if isinstance(value, h5py.Empty) else value)
    return " ".join(part.decode(errors="replace") if isinstance(part, bytes) else str(part) for part in parts)


def require_readable(variable: h5py.Dataset, name: str) -> None:
    properties = variable.id.get_create_plist()
    readable = {getattr(h5py.h5z, f"FILTER_{each}") for each in _BUILT_IN}
    for code in (properties.get_filter(index)[0] for index in range(properties.get_nfilters())):
        if code not in readable or not h5py.h5z.filter_avail(code):
            raise ValueError(
                f"`{name}` is compressed with {_PLUG_INS.get(code, f'the HDF5 filter {code}')}, which programs in the "
                "sandbox cannot read; write it again with zlib compression, or with none"
            )


def require_plain(variable: h5py.Dataset, name: str, stored: NDArray[Any], values: NDArray[Any]) -> None:
    """`stored` and `values` hold those that enter a calculation under the prompt's rules, packed and unpacked."""
    if fault := _other_unit(variable, name) or _other_sign(variable, stored):
        raise ValueError(f"`{name}` {fault}")
    if fault := _invalid(variable, stored, values) or _unmarked(variable, stored, values):
        advice = "remove those rows" if name == "time" else _REWRITE
        raise ValueError(f"`{name}` {fault}, which the task's rules would take for measurements; {advice}")


def _other_unit(variable: h5py.Dataset, name: str) -> str | None:
    unit, spellings = _UNITS.get(name.partition("_")[0], ("", ".*"))
    units = text_of(variable, "units").strip(" []")
    if unit and units and not re.fullmatch(spellings, units, re.IGNORECASE):
        return f"has the units {units!r}, and the task states {unit}; convert it, and set its units to {unit!r}"
    return None


def _other_sign(variable: h5py.Dataset, stored: NDArray[Any]) -> str | None:
    declared, kind = text_of(variable, "_Unsigned").strip().lower(), stored.dtype.kind
    if (declared, kind) in (("true", "i"), ("false", "u")) and (stored >> (8 * stored.itemsize - 1)).any():
        return f'has _Unsigned = "{declared}", which the task\'s rules do not cover; store it in a type of that sign'
    return None


def _invalid(variable: h5py.Dataset, stored: NDArray[Any], values: NDArray[Any]) -> str | None:
    for attribute, count in (("valid_range", 2), ("valid_min", 1), ("valid_max", 1)):
        bounds = np.ravel(variable.attrs.get(attribute, []))
        if bounds.dtype.kind not in "fiu" or len(bounds) != count:
            continue  # netCDF's readers ignore it too
        if bounds.dtype.kind == "i" and text_of(variable, "_Unsigned").strip().lower() == "true":
            bounds = bounds.astype(f"u{bounds.itemsize}")
        # Bounds are on stored values, but some writers give a packed variable's as floats, in its physical unit.
        judged = values if bounds.dtype.kind == "f" and stored.dtype.kind != "f" else stored
        is_below = attribute != "valid_max" and (judged < bounds[0]).any()
        if is_below or (attribute != "valid_min" and (judged > bounds[-1]).any()):
            return f"holds values outside its {attribute}"
    return None


def _unmarked(variable: h5py.Dataset, stored: NDArray[Any], values: NDArray[Any]) -> str | None:
    if "_FillValue" not in variable.attrs and (stored == _default_fill(stored.dtype)).any():
        return f"has no _FillValue and holds netCDF's default fill for {stored.dtype.name}"
    step = abs(float(np.ravel(variable.attrs.get("scale_factor", 1))[0]))
    for attribute in ("_FillValue", "missing_value") if stored.dtype.kind != "f" else ():
        markers = np.ravel(variable.attrs.get(attribute, []))
        for marker in markers[np.isfinite(markers)] if markers.dtype.kind == "f" else ():
            if (stored == np.trunc(marker)).any() or (np.abs(values - marker) <= step / 2).any():
                return f"holds integers that seem to stand for its {attribute}, the float {marker:g}"
    return None


def _default_fill(dtype: np.dtype[Any]) -> float:
    if dtype.kind in "fb":
        return DEFAULT_FILL if dtype.itemsize >= 4 else np.nan
    inward = dtype.itemsize == 8
    return np.iinfo(dtype).min + 1 + inward if dtype.kind == "i" else np.iinfo(dtype).max - inward
