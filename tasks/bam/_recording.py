"""A recording as the calculations see it, and the layout of the files that hold one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Kind = Literal["process", "robot"]

KINDS: tuple[Kind, ...] = ("process", "robot")
LAYERS = (1, 2, 3, 4, 5, 6)
SIDES = ("leading", "trailing")

#: The variables that some task needs, besides `time`.
VARIABLES: dict[Kind, tuple[str, ...]] = {
    "process": ("current_leading", "current_trailing", "voltage_leading", "voltage_trailing"),
    "robot": ("arc_on", "gas_flow_leading", "gas_flow_trailing", "tcp_coords"),
}

#: What netCDF leaves in a float that was never written. It is finite, and exact in float32 too.
DEFAULT_FILL = 9.969209968386869e36


@dataclass
class Recording:
    """Rows in stored order. Channels are in physical units, and a missing value is not finite."""

    ticks: NDArray[np.int64]
    tick_ns: int
    channels: dict[str, Floats]


def file_name(workpiece: str, layer: int, kind: Kind) -> str:
    return f"{workpiece}_L{layer}_T1_{kind}.nc"
