import io
import itertools
from dataclasses import replace

import numpy as np
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from assaygym.tasks.nasa.electrical_circuits import (
    initiator_firing_margin,
    parallel_mosfet_sharing,
    rack_power_quality,
    supercapacitor_holdup,
    three_wire_rtd_correction,
)


def test_rtd_matches_the_standard_platinum_table():
    # IEC 60751 gives 138.5055 Ω at 100 °C, and a slope there of 0.3793 Ω/K.
    case = three_wire_rtd_correction.Case(2, 138.5055 + 0.3793, (2.3793, 2, 4), 2, 0)
    assert list(three_wire_rtd_correction.solve(case).values()) == approx(
        [138.5055, 0.27701, 99.72299, 1.27701], rel=2e-4
    )


def test_firing_margin_matches_a_search_of_every_corner(cases):
    def currents(case):
        series = case.source_ohm + case.ballast_ohm + case.cable_m * case.wire_mohm_per_m / 500
        corners = itertools.product(case.battery_v, *[case.bridge_ohm] * case.count)
        return np.array([np.linalg.solve(series + np.diag(ohms), [volts] * case.count) for volts, *ohms in corners])

    for case in cases(initiator_firing_margin):
        answer = initiator_firing_margin.solve(case)
        assert answer["weakest_a"] == approx(currents(case).min())
        assert answer["peak_total_a"] == approx(currents(case).sum(axis=1).max())
        assert currents(replace(case, ballast_ohm=answer["largest_ballast_ohm"])).min() == approx(case.required_a)


def test_power_quality_recovers_known_harmonics():
    angle = 2 * np.pi * np.arange(300) / 128
    volts = 100 * 2**0.5 * np.sin(angle) + 5
    amps = 2**0.5 * (4 * np.sin(angle - np.pi / 3) + 3 * np.sin(3 * angle)) - 1
    file = io.BytesIO("\n".join(["header", *(f"{v},{a / 10}" for v, a in zip(volts, amps, strict=True))]).encode())
    assert list(rack_power_quality.analyse(file, 128, 10).values()) == approx([200, 0.4, 200 * 3**0.5, 75])


def test_holdup_matches_a_simulated_discharge():
    case = supercapacitor_holdup.Case(10, 250, 5, 2.5, 20, 100, 360, 0.9, 10, 32, 0)

    def current(volts):  # of 20 F behind 0.1 Ω, giving 400 W
        return brentq(lambda amps: amps * (volts - 0.1 * amps) - 400, 0, 5 * volts)

    def tripped(time, state):
        return current(state[0]) - 32

    tripped.terminal = True
    run = solve_ivp(
        lambda t, s: [-current(s[0]) / 20, 0.1 * current(s[0]) ** 2], (0, 99), [25, 0], events=tripped, max_step=0.2
    )
    expected = [400 / current(25), run.t[-1], run.y[1, -1]]
    *numbers, ended_by = supercapacitor_holdup.solve(case).values()
    assert numbers == approx(expected, rel=1e-5)
    assert ended_by == "overcurrent"


def test_mosfet_sharing_recovers_a_planted_steady_state():
    # 0.5 V across 40 A and twice 30 A makes 20 W and twice 15 W: the sink is at 75 °C, the junctions at 115 and 105 °C.
    low_mohm, typical_mohm = 500 / 40 * (298.15 / 388.15) ** 2, 500 / 30 * (298.15 / 378.15) ** 2
    case = parallel_mosfet_sharing.Case(3, 100, typical_mohm, low_mohm, 2, 2, 1, 25, 110, 0)
    assert list(parallel_mosfet_sharing.solve(case).values()) == approx([40, 115, 50, False])
