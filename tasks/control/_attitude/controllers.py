"""Controllers for the sandbox. The witness, the expert and the baseline differ in the model that they are given."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...programs import assemble
from .simulator import HOLD_STEPS, STEP_S, Array, cross, rotation_of, transition

#: What is known of the spacecraft, and how hard to drive it. Each program has its own.
MODEL: Any = None
TUNING: Any = None

#: An error of `tolerance_rad` costs as much as 1 N m of torque. The filter expects sensor noise of `noise_rad`.
#: Modes can cancel at the telescope for a moment, so each also has a small cost of its own, `mode_weight`.
FIRM = {"tolerance_rad": 7e-5, "noise_rad": 2e-6, "mode_weight": 0.03}
GENTLE = {"tolerance_rad": 3e-4, "noise_rad": 1e-3, "mode_weight": 0.03}
LEARNING = {"tolerance_rad": 1e-4, "noise_rad": 1.5e-6, "mode_weight": 0.005}

RAMP_S = 0.5
TORQUE_NOISE_NM, TORQUE_DRIFT_NM, KICK_RMS_NMS = 1e-3, 1e-4, 0.2
FAILURE_NM = 0.025
#: Scales the noise that stands for an extended filter's own error. At 4 the filter can diverge; at 12 it hardly learns.
DOUBT = 6.5
#: The gains are designed anew when a frequency's estimate has moved by this share.
REDESIGN_SHIFT = 0.015


def slew_gains(a: Array, b: Array, c: Array) -> list[Array]:
    """LQR gains for each step of a slew and its hold. The weight on the error rises as the hold comes near."""
    bending = np.diag(np.sum(c[:, 6:] ** 2, axis=0))
    weight = c.T @ c
    weight[6:, 6:] += TUNING["mode_weight"] * bending
    weight /= TUNING["tolerance_rad"] ** 2
    cost, gains = weight, []
    for count in reversed(range(MODEL["slew_steps"] + 2 * HOLD_STEPS)):
        gain = np.linalg.solve(np.eye(3) + b.T @ cost @ b, b.T @ cost @ a)
        closed = a - b @ gain
        early_s = max(MODEL["slew_steps"] - count, 0) * STEP_S
        cost = closed.T @ cost @ closed + gain.T @ gain + weight * np.exp(-early_s / RAMP_S)
        gains.append(gain)
    return gains[::-1]


class Estimator:
    """A Kalman filter for the motion and, in three further states, a steady outside torque."""

    def __init__(self, a: Array, b: Array, c: Array) -> None:
        self.a = np.block([[a, b], [np.zeros((3, len(a))), np.eye(3)]])
        self.b, self.c = np.vstack([b, np.zeros((3, 3))]), np.hstack([c, np.zeros((3, 3))])
        self.size, self.state = len(a), np.zeros(len(self.a))
        self.covariance = np.diag([1e-10] * 3 + [0] * (len(a) - 3) + [1e-5] * 3)
        self.unknown = self.b @ self.b.T * TORQUE_NOISE_NM**2 + np.diag([0] * len(a) + [TORQUE_DRIFT_NM**2] * 3)
        self.noise = TUNING["noise_rad"] ** 2 * np.eye(3)
        self.rates = np.arange(7, len(a), 2)
        self.reach = np.array([np.linalg.norm(hub) for _, _, hub, _ in MODEL["modes"]])
        stiffness = np.array([(2 * np.pi * hz) ** 2 for hz, *_ in MODEL["modes"]])
        self.detuning = 6 * MODEL["scatter"] * stiffness * STEP_S

    def expect_kicks(self) -> None:
        self.covariance[self.rates, self.rates] += (KICK_RMS_NMS * self.reach) ** 2

    def predict(self, torque: Array) -> None:
        self.state = self.a @ self.state + self.b @ torque
        self.covariance = self.a @ self.covariance @ self.a.T + self.unknown
        # A mode that is off its frequency feels a force in proportion to its deflection. That force
        # lasts for many steps, so the white noise that stands for it is three times as large.
        self.covariance[self.rates, self.rates] += (self.detuning * self.state[self.rates - 1]) ** 2

    def correct(self, error: Array) -> None:
        seen = self.c @ self.covariance
        gain = np.linalg.solve(seen @ self.c.T + self.noise, seen).T
        self.state += gain @ (error - self.c @ self.state)
        reduced = self.covariance - gain @ seen
        self.covariance = (reduced + reduced.T) / 2


class Wheels:
    """Shares a torque among the wheels that work. What a wheel fails to deliver is friction or, if large, a failure."""

    def __init__(self) -> None:
        self.axes, self.limit = np.array(MODEL["axes"]), np.array(MODEL["torque_limit_nm"])
        self.capacity = np.array(MODEL["capacity_nms"])
        self.loss, self.sent = np.zeros((2, len(self.axes)))
        self.working = np.ones(len(self.axes), bool)
        self.shares = -np.linalg.pinv(self.axes)

    def observe(self, delivered: Array) -> None:
        missing = self.sent - delivered
        self.loss += 0.3 * (missing - self.loss)
        if abs(missing).max() > FAILURE_NM:
            self.working &= abs(missing) <= FAILURE_NM
            self.loss *= self.working
            self.shares = -np.linalg.pinv(self.axes * self.working[:, None])

    def command(self, torque: Array, momentum: Array) -> Array:
        coasting = np.where(self.working, 0, self.loss) @ self.axes
        wanted = ((torque - coasting) @ self.shares + self.loss) * self.working
        highest = np.minimum(self.limit, (self.capacity - momentum) / STEP_S)
        lowest = np.maximum(-self.limit, (-self.capacity - momentum) / STEP_S)
        self.sent = np.minimum(np.maximum(wanted, lowest), highest)
        return self.sent


def pointing_error(attitude: Array, target: Array) -> Array:
    return attitude - target - np.array(cross(target.tolist(), attitude.tolist())) / 2


class Regulator:
    """An LQG controller for the modes' usual frequencies."""

    def __init__(self) -> None:
        self.inertia = np.array(MODEL["inertia"])
        a, b = transition(MODEL["inertia"], MODEL["modes"], STEP_S)
        c = rotation_of([telescope for *_, telescope in MODEL["modes"]])
        self.gains, self.estimator, self.wheels = slew_gains(a, b, c), self.new_estimator(a, b, c), Wheels()
        self.target, self.gyroscopic = np.zeros((2, 3))
        self.momentum: Array | None = None

    def new_estimator(self, a: Array, b: Array, c: Array) -> Estimator:
        return Estimator(a, b, c)

    def step(self, reading: Mapping[str, Any]) -> Array:
        attitude, momentum, estimator = reading["attitude"], reading["momentum"], self.estimator
        if self.momentum is not None:
            delivered = (momentum - self.momentum) / STEP_S
            self.wheels.observe(delivered)
            estimator.predict(self.gyroscopic - delivered @ self.wheels.axes)
        self.momentum = momentum
        error = pointing_error(attitude, reading["target"])
        count = round(reading["time"] / STEP_S) % (MODEL["slew_steps"] + HOLD_STEPS)
        if count == 0:
            estimator.state[:3] += error - pointing_error(attitude, self.target)
            estimator.expect_kicks()
            self.target = reading["target"]
        estimator.correct(error)
        motion, outside = estimator.state[: estimator.size], estimator.state[estimator.size :][:3]
        total = self.inertia @ motion[3:6] + momentum @ self.wheels.axes
        self.gyroscopic = np.array(cross(total.tolist(), motion[3:6].tolist()))
        return self.wheels.command(-self.gains[count] @ motion - outside - self.gyroscopic, momentum)


