import math
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from assaygym.envs.driver import play_expert
from assaygym.envs.replies import fenced, tagged_call
from assaygym.tasks.control import attitude
from assaygym.tasks.control._attitude import controllers, simulator
from assaygym.tasks.control._attitude.simulator import STEP_S, Mode, Motion, Spacecraft, Wheel
from assaygym.tasks.draws import Draws

ID = "control/attitude-v0"
CASE, SIZES = attitude.draw(Draws("test"), 6), attitude.difficulty(6)
CRAFT = CASE.craft
WHEELS = len(CRAFT.wheels)
CALM = np.zeros(3)
IDEAL_WHEELS = [Wheel(axis, 0.5, 2.0, 0, 0) for axis in np.eye(3)]


def shaken(steps):
    """Commands that pass the torque limits, and swing the spacecraft through several degrees."""
    rng = np.random.default_rng(0)
    return rng.uniform(-0.5, 0.5, (steps, WHEELS)) + np.repeat(rng.uniform(-0.3, 0.3, (steps // 25, WHEELS)), 25, 0)


def constant(torque):
    return f"class Controller:\n    def step(self, reading):\n        return {torque} + 0 * reading['momentum']\n"


def test_rotations_compose_as_scipys_do():
    for a, b in [*np.random.default_rng(0).uniform(-2, 2, (20, 2, 3)), (CALM, CALM)]:
        expected = (Rotation.from_rotvec(a) * Rotation.from_rotvec(b)).as_rotvec()
        assert simulator.compose(a, b) == pytest.approx(expected, abs=1e-12)


def test_a_steady_torque_gives_the_textbook_parabola_and_step_response():
    mode = Mode(0.4, 0.01, (0.03, 0, 0), (-0.02, 0, 0))
    motion = Motion(Spacecraft(np.diag([300, 320, 340]), IDEAL_WHEELS, [mode], 80), CALM)
    for _ in range(50):
        motion.advance([-0.1, 0, 0], CALM)
    natural, root = 2 * math.pi * 0.4, math.sqrt(1 - 0.01**2)
    ringing = math.exp(-0.01 * natural * 10) * math.sin(natural * root * 10 + math.acos(0.01)) / root
    expected = 0.1 * 10**2 / (2 * 300) - 0.02 * 0.03 * 0.1 / natural**2 * (1 - ringing)
    assert motion.telescope() == pytest.approx([expected, 0, 0], abs=1e-12)


def test_angular_momentum_is_conserved_in_space():
    motion = Motion(CRAFT, np.linspace(-1, 1.5, WHEELS))
    start = motion.momentum()
    for commands in shaken(300):
        motion.advance(commands, CALM)
    assert np.linalg.norm(motion.momentum() - start) > 1e-2
    assert Rotation.from_rotvec(motion.attitude).apply(motion.momentum()) == pytest.approx(start, abs=1e-6)


def test_energy_is_conserved_without_damping_or_friction():
    modes = [mode._replace(damping=0) for mode in CRAFT.modes]
    motion = Motion(CRAFT._replace(wheels=IDEAL_WHEELS, modes=modes), [1, -0.5, 0.7])
    motion.state[3:6], motion.state[7::2] = [0.004, 0.002, -0.003], 0.02

    def energy():
        rate, deflections, speeds = motion.state[3:6], motion.state[6::2], motion.state[7::2]
        springs = deflections * [2 * math.pi * mode.hz for mode in modes]
        return (rate @ CRAFT.inertia @ rate + springs @ springs + speeds @ speeds) / 2

    start = energy()
    for _ in range(400):
        motion.advance(CALM, CALM)
    assert energy() == pytest.approx(start, rel=1e-5)


def test_the_motion_agrees_with_a_general_integrator_of_the_prompts_equations():
    hz, damping, hub, telescope = map(np.array, zip(*CRAFT.modes, strict=True))
    axes, natural = np.array([wheel.axis for wheel in CRAFT.wheels]), 2 * np.pi * hz
    outside, cuts = np.array([2e-3, -1e-3, 1e-3]), np.cumsum([9, 3, WHEELS, len(hz)])

    def slopes(time, state, spin_up):
        frame, rigid, momenta, q, speed = np.split(state, cuts)
        rate = rigid + speed @ hub
        torque = outside - spin_up @ axes - np.cross(rate, CRAFT.inertia @ rigid + momenta @ axes)
        turning = np.cross(frame.reshape(3, 3), rate).ravel()
        bending = hub @ torque - 2 * damping * natural * speed - natural**2 * q
        return np.concatenate([turning, np.linalg.solve(CRAFT.inertia, torque), spin_up, speed, bending])

    def pointing(state):
        frame, _, _, q, _ = np.split(state, cuts)
        return (Rotation.from_matrix(frame.reshape(3, 3)) * Rotation.from_rotvec(q @ (telescope - hub))).as_rotvec()

    motion = Motion(CRAFT, np.linspace(-0.6, 0.6, WHEELS))
    state = np.concatenate([np.eye(3).ravel(), CALM, motion.momenta, 0 * hz, 0 * hz])
    for commands in shaken(75):
        before, start = motion.momenta, motion.telescope()
        midway = simulator.compose(start, motion.advance(commands, outside))
        spin_up = (motion.momenta - before) / STEP_S
        path = solve_ivp(
            slopes, (0, STEP_S), state, "DOP853", [STEP_S / 2, STEP_S], args=(spin_up,), atol=1e-12, rtol=1e-9
        )
        state = path.y[:, 1]
        assert midway == pytest.approx(pointing(path.y[:, 0]), abs=1e-6)
        assert motion.telescope() == pytest.approx(pointing(state), abs=1e-6)
    assert np.linalg.norm(motion.attitude) > 0.02


def test_a_wheel_saturates_in_torque_and_in_momentum_and_coasts_down():
    motion = Motion(CRAFT._replace(wheels=IDEAL_WHEELS), [0, 1.95, -1.95])
    motion.advance([1e300, 0.5, -0.5], CALM)
    assert motion.momenta == pytest.approx([0.5 * STEP_S, 2, -2])
    motion = Motion(CRAFT._replace(wheels=[Wheel((1, 0, 0), 0.5, 2, 0.002, 0.004)]), [1.5])
    for _ in range(100):
        motion.advance([0], CALM)
    coulomb = 0.004 / 0.002  # with viscous and Coulomb friction, the momentum plus this decays exponentially
    assert motion.momenta[0] == pytest.approx((1.5 + coulomb) * math.exp(-0.002 * 20) - coulomb, abs=2e-3)


def test_a_failed_wheel_ignores_its_commands_from_that_step_on():
    scenario = attitude.draw_scenario(CASE, SIZES, "trial", 1)
    scenario = scenario._replace(failure_steps=np.array([5] + [np.inf] * (WHEELS - 1)))
    _, momenta = simulator.fly(CRAFT, scenario, lambda reading: [0.1] * WHEELS)
    torques = np.diff(momenta[:10], axis=0) / STEP_S
    assert (torques > 0.09).tolist() == [[step < 5] + [True] * (WHEELS - 1) for step in range(9)]


def test_no_trial_is_a_judged_scenario():
    names = [(name, number) for name in ("judged", "trial") for number in range(7)]
    assert len({str(attitude.draw_scenario(CASE, SIZES, *name).targets) for name in names}) == len(names)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("torque", ["0", "1.7e308", "1e9 * (-1) ** round(reading['time'] * 5)"])
def test_idle_and_violent_controllers_score_zero(torque):
    env = gym.make(ID, level=4)
    env.reset(seed=0)
    _, reward, *_, info = env.step(fenced(constant(torque)))
    assert (info["outcome"], reward, info["checks"]["measure"]) == ("wrong_answer", 0, pytest.approx(1e4))


def test_a_trial_leaves_a_log_of_sensors_and_commands_and_a_bad_call_is_free():
    env = gym.make(ID, level=4)
    env.reset(seed=0)
    assert "'code' is a required property" in env.step(tagged_call("trial", {}))[0]
    assert env.step(tagged_call("trial", {"code": constant(0.01)}))[0].startswith("Trial 1 of 4 ran to its end")
    program = "import simulator\nprint(open('trial_1.csv').readline())"
    header = env.step(tagged_call("python", {"code": program}))[0].splitlines()[0].split(",")
    assert {name.partition("_")[0] for name in header} == {"time", "attitude", "target", "momentum", "torque"}


def test_the_adaptive_controller_learns_a_scenarios_frequencies_and_points_better_for_it():
    sizes = replace(SIZES, scatter=attitude.difficulty(10).scatter)
    scenario, model = attitude.draw_scenario(CASE, sizes, "trial", 1), attitude.true_model(CASE, sizes)

    def flown(kind):
        namespace = {}
        exec(controllers.program(kind, model, controllers.LEARNING), namespace)
        controller = namespace["Controller"]()
        run = attitude.fly(
            CRAFT, scenario, lambda reading: controller.step({k: np.array(v)[()] for k, v in reading.items()})
        )
        return run.error, controller.estimator

    error, estimator = flown(controllers.Adaptive)
    assert abs(scenario.frequency_factors - 1).max() > 0.02
    assert 1 + estimator.state[estimator.shifts] == pytest.approx(scenario.frequency_factors, abs=0.004)
    assert error < 0.7 * flown(controllers.Regulator)[0]


@pytest.mark.parametrize("level", [4, 5])
def test_the_witness_earns_in_the_sandbox_what_set_par_and_fails_on_another_spacecraft(level):
    env = gym.make(ID, level=level).unwrapped
    env.reset(seed=0)
    (witness,) = env.solution()
    reached = attitude.PAR_MARGIN * env.step(witness)[4]["checks"]["measure"]
    assert reached <= env.task.public.marks.par < 1.1 * reached
    env.reset(seed=1)
    assert env.step(witness)[1] == 0


@pytest.mark.parametrize(("seed", "persistent"), [(0, True), (1, False)])
def test_the_expert_reaches_par_at_level_1_and_the_picture_shows_it(seed, persistent):
    env = gym.make(ID, persistent=persistent, render_mode="rgb_array").unwrapped
    env.reset(seed=seed)
    before = env.render()
    assert play_expert(env).success
    assert env.render().shape == before.shape and (env.render() != before).any()
