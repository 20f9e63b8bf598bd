"""The robot controller's log at 1 kHz: arc state, gas flow and the path of the torch."""

import numpy as np

from ...draws import Draws
from .._recording import SIDES, Floats, Recording
from .plan import Pass
from .waves import decay, on_steps, ramp, wave

FLOW_STEP_L_PER_MIN = 0.01
POSITION_STEP_MM = 0.001
ROWS_PER_POSITION = 8

_WEAVE_HZ = 0.8


def robot_recording(weld: Pass, rng: Draws, tick_ns: int) -> Recording:
    clock_ms = np.arange(weld.robot.before_ms + weld.arc_ms + weld.robot.after_ms, dtype=np.int64)
    since_ignition_ms = (clock_ms - weld.robot.before_ms).astype(np.float64)
    channels = {"arc_on": ((since_ignition_ms >= 0) & (since_ignition_ms < weld.arc_ms)).astype(np.float64)}
    pre_flow_ms, post_flow_ms = rng.integer(200, 300), min(weld.robot.after_ms // 2, 3000)
    for side in SIDES:  # both nozzles shield the pool, in the single-wire layer too
        channels[f"gas_flow_{side}"] = _gas_flow(
            since_ignition_ms + pre_flow_ms, pre_flow_ms + weld.arc_ms + post_flow_ms, rng
        )
    channels["tcp_coords"] = np.full((len(clock_ms), 3), np.nan)
    channels["tcp_coords"][::ROWS_PER_POSITION] = _torch_path(since_ignition_ms[::ROWS_PER_POSITION], weld, rng)
    return Recording(clock_ms * (10**6 // tick_ns), tick_ns, channels)


def _gas_flow(since_opening_ms: Floats, open_ms: int, rng: Draws) -> Floats:
    """The pressure stored in the hose gives a surge when the valve opens, which settles to the set flow."""
    valve = ramp(since_opening_ms, 0, 30) - ramp(since_opening_ms, open_ms, 120)
    surge = rng.decimal(15.5, 18) * decay(since_opening_ms, rng.integer(800, 1000))
    ripple = 0.12 * wave(since_opening_ms / rng.integer(300, 500)) + 0.05 * rng.bell_array(len(valve))
    return on_steps(valve * (rng.decimal(18.5, 21) + surge + ripple), FLOW_STEP_L_PER_MIN)


def _torch_path(since_ignition_ms: Floats, weld: Pass, rng: Draws) -> Floats:
    """Down to the seam, along it in x with a weave in y that widens as the groove fills, and up again."""
    welded_s = np.clip(since_ignition_ms, 0, weld.arc_ms) / 1000
    amplitude_mm = 0.85 * weld.layer + rng.decimal(-0.2, 0.4)
    weave = wave(welded_s * _WEAVE_HZ)
    approach = 1 - ramp(since_ignition_ms, -0.9 * weld.robot.before_ms, 0.5 * weld.robot.before_ms)
    retreat = ramp(since_ignition_ms, weld.arc_ms + 0.55 * weld.robot.after_ms, 0.4 * weld.robot.after_ms)
    x = rng.decimal(20, 30) + rng.decimal(6.4, 7.6) * welded_s
    y = rng.decimal(-1, 1) + amplitude_mm * weave
    z = 2.8 * weld.layer + rng.decimal(0, 1) + 0.06 * amplitude_mm * weave * weave + 40 * (approach + retreat)
    path = np.column_stack([x, y, z])
    return on_steps(path + 0.004 * rng.bell_array(path.size).reshape(path.shape), POSITION_STEP_MM)


def cell_channels(recording: Recording, weld: Pass) -> dict[str, Floats]:
    """The variables that no task needs: torch angles, the tool, mains power and two thermocouples."""
    rows = len(recording.ticks)
    burning = recording.channels["arc_on"] == 1
    angles = np.full((rows, 3), np.nan)
    angles[::ROWS_PER_POSITION] = 180, 0, 90
    since_ignition_ms = np.arange(0, rows, 100, dtype=np.float64) - weld.robot.before_ms  # sampled at 10 Hz
    warming = 1 - decay(since_ignition_ms, 20_000)
    cooling = decay(since_ignition_ms - weld.arc_ms, 120_000)
    rise_k = np.repeat(on_steps(warming * cooling, 0.001), 100)[:rows]
    return {
        "tcp_angles": angles,
        "tcp_tool_number": np.ones(rows),
        "power_leading": 180 + 15_200.0 * burning,
        "power_trailing": 180 + 13_600.0 * burning * (weld.modes[1] != "idle"),
        "power_robot": np.full(rows, 640.0),
        "thermo_1": 22 + 18 * (weld.layer - 1) + 210 * rise_k,
        "thermo_2": 22 + 17 * (weld.layer - 1) + 150 * rise_k,
    }
