"""Misalignment of a test table from two quaternions written in different orders."""

import math
from dataclasses import dataclass

from scipy.spatial.transform import Rotation

from ....graders import Boolean, ListOf, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family

Quaternion = tuple[float, ...]


@dataclass(frozen=True)
class Case:
    commanded: Quaternion
    measured: Quaternion
    allowed_deg: float
    payload_kg: Spare[int]


def normalised(parts: list[float]) -> Quaternion:
    length = math.sqrt(math.fsum(part * part for part in parts))
    return tuple(round(part / length, 4) for part in parts)


def draw(rng: Draws) -> Case:
    commanded = normalised([rng.choice((-1, 1)) * rng.decimal(0.2, 0.9) for _ in range(4)])
    sign = rng.choice((-1, 1))
    scalar, *vector = (sign * (part + rng.decimal(-0.05, 0.05, digits=4)) for part in commanded)
    case = Case(
        commanded=commanded,
        measured=normalised([*vector, scalar]),
        allowed_deg=rng.decimal(3, 5.8, digits=1),
        payload_kg=rng.integer(5, 60),
    )
    answer = solve(case)
    require(answer["boresight_error_deg"] > 1, "the error is too small for its tolerance")
    require_margin(answer["boresight_error_deg"], case.allowed_deg)
    return case


def misalignment(case: Case, measured: Rotation, *, in_table_axes: bool = True) -> Answer:
    commanded = Rotation.from_quat(case.commanded, scalar_first=True)
    relative = commanded.inv() * measured
    error = relative if in_table_axes else measured * commanded.inv()
    x, y, z = error.apply([0, 0, 1])
    boresight_deg = math.degrees(math.atan2(math.hypot(x, y), z))
    return {
        "total_error_deg": math.degrees(error.magnitude()),
        "error_vector_deg": error.as_rotvec(degrees=True),
        "boresight_error_deg": boresight_deg,
        "boresight_passes": boresight_deg <= case.allowed_deg,
    }


def solve(case: Case) -> Answer:
    """Compose the measured attitude with the inverse of the commanded one. That rotation's vector is the error, and its
    tilt of the z axis is the boresight error.
    """
    return misalignment(case, Rotation.from_quat(case.measured))


@mistake("Reads both quaternions with the scalar first.")
def misreads_order(case: Case) -> Answer:
    return misalignment(case, Rotation.from_quat(case.measured, scalar_first=True))


@mistake("Multiplies in the other order, which gives the error in the laboratory's axes.")
def works_in_laboratory_axes(case: Case) -> Answer:
    return misalignment(case, Rotation.from_quat(case.measured), in_table_axes=False)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A three-axis table for star-tracker tests is commanded to the attitude (w, x, y, z) = {case.commanded}. A "
        f"laser tracker measures its attitude as (x, y, z, w) = {case.measured}. Both are Hamilton quaternions, to be "
        "normalised before use, that take a vector's components in the table's axes to the laboratory's as q·v·q*. "
        "The error is the smallest rotation that turns the commanded axes into the measured ones. The boresight is "
        f"the table's +z axis, and may point at most {case.allowed_deg}° from its commanded direction."
    )
    if level == 1:
        return (
            f"{problem}\n\nIn the commanded table axes the error is e = q_commanded*·q_measured, negated if its scalar "
            "part is negative. Its angle is 2·arccos(e_w), its axis lies along (e_x, e_y, e_z), and the boresight's "
            "error has the cosine 1 − 2(e_x² + e_y²)."
        )
    return f"{problem} The payload's mass is {case.payload_kg} kg."


FIELDS = {
    "total_error_deg": Number("the error's angle, in degrees"),
    "error_vector_deg": ListOf(
        "its right-handed rotation vector (unit axis × angle) as [x, y, z] in the commanded table axes, in degrees",
        item=Number(absolute=0.002),
    ),
    "boresight_error_deg": Number("the angle between the commanded and the measured boresight, in degrees"),
    "boresight_passes": Boolean("whether the boresight is within its limit"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[misreads_order, works_in_laboratory_axes]
)
