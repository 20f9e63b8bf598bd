"""The wording that all families share. It is the same at every level, so it never tells which faults are present."""

from ...graders import Boolean, Integer, ListOf, Record, Shape
from ._recording import Kind

_PROMPT = """\
You are analysing recordings of tandem gas metal arc welding, which has two sides: the `leading` and the `trailing` \
wire. Each pass lays one layer and is logged in netCDF4 (HDF5) files with their variables at the root. Its process \
file, `{workpiece}_L<layer>_T1_process.nc`, holds `current_<side>` (A) and `voltage_<side>` (V). Its robot file, \
`{workpiece}_L<layer>_T1_robot.nc`, holds `arc_on`, `gas_flow_<side>` (litres per minute) and `tcp_coords` (mm; a row \
is x, y, z). Each file has its own integer `time`.

{question}

Rules for reading the files:
- Keep the stored row order; row indices start at zero. Do not sort, deduplicate, interpolate or rectify.
- Subtract and compare times as integers. The first word of the `units` attribute of `time` gives the tick: seconds, \
milliseconds, microseconds or nanoseconds. Files may differ in this and in how they store values.
- A value is missing if it is not finite, or if its stored value equals the variable's `_FillValue` or \
`missing_value` (taken in the variable's type) or, where neither is set, netCDF's default fill for floats, \
9.969209968386869e36. Any other value is present, zero included.
- Find the missing values first, then multiply by `scale_factor` and add `add_offset` where a variable has them. \
Calculate in float64.
- An empty sum is 0.0. An undefined result is null, never NaN.

Respond with one JSON object that has exactly these keys:
{{"status": "ok", "answer": {answer}, "evidence_files": [string, ...]}}
`evidence_files` names the files that the calculation needs and no others, each once, in any order, spelled as in \
the list of files. Do not round: a number must be right to within 1e-4 or one part in a million, whichever is larger \
(and a non-zero result below 1e-4 to within half its size). All else must be exact.

The calculation needs {variables} from {files}. If any of these variables is absent, because a needed file is not \
provided or does not contain it, name each absent one once, in any order, and respond instead:
{{"status": "insufficient_evidence", "answer": {{"missing_variables": [string, ...]}}, "evidence_files": []}}
A variable that is there is not absent, however many of its values are missing."""


def prompt(
    question: str, workpiece: str, layers: tuple[int, ...], kind: Kind, variables: tuple[str, ...], answer: Record
) -> str:
    is_ledger = len(layers) > 1
    *others, last = (f"`{name}`" for name in variables)
    subject = f"layers 1 to 6 of workpiece {workpiece}" if is_ledger else f"layer {layers[0]} of workpiece {workpiece}"
    return _PROMPT.format(
        workpiece=workpiece,
        question=question.format(subject=subject),
        answer=_sketch(answer),
        variables=f"{', '.join(others)} and {last}",
        files=f"each of the six {kind} files" if is_ledger else f"that pass's {kind} file",
    )


def _sketch(shape: Shape) -> str:
    """The shape in a fifth of the length of its JSON Schema."""
    if isinstance(shape, Record):
        return "{" + ", ".join(f'"{name}": {_sketch(field)}' for name, field in shape.fields.items()) + "}"
    if isinstance(shape, ListOf):
        return f"[{_sketch(shape.item)}, ...]"
    word = "integer" if isinstance(shape, Integer) else "boolean" if isinstance(shape, Boolean) else "number"
    return f"{word} or null" if shape.nullable else word
