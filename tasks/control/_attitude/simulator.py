"""A flexible spacecraft with reaction wheels, in SI units. Vectors are in body axes; attitudes are rotation vectors.

The modes are those of the free spacecraft, scaled to unit modal mass. Each step holds the torque on the hub constant
and solves the linear motion exactly. The gyroscopic torque is that of the step's midpoint.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

Vector = Sequence[float]
Array = np.ndarray[Any, Any]

STEP_S = 0.2
HOLD_STEPS = 40
WORST_RAD = 0.01
STICTION_NMS = 0.02


class Wheel(NamedTuple):
    axis: Vector
    torque_limit_nm: float
    capacity_nms: float
    drag_per_s: float
    friction_nm: float


class Mode(NamedTuple):
    """`hub` and `telescope` are the rotations of those two parts for a unit of the modal coordinate."""

    hz: float
    damping: float
    hub: Vector
    telescope: Vector


class Spacecraft(NamedTuple):
    inertia: Sequence[Vector]
    wheels: Sequence[Wheel]
    modes: Sequence[Mode]
    slew_steps: int


class Scenario(NamedTuple):
    targets: Sequence[Vector]
    momenta_nms: Array  # of each wheel, at the start
    frequency_factors: Array  # of each mode
    kicks_nms: Array  # by slew and mode
    failure_steps: Array  # for each wheel, the first step without its motor; infinite if it lasts
    disturbance_nm: Array  # by step and axis
    tracker_noise_rad: Array  # by step and axis
    tachometer_noise_nms: Array  # by step and wheel


def cross(a: Vector, b: Vector) -> list[float]:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def compose(a: Vector, b: Vector) -> list[float]:
    """The rotation `a` followed, in the axes that it leads to, by `b`. It is a product of quaternions."""
    angle_a, angle_b = math.hypot(*a) or 1e-300, math.hypot(*b) or 1e-300
    sin_a, sin_b = math.sin(angle_a / 2) / angle_a, math.sin(angle_b / 2) / angle_b
    cos_a, cos_b = math.cos(angle_a / 2), math.cos(angle_b / 2)
    u, v, w = sin_a * cos_b, cos_a * sin_b, sin_a * sin_b
    vector = [u * x + v * y + w * z for x, y, z in zip(a, b, cross(a, b), strict=True)]
    scalar = cos_a * cos_b - w * (a[0] * b[0] + a[1] * b[1] + a[2] * b[2])
    sine = math.hypot(*vector) or 1e-300
    scale = math.copysign(2 * math.atan2(sine, abs(scalar)) / sine, scalar)
    return [scale * x for x in vector]


def transition(inertia: Sequence[Vector], modes: Sequence[Any], seconds: float) -> tuple[Array, Array]:
    """A and B of `next = A @ state + B @ torque`. The state is the rigid angle and rate, then each mode's q and q'."""
    size = 6 + 2 * len(modes)
    a, b = np.eye(size), np.zeros((size, 3))
    a[:3, 3:6] = seconds * np.eye(3)
    b[:6] = np.kron([[seconds**2 / 2], [seconds]], np.linalg.inv(inertia))
    for row, (hz, damping, hub, _) in zip(range(6, size, 2), modes, strict=True):
        natural = 2 * math.pi * hz
        decay, ringing = damping * natural, natural * math.sqrt(1 - damping**2)
        cos, sin = math.cos(ringing * seconds), math.sin(ringing * seconds) / ringing
        free = math.exp(-decay * seconds) * np.array(
            [[cos + decay * sin, sin], [-(natural**2) * sin, cos - decay * sin]]
        )
        a[row : row + 2, row : row + 2] = free
        b[row : row + 2] = np.outer([(1 - free[0, 0]) / natural**2, free[0, 1]], hub)
    return a, b


def rotation_of(shapes: Sequence[Vector]) -> Array:
    """The matrix that gives a part's small rotation from the state, given the part's share of each mode."""
    matrix = np.eye(3, 6 + 2 * len(shapes))
    matrix[:, 6::2] = np.reshape(shapes, (-1, 3)).T
    return matrix


class Motion:
    """The true state, which starts at rest. `attitude` is the hub's."""

    def __init__(self, craft: Spacecraft, momenta_nms: Array) -> None:
        self.attitude, self.momenta = [0.0, 0.0, 0.0], np.array(momenta_nms, float)
        self.state = np.zeros(6 + 2 * len(craft.modes))  # its rigid angle is kept at zero
        self._inertia = np.array(craft.inertia)
        self._axes, self._limit, self._capacity, self._drag, self._friction = map(
            np.array, zip(*craft.wheels, strict=True)
        )
        hub = rotation_of([mode.hub for mode in craft.modes])
        telescope = rotation_of([mode.telescope for mode in craft.modes])
        self._bending = telescope - hub
        a, b = transition(craft.inertia, craft.modes, STEP_S)
        half_a, half_b = transition(craft.inertia, craft.modes, STEP_S / 2)
        # The first rows give the hub's turn in a step, and the next the telescope's in half a step.
        self._free = np.vstack([hub @ a - hub, telescope @ half_a - telescope, a[3:]])
        self._forced = np.vstack([hub @ b, telescope @ half_b, b[3:]])

    def telescope(self) -> list[float]:
        return compose(self.attitude, (self._bending @ self.state).tolist())

    def momentum(self) -> Array:
        """The angular momentum of the whole spacecraft."""
        return self._inertia @ self.state[3:6] + self.momenta @ self._axes

    def advance(self, commands_nm: Any, disturbance_nm: Array) -> list[float]:
        """Takes one step, and returns the turn of the telescope in its first half."""
        before = self.momenta
        motor = np.minimum(np.maximum(commands_nm, -self._limit), self._limit)
        loss = before * (self._drag + self._friction / (abs(before) + STICTION_NMS))
        after = np.minimum(np.maximum(before + (motor - loss) * STEP_S, -self._capacity), self._capacity)
        torque = disturbance_nm - (after - before) @ self._axes / STEP_S
        moved = linear = self._free @ self.state + self._forced @ torque
        held = (self.momentum() + disturbance_nm * (STEP_S / 2)).tolist()
        for _ in range(2):  # the turn and the gyroscopic torque depend on each other, but only weakly
            turn = moved[:3].tolist()
            midway = [part + change / 2 for part, change in zip(held, cross(held, turn), strict=True)]
            moved = linear + self._forced @ [impulse / STEP_S for impulse in cross(midway, turn)]
        self.momenta, self.state[3:] = after, moved[6:]
        self.attitude = compose(self.attitude, moved[:3].tolist())
        return moved[3:6].tolist()


