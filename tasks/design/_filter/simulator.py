"""A network of lossy resistors, inductors and capacitors between a source and a load, solved by nodal analysis.

Nothing hides between the frequencies that are judged. The error is linear in the response, so only a pole can make it
vary quickly, and the parts' losses give every resonance of every network a half-power width of at least
`Q_FREQUENCY_MHZ * (1 / inductor_q + 1 / capacitor_q)`. A requirement's frequencies are less than half of that apart.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._design_rules import demand, items, number, one_of, record, whole_number

#: A part is its kind, its two nodes and its value: ohms for "R", nanohenries for "L" and picofarads for "C".
Part = tuple[str, int, int, float]

GROUND, INPUT, OUTPUT = 0, 1, 2
PORT_OHM = 50.0
Q_FREQUENCY_MHZ = 5.0
MAX_CONDITION = 1e8

#: Every value of three significant figures, over five decades.
CATALOGUE = {
    kind: np.array([figures * 10**decade / 100 for decade in range(first, first + 5) for figures in range(100, 1000)])
    for kind, first in [("R", 0), ("L", 1), ("C", 0)]
}


def evaluate(design: Any, requirement: dict[str, Any]) -> float:
    """The RMS over the frequencies of |S21 / target - 1|."""
    deviation = response(checked_parts(design, requirement), requirement) / target(requirement) - 1
    return float(np.sqrt(np.mean(np.abs(deviation) ** 2)))


def target(requirement: dict[str, Any]) -> NDArray[Any]:
    return 10 ** (np.array(requirement["gain_db"]) / 20) * np.exp(1j * np.radians(requirement["phase_deg"]))


def response(parts: list[Part], requirement: dict[str, Any]) -> NDArray[Any]:
    """S21 at each frequency: twice the load's voltage over the source's open-circuit voltage."""
    nodes = sorted({INPUT, OUTPUT} | {node for _, a, b, _ in parts for node in (a, b)} - {GROUND})
    matrix = np.zeros((len(requirement["frequency_mhz"]), len(nodes), len(nodes)), complex)
    matrix[:, 0, 0] = matrix[:, 1, 1] = 1 / PORT_OHM
    for kind, a, b, value in parts:
        siemens = admittance(kind, value, requirement)
        ends = [nodes.index(node) for node in (a, b) if node != GROUND]
        for row in ends:
            for column in ends:
                matrix[:, row, column] += siemens if row == column else -siemens
    # The losses make the real part positive definite once no node floats, so the inverse exists.
    impedance = np.linalg.inv(matrix)
    condition = np.linalg.norm(matrix, 1, axis=(1, 2)) * np.linalg.norm(impedance, 1, axis=(1, 2))
    demand(
        condition.max() <= MAX_CONDITION,
        f"the network is nearly singular: its nodal matrix has a condition number above {MAX_CONDITION:g}",
    )
    return 2 * impedance[:, 1, 0] / PORT_OHM


def admittance(kind: str, value: float, requirement: dict[str, Any]) -> NDArray[Any]:
    """In siemens. An inductor has a fixed resistance in series, and a capacitor a fixed conductance in parallel."""
    s = 2e6j * np.pi * np.array(requirement["frequency_mhz"])
    reference = 2e6 * np.pi * Q_FREQUENCY_MHZ
    if kind == "L":
        return 1 / (value * 1e-9 * (s + reference / requirement["inductor_q"]))
    if kind == "C":
        return value * 1e-12 * (s + reference / requirement["capacitor_q"])
    return np.full_like(s, 1 / value)


def nearest_value(kind: str, value: float) -> float:
    """The catalogue's value that is nearest in ratio."""
    return float(CATALOGUE[kind][np.abs(np.log(CATALOGUE[kind] / value)).argmin()])


def joined_to_input(parts: list[Part]) -> set[int]:
    """The nodes that have a path to the input which does not pass through ground."""
    reached, size = {INPUT}, 0
    while len(reached) > size:
        size = len(reached)
        reached |= {node for _, a, b, _ in parts if a in reached or b in reached for node in (a, b)} - {GROUND}
    return reached


def checked_parts(design: Any, requirement: dict[str, Any]) -> list[Part]:
    most = requirement["max_parts"]
    parts = []
    for index, entry in enumerate(items(record(design, "the design", "parts")["parts"], "parts", 1, most)):
        name = f"parts[{index}]"
        part = record(entry, name, "kind", "from", "to", "value")
        kind = one_of(part["kind"], f"{name}.kind", CATALOGUE)
        a, b = (whole_number(part[end], f"{name}.{end}", 0, 999) for end in ("from", "to"))
        demand(a != b, f"{name} must join two different nodes")
        value = number(part["value"], f"{name}.value", *CATALOGUE[kind][[0, -1]].tolist())
        stocked = nearest_value(kind, value)
        demand(abs(value / stocked - 1) < 1e-5, f"{name}.value is not in the catalogue, whose nearest is {stocked:g}")
        parts.append((kind, a, b, stocked))
    floating = ({OUTPUT} | {node for _, a, b, _ in parts for node in (a, b)}) - {GROUND} - joined_to_input(parts)
    demand(not floating, f"node {min(floating, default=0)} floats: it needs a path to the input that avoids ground")
    return parts
