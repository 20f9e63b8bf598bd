"""Current sharing and junction temperature of mismatched MOSFETs on one heat sink."""

from dataclasses import dataclass, replace

import numpy as np

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    count: int
    total_a: int
    typical_mohm: float
    low_mohm: float
    exponent: float
    junction_k_per_w: float
    sink_k_per_w: float
    ambient_c: int
    limit_c: int
    bus_v: Spare[int]


def draw(rng: Draws) -> Case:
    count, typical_mohm = rng.integer(3, 6), rng.decimal(7, 11, digits=1)
    return Case(
        count=count,
        total_a=count * rng.integer(26, 36),
        typical_mohm=typical_mohm,
        low_mohm=round(typical_mohm * rng.decimal(0.65, 0.85), 1),
        exponent=rng.decimal(1.8, 2.4, digits=1),
        junction_k_per_w=rng.decimal(1.2, 2.4),
        sink_k_per_w=round(rng.decimal(1.4, 3) / count, 2),
        ambient_c=rng.integer(25, 50),
        limit_c=rng.integer(75, 105, step=5),
        bus_v=rng.choice([28, 48, 120]),
    )


def solve(case: Case, sink_is_shared: bool = True) -> Answer:
    """The devices share one voltage drop, so the current divides by conductance. Iterate the losses and the junction
    temperatures from ambient until they settle.

    Index 0 is the low-resistance device. From ambient, the iteration climbs to the coolest steady state.
    """
    counts = np.array([1, case.count - 1])
    cold_ohm = np.array([case.low_mohm, case.typical_mohm]) / 1000
    junction_c = np.full(2, float(case.ambient_c))
    for _ in range(120):
        ohms = cold_ohm * ((junction_c + 273.15) / 298.15) ** case.exponent
        drop_v = case.total_a / (counts / ohms).sum()
        each_w, total_w = drop_v**2 / ohms, drop_v * case.total_a
        sink_c = case.ambient_c + case.sink_k_per_w * (total_w if sink_is_shared else each_w)
        junction_c = sink_c + case.junction_k_per_w * each_w
        require(junction_c[0] < 175, "the switch is near thermal runaway")
    require_margin(junction_c[0], case.limit_c)
    return {
        "low_device_a": drop_v / ohms[0],
        "low_device_junction_c": junction_c[0],
        "total_loss_w": total_w,
        "within_derating": junction_c[0] <= case.limit_c,
    }


@mistake("Keeps the data sheet's resistances at 25 °C.")
def resistance_at_25_c(case: Case) -> Answer:
    return solve(replace(case, exponent=0))


@mistake("Heats the sink with one device's loss rather than with all of them.")
def private_heat_sinks(case: Case) -> Answer:
    return solve(case, sink_is_shared=False)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A battery simulator's switch carries a steady {case.total_a} A through {case.count} MOSFETs in parallel. At "
        f"25 °C one has an on-resistance of {case.low_mohm} mΩ and each of the others {case.typical_mohm} mΩ. Each "
        f"resistance scales as (T/298.15 K)^{case.exponent}, for its own absolute junction temperature T. Each "
        f"junction has {case.junction_k_per_w} K/W to one isothermal heat sink, which has {case.sink_k_per_w} K/W to "
        f"air at {case.ambient_c} °C. Find the stable steady state that is reached from cold. Derating allows no "
        f"junction above {case.limit_c} °C."
    )
    if level == 1:
        return (
            f"{problem}\n\nAll devices share one drop, V = I/Σ(1/Rᵢ), and each loses Pᵢ = V²/Rᵢ. Then Tᵢ = T_air + "
            "θ_sink·ΣP + θ_junction·Pᵢ. Update the resistances and repeat until nothing changes."
        )
    return f"{problem}\n\nThe bus is at {case.bus_v} V."


FIELDS = {
    "low_device_a": Number("the current in the low-resistance device, in A"),
    "low_device_junction_c": Number("its junction temperature, in °C"),
    "total_loss_w": Number("the loss in all the devices, in W"),
    "within_derating": Boolean("whether every junction is within the limit"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[resistance_at_25_c, private_heat_sinks]
)