def fly(craft: Spacecraft, scenario: Scenario, step: Callable[[dict[str, Any]], Any]) -> tuple[Array, Array]:
    """Returns the pointing error at each half step, with a row for each slew, and the wheels' momenta at each step.

    The vectors of a reading are lists here. A submitted controller gets them as arrays.
    """
    factors = zip(craft.modes, scenario.frequency_factors, strict=True)
    craft = craft._replace(modes=[mode._replace(hz=mode.hz * factor) for mode, factor in factors])
    motion, period = Motion(craft, scenario.momenta_nms), craft.slew_steps + HOLD_STEPS
    path, momenta = [], []
    for slew, target in enumerate(scenario.targets):
        motion.state[7::2] += scenario.kicks_nms[slew] * [math.hypot(*mode.hub) for mode in craft.modes]
        back = [-angle for angle in target]
        for count in range(slew * period, (slew + 1) * period):
            pointing = motion.telescope()
            reading = {
                "time": round(count * STEP_S, 1),
                "attitude": (scenario.tracker_noise_rad[count] + pointing).round(7).tolist(),
                "target": list(target),
                "momentum": (scenario.tachometer_noise_nms[count] + motion.momenta).round(5).tolist(),
            }
            momenta.append(motion.momenta)
            commands = np.where(count < scenario.failure_steps, step(reading), 0.0)
            half_turn = motion.advance(commands, scenario.disturbance_nm[count])
            path.append((back, pointing, half_turn))
    errors = []
    for back, pointing, half_turn in path:
        error = compose(back, pointing)
        errors += [math.hypot(*error), math.hypot(*compose(error, half_turn))]
    return np.reshape(errors, (len(scenario.targets), -1)), np.array(momenta)


def pointing_error_urad(errors_rad: Array) -> float:
    """The RMS error over all the holds, up to a cap."""
    return 1e6 * min(math.sqrt(np.mean(errors_rad[:, -2 * HOLD_STEPS :] ** 2)), WORST_RAD)
