import io
import math

import numpy as np
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.linalg import expm
from scipy.special import lambertw

from assaygym.tasks.nasa.differential_equations import (
    delayed_feedback,
    heater_command_log,
    scrubber_outage,
    self_heating_slab,
    stiff_integrator_check,
)


def test_scrubber_outage_matches_small_time_steps():
    answer = scrubber_outage.solve(scrubber_outage.Case(80, 2, 1, 0.8, 0.1, 240, 3500, 200, 0))
    ppm, history = 420, []
    for tick in range(-40_000, 20_000):  # 20 to the minute, from long before the outage
        cleaned = 0 if 0 <= tick < 4800 else 0.8
        ppm += (2000 + 0.1 * (420 - ppm) - cleaned * ppm) / 80 / 20
        history.append(ppm)
    above = np.array(history[40_000:]) > 3500
    expected = [history[39_999], max(history), above.argmax() / 20, above.sum() / 20, False]
    assert list(answer.values()) == approx(expected, rel=1e-3)


def test_heater_commands_hold_until_the_next_row():
    # With a half-life of 100 s, the plate goes from 20 to 50 °C towards 60, then to 35 °C towards 20.
    log, time_constant_s = io.BytesIO(b"time_s,power_w\n0,20\n200,0\n300,99\n"), 100 / math.log(2)
    answer = heater_command_log.analyse(log, time_constant_s, gain_k_per_w=2, sink_c=20, start_c=20, allowed_c=49)
    seconds = np.arange(0.005, 300, 0.01)
    curve = np.where(seconds < 200, 60 - 40 * 0.5 ** (seconds / 100), 20 + 30 * 0.5 ** (seconds / 100 - 2))
    assert list(answer.values()) == approx([4, 35, 50, curve.mean(), False])


def test_stiff_integrators_match_their_step_matrices():
    answer = stiff_integrator_check.solve(stiff_integrator_check.Case(500, 300, 2, 10, 0.05, 9, 0))
    jacobian, one = np.array([[-500, 300], [500, -302]]), np.eye(2)
    slow, fast = sorted(abs(np.linalg.eigvals(jacobian)))
    steps = [
        expm(0.05 * jacobian),
        np.linalg.inv(one - 0.05 * jacobian),
        np.linalg.solve(one - 0.025 * jacobian, one + 0.025 * jacobian),
    ]
    finals = [10 * np.linalg.matrix_power(step, 9)[0, 0] for step in steps]
    limit_s = answer.pop("euler_step_limit_ms") / 1000
    assert max(abs(np.linalg.eigvals(one + limit_s * jacobian))) == approx(1)
    assert list(answer.values()) == approx([fast / slow, *finals])


def test_delayed_loop_matches_time_steps_and_its_rightmost_root():
    def rightmost_root(gain, delay):
        return lambertw(-gain * delay * math.exp(0.04 * delay)) / delay - 0.04

    answer = delayed_feedback.solve(delayed_feedback.Case(0.04, 0.2, 8, 100, 0))
    history = [100.0] * 8001
    for _ in range(16_000):
        history.append(history[-1] - 0.001 * (0.04 * history[-1] + 0.2 * history[-8001]))
    assert answer["deviation_ppm"] == approx(history[-1], rel=1e-3)
    assert rightmost_root(0.2, answer["critical_delay_s"]) == approx(2j * math.pi / answer["oscillation_period_s"])
    assert rightmost_root(answer["critical_gain_per_s"], 8).real == approx(0, abs=1e-9)
    assert answer["loop_stable"] == (rightmost_root(0.2, 8).real < 0)


def test_slab_profiles_shot_from_the_middle_meet_the_faces():
    def face(rise_k):
        run = solve_ivp(
            lambda x, y: [y[1], -800 / 0.4 * math.exp(y[0] / 10)], (0, 0.05), [rise_k, 0], rtol=1e-10, atol=1e-10
        )
        return run.y[0, -1], -0.4 * run.y[1, -1]

    answer = self_heating_slab.solve(self_heating_slab.Case(100, 0.4, 10, 800, 60, 0))
    assert face(answer["stable_rise_k"]) == approx((0, answer["face_flux_w_per_m2"]), abs=1e-6)
    assert face(answer["unstable_rise_k"])[0] == approx(0, abs=1e-6)
    assert answer["stable_rise_k"] < 11.87 < answer["unstable_rise_k"]
    # δ is 0.5 here, and a slab's critical δ is 0.87846, with a rise of 1.187 e-foldings.
    assert answer["critical_thickness_mm"] == approx(100 * (0.87846 / 0.5) ** 0.5, rel=1e-5)