class FrequencyEstimator(Estimator):
    """An extended Kalman filter. Its last states are the shares by which the modes are off their usual frequencies."""

    def __init__(self, a: Array, b: Array, c: Array) -> None:
        super().__init__(a, b, c)
        count = len(self.rates)
        self.shifts = len(self.state) + np.arange(count)
        self.state, self.c = np.pad(self.state, (0, count)), np.pad(self.c, ((0, 0), (0, count)))
        self.covariance, self.unknown = np.pad(self.covariance, (0, count)), np.pad(self.unknown, (0, count))
        self.covariance[self.shifts, self.shifts] = MODEL["scatter"] ** 2 / 3
        self.stiffness = np.array([(2 * np.pi * hz) ** 2 for hz, *_ in MODEL["modes"]])
        self.linearise()

    def linearise(self) -> None:
        """Finds the motion's matrices at the frequencies now believed, and their slopes."""
        self.about = self.state[self.shifts]
        self.a, self.b = shifted_transition(self.about)
        a, b = shifted_transition(self.about + 1e-4)
        self.a_slope, self.b_slope = (a - self.a) / 1e-4, (b - self.b) / 1e-4

    def predict(self, torque: Array) -> None:
        size, rates, shifts = self.size, self.rates, self.shifts
        motion, total = self.state[:size], torque + self.state[size : size + 3]
        moved = np.concatenate([np.zeros(6), np.repeat(self.state[shifts] - self.about, 2)])[:, None]
        a, b = self.a + moved * self.a_slope, self.b + moved * self.b_slope
        slopes = np.eye(len(self.state))
        slopes[:size, : size + 3] = np.hstack([a, b])
        slopes[np.arange(6, size), np.repeat(shifts, 2)] = (self.a_slope @ motion + self.b_slope @ total)[6:]
        self.state[:size] = a @ motion + b @ total
        variances = self.covariance.diagonal()
        # The slopes miss the product of the errors in a mode's frequency and in its deflection, so noise stands for it.
        missed = (DOUBT * self.stiffness * STEP_S) ** 2 * variances[shifts] * variances[rates - 1]
        self.covariance = slopes @ self.covariance @ slopes.T + self.unknown
        self.covariance[rates, rates] += missed


