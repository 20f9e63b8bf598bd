"""Five flow readings adjusted to conserve mass, by least squares with correlated errors."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....graders import Boolean, ListOf, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family

BALANCES = ((1, -1, -1, 0, 0), (0, 0, 1, -1, -1))
CRITICAL_CHI_SQUARE = 5.991


@dataclass(frozen=True)
class Case:
    readings: tuple[float, ...]
    sigmas: tuple[float, ...]
    correlation: float
    supply_bar: Spare[int]


def draw(rng: Draws) -> Case:
    bypass, first, second = (rng.integer(30, 120) for _ in range(3))
    flows = (bypass + first + second, bypass, first + second, first, second)
    sigmas = tuple(round(flow * rng.decimal(0.01, 0.03, digits=3), 1) for flow in flows)
    case = Case(
        readings=tuple(
            round(flow + sigma * rng.decimal(-2.85, 2.85), 1) for flow, sigma in zip(flows, sigmas, strict=True)
        ),
        sigmas=sigmas,
        correlation=rng.decimal(0.3, 0.7),
        supply_bar=rng.integer(4, 12),
    )
    chi_square = solve(case)["chi_square"]
    require(chi_square > 0.5, "the readings already balance")
    require_margin(chi_square, CRITICAL_CHI_SQUARE)
    return case


def reconcile(case: Case, variances: NDArray[Any]) -> Answer:
    covariance = np.diag(variances)
    covariance[0, 2] = covariance[2, 0] = case.correlation * math.sqrt(variances[0] * variances[2])
    balances = np.array(BALANCES)
    imbalance = balances @ case.readings
    precision = np.linalg.inv(balances @ covariance @ balances.T)
    gain = covariance @ balances.T @ precision
    chi_square = imbalance @ precision @ imbalance
    return {
        "reconciled_flows": case.readings - gain @ imbalance,
        "supply_sigma": math.sqrt((covariance - gain @ balances @ covariance)[0, 0]),
        "chi_square": chi_square,
        "readings_consistent": chi_square <= CRITICAL_CHI_SQUARE,
    }


def solve(case: Case) -> Answer:
    """Adjust the readings by weighted least squares, with the mass balances as linear constraints. The imbalances give
    a chi-square test of consistency.
    """
    return reconcile(case, np.square(case.sigmas))


@mistake("Treats the two meters that share a calibration as independent.")
def ignores_shared_calibration(case: Case) -> Answer:
    return solve(replace(case, correlation=0))


@mistake("Weights the readings by their standard deviations instead of their variances.")
def weights_by_sigma(case: Case) -> Answer:
    return reconcile(case, np.array(case.sigmas))


def pose(case: Case, level: int) -> str:
    table = "\n".join(
        f"- meter {number}: {reading} kg/s, standard deviation {sigma} kg/s"
        for number, (reading, sigma) in enumerate(zip(case.readings, case.sigmas, strict=True), start=1)
    )
    problem = (
        "A test stand's deluge water flows steadily, without leaks. The supply (meter 1) splits into a bypass (2) and "
        "a header (3), and the header splits into two spray rings (4 and 5). The readings are:\n\n"
        f"{table}\n\nThe errors are Gaussian with zero mean. Those of meters 1 and 3 have a correlation of "
        f"{case.correlation}, and all other pairs are independent. Find the maximum-likelihood flows that conserve "
        f"mass. The readings are consistent if the minimised chi-square is at most {CRITICAL_CHI_SQUARE}."
    )
    if level == 1:
        return (
            f"{problem}\n\nWrite the two balances as A·x = 0. With readings y of covariance V, let r = A·y and S = "
            "A·V·Aᵀ. The flows are y − V·Aᵀ·S⁻¹·r, their covariance is V − V·Aᵀ·S⁻¹·A·V, and chi-square is rᵀ·S⁻¹·r."
        )
    return f"{problem} The supply is at {case.supply_bar} bar."


FIELDS = {
    "reconciled_flows": ListOf("the flows at meters 1 to 5, in kg/s", item=Number()),
    "supply_sigma": Number("the standard deviation of the reconciled supply, from the stated errors, in kg/s"),
    "chi_square": Number("the minimised chi-square"),
    "readings_consistent": Boolean("whether the readings are consistent"),
}

FAMILY = ground_family(
    "challenge",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[ignores_shared_calibration, weights_by_sigma],
)