def shifted_transition(shifts: Array) -> tuple[Array, Array]:
    modes = [(hz * (1 + shift), *rest) for (hz, *rest), shift in zip(MODEL["modes"], shifts, strict=True)]
    return transition(MODEL["inertia"], modes, STEP_S)


class Adaptive(Regulator):
    """Designs its gains anew as it learns the frequencies."""

    estimator: FrequencyEstimator

    def new_estimator(self, a: Array, b: Array, c: Array) -> Estimator:
        return FrequencyEstimator(a, b, c)

    def step(self, reading: Mapping[str, Any]) -> Array:
        estimator = self.estimator
        if abs(estimator.state[estimator.shifts] - estimator.about).max() > REDESIGN_SHIFT:
            estimator.linearise()
            self.gains = slew_gains(estimator.a, estimator.b, estimator.c[:, : estimator.size])
        return super().step(reading)


class ProportionalDerivative:
    def __init__(self) -> None:
        self.shares = np.array(MODEL["inertia"]) @ np.linalg.pinv(MODEL["axes"])
        self.attitude = np.zeros(3)

    def step(self, reading: Mapping[str, Any]) -> Array:
        rate, self.attitude = (reading["attitude"] - self.attitude) / STEP_S, reading["attitude"]
        bandwidth = TUNING["bandwidth_rad_per_s"]
        return (bandwidth**2 * (self.attitude - reading["target"]) + 1.6 * bandwidth * rate) @ self.shares


def program(controller: type, model: Mapping[str, Any], tuning: Mapping[str, float]) -> str:
    source = assemble(controller, constants={"MODEL": model, "TUNING": tuning})
    return source.replace(f"class {controller.__name__}", "class Controller")
