import math
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq, differential_evolution
from scipy.spatial.transform import Rotation

from assaygym.envs.driver import play_expert
from assaygym.tasks.design import flyby_tour
from assaygym.tasks.design._design_rules import Infeasible
from assaygym.tasks.design._flyby import simulator
from assaygym.tasks.design._flyby.search import as_design
from assaygym.tasks.design._flyby.simulator import AU_KM, DAY_S, ELEMENTS
from assaygym.tasks.draws import Draws

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ENV = "design/flyby-tour-v0"
SUN_GM = 1.32712440018e11
norm = np.linalg.norm


@cache
def planted(level, seed=0):
    return flyby_tour.planted(flyby_tour.draw(Draws("test", seed), level))


def integrated(position, velocity, seconds, gm):
    """The final position and velocity, and the least distance on the way, by numerical integration."""

    def rates(_, y):
        return [*y[3:], *(-gm * y[:3] / norm(y[:3]) ** 3)]

    def apsis(_, y):
        return np.dot(y[:3], y[3:])

    path = solve_ivp(rates, (0, seconds), [*position, *velocity], "DOP853", rtol=1e-12, atol=1e-10, events=apsis)
    points = [position, path.y[:3, -1], *(y[:3] for y in path.y_events[0])]
    return path.y[:3, -1], path.y[3:, -1], min(map(norm, points))


def integrated_body(body, day, gm):
    """Starts at periapsis, where the state needs no Kepler's equation."""
    a, e = body["a_au"] * AU_KM, body["e"]
    turn = Rotation.from_euler("ZXZ", [body["node_deg"], body["inclination_deg"], body["periapsis_deg"]], degrees=True)
    period = 2 * math.pi * math.sqrt(a**3 / gm)
    seconds = (day * DAY_S + body["mean_anomaly_deg"] / 360 * period) % period
    speed = math.sqrt(gm / a * (1 + e) / (1 - e))
    return integrated(turn.apply([a * (1 - e), 0, 0]), turn.apply([0, speed, 0]), seconds, gm)[:2]


def integrated_delta_v(design, requirement):
    """The prompt's formulas, on arcs that integration confirms."""
    gm, days = requirement["star_gm_km3_s2"], design["days"]
    bodies = [next(body for body in requirement["bodies"] if body["name"] == name) for name in design["bodies"]]
    states = [integrated_body(body, day, gm) for body, day in zip(bodies, days, strict=True)]
    total, incoming = 0, None
    for leg, body in enumerate(bodies[:-1]):
        (start, velocity), (end, next_velocity) = states[leg : leg + 2]
        leaving = simulator.lambert(start, end, days[leg + 1] - days[leg], gm)[0]
        reached, arriving, nearest = integrated(start, leaving, (days[leg + 1] - days[leg]) * DAY_S, gm)
        assert norm(reached - end) < 10 and nearest >= 0.2 * AU_KM and np.cross(start, leaving)[2] > 0
        w = norm(leaving - velocity)
        if incoming is None:
            total += max(0, w - requirement["launcher_km_s"])
        else:
            u = norm(incoming)
            delta = 2 * math.asin(1 / (1 + body["closest_km"] * u**2 / body["gm_km3_s2"]))
            theta = math.acos(incoming @ (leaving - velocity) / (u * w))
            total += math.sqrt(abs(u * u + w * w - 2 * u * w * math.cos(max(0, theta - delta))))
        incoming = arriving - next_velocity
    return 1000 * total


def test_lambert_gives_example_5_2_of_curtis_orbital_mechanics_for_engineering_students():
    arc = simulator.lambert(np.array([5000.0, 10000, 2100]), np.array([-14600.0, 2500, 7000]), 1 / 24, 398600)
    assert arc[0] == pytest.approx([-5.9925, 1.9254, 3.2456], abs=5e-5)
    assert arc[1] == pytest.approx([-3.3125, -4.1966, -0.38529], abs=5e-5)


@pytest.mark.parametrize(
    ("side", "leaving", "arriving"),
    [(1, [2.058913, 2.915965, 0], [-3.451565, 0.910315, 0]), (-1, [-3.811158, 2.003854, 0], [4.207569, -0.914724, 0])],
)
def test_lambert_gives_both_ways_of_example_7_5_of_vallado_fundamentals_of_astrodynamics(side, leaving, arriving):
    """The long way is mirrored, so that it runs anticlockwise."""
    end = np.array([12214.83899, side * 10249.46731, 0])
    arc = simulator.lambert(np.array([15945.34, 0, 0]), end, 76 / 1440, 398600.4418)
    assert [*arc[0], *arc[1]] == pytest.approx(leaving + arriving, abs=2e-6)


@pytest.mark.parametrize("angle_deg", [2, 70, 178, 182, 290, 358])
@pytest.mark.parametrize("radius_au", [1.0, 1.7])
def test_arcs_at_the_edges_of_the_rules_agree_with_integration(angle_deg, radius_au):
    tilt = Rotation.from_euler("xy", [20, 10], degrees=True)
    start = tilt.apply([AU_KM, 0, 0])
    end = tilt.apply(Rotation.from_euler("z", angle_deg, degrees=True).apply([radius_au * AU_KM, 0, 0]))
    chord, radii = norm(end - start), norm(start) + norm(end)
    euler = (radii + chord) ** 1.5 - np.sign(180 - angle_deg) * (radii - chord) ** 1.5
    parabolic_days = euler / (6 * math.sqrt(SUN_GM)) / DAY_S
    for days in (20, parabolic_days, parabolic_days * 1.00002, 400, 15000):
        leaving, arriving, angle, nearest_au = simulator.lambert(start, end, days, SUN_GM)
        assert angle == pytest.approx(angle_deg) and np.isfinite(leaving).all()
        if nearest_au > 0.02:  # nearer than this, the integration itself is in doubt
            reached, velocity, nearest = integrated(start, leaving, days * DAY_S, SUN_GM)
            assert norm(reached - end) < 1e-6 * AU_KM and norm(velocity - arriving) < 1e-4
            assert nearest_au == pytest.approx(nearest / AU_KM, rel=1e-6)


def test_the_greatest_turn_is_that_of_an_integrated_hyperbola():
    gm, closest, speed = 30000.0, 5000.0, 3.0
    _, far, _ = integrated(np.array([closest, 0, 0]), [0, math.sqrt(speed**2 + 2 * gm / closest), 0], 1e9, gm)
    assert simulator.greatest_turn(speed, gm / closest) == pytest.approx(2 * math.atan2(-far[0], far[1]), rel=1e-6)


def test_delta_v_agrees_with_integration_on_and_off_the_planted_tour():
    witness, requirement = planted(2)
    late = witness | {"days": [day + 4 * (visit % 3) for visit, day in enumerate(witness["days"])]}
    late["days"][0] = witness["days"][0]
    for design in (witness, late):
        for launcher in (requirement["launcher_km_s"], 1.0):
            changed = requirement | {"launcher_km_s": launcher}
            assert simulator.evaluate(design, changed) == pytest.approx(integrated_delta_v(design, changed), abs=0.01)


def one_leg(angle_deg, days):
    """A tour of two bodies on one circular orbit, whose only leg has this transfer angle."""
    travelled = math.degrees(math.sqrt(SUN_GM / AU_KM**3) * days * DAY_S)
    bodies = [
        {"name": name, **dict(zip(ELEMENTS, (1.0, 0, 0, 0, 0, anomaly), strict=True)), "gm_km3_s2": 1, "closest_km": 1}
        for name, anomaly in (("A", 0), ("B", angle_deg - travelled))
    ]
    limits = {"launcher_km_s": 3.0, "last_launch_day": 10, "last_day": 1000}
    return {"bodies": ["A", "B"], "days": [0, days]}, {"star_gm_km3_s2": SUN_GM, "home": "A", "bodies": bodies} | limits


@pytest.mark.parametrize("angle_deg", [0, 1e-9, 1.9, 178.1, 180, 181.9, 358.1, 360])
def test_a_leg_whose_ends_line_up_with_the_star_is_refused(angle_deg):
    with pytest.raises(Infeasible, match="leg 1 sweeps within 2 degrees"):
        simulator.evaluate(*one_leg(angle_deg, 200))


def test_a_leg_is_refused_just_when_it_dips_too_near_the_star():
    def clearance_au(days):
        start, end = AU_KM * np.array([[1.0, 0, 0], [0, -1, 0]])
        return integrated(start, simulator.lambert(start, end, days, SUN_GM)[0], days * DAY_S, SUN_GM)[2] / AU_KM - 0.2

    grazing_days = brentq(clearance_au, 40, 250, xtol=1e-3)
    assert simulator.evaluate(*one_leg(270, grazing_days + 0.01)) > 0
    with pytest.raises(Infeasible, match=r"leg 1 comes within 0\.2 au"):
        simulator.evaluate(*one_leg(270, grazing_days - 0.01))


@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        ("bodies", lambda names: names[::-1], "must start at"),
        ("bodies", lambda names: [*names[:-1], names[1]], "exactly once"),
        ("bodies", lambda names: names[:-1], "list of 4 to 4"),
        ("bodies", lambda names: names * 10_000, "list of 4 to 4"),
        ("bodies", lambda names: [*names[:-1], ["P1"]], "each body must be one of"),
        ("days", lambda days: [121, *days[1:]], "day of launch"),
        ("days", lambda days: [*days[:-1], days[-2] + 19.99], "20 days or more"),
        ("days", lambda days: [days[0], *days[:0:-1]], "20 days or more"),
        ("days", lambda days: None, "list of 4 to 4"),
        *[
            ("days", lambda days, bad=bad: [*days[:-1], bad], "each day must be a number")
            for bad in (-1, 5000, math.nan, math.inf, 10**400, "700", True, None, [700])
        ],
    ],
)
def test_each_rule_is_refused_with_its_message(key, change, message):
    witness, requirement = planted(1)
    with pytest.raises(Infeasible, match=message):
        simulator.evaluate(witness | {key: change(witness[key])}, requirement)


def test_the_catalogue_does_not_tell_the_planted_order_or_days():
    """Neighbours in the tour differ about as much as any two bodies, and a visit falls anywhere on an orbit."""
    likeness, phases = [], []
    for seed in range(4):
        witness, requirement = planted(10, seed)
        elements, grip = simulator.catalogue(requirement)
        assert np.all(np.diff(elements[:, 0]) >= 0)
        order, days = simulator.read_tour(witness, requirement)
        features = np.column_stack([elements[:, :3], np.cos(np.radians(elements[:, 3:])), grip])[order]
        likeness.append([np.corrcoef(column[:-1], column[1:])[0, 1] for column in features.T])
        motion = np.sqrt(requirement["star_gm_km3_s2"] / (elements[order, 0] * AU_KM) ** 3)
        phases.extend(np.radians(elements[order, 5]) + motion * days * DAY_S)
    assert np.abs(np.mean(likeness, axis=0)).max() < 0.3
    assert max(abs(np.exp(1j * harmonic * np.array(phases)).mean()) for harmonic in (1, 2)) < 0.2


def expert_verdict(level, seed, **options):
    with gym.make(ENV, level=level, **options) as env:
        env.reset(seed=seed)
        play_expert(env.unwrapped)
        return env.unwrapped.episode.verdict


@pytest.mark.parametrize("persistent", [False, True])
def test_the_expert_reaches_par_at_level_1(persistent):
    assert expert_verdict(1, int(persistent), persistent=persistent).success


def test_the_picture_shows_the_system_and_then_the_tour():
    with gym.make(ENV, render_mode="rgb_array") as env:
        env.reset(seed=0)
        before = env.render()
        assert env.step(env.unwrapped.solution()[-1])[4]["success"]
        assert before.std() > 0 and not np.array_equal(before, env.render())


@pytest.mark.slow
@pytest.mark.parametrize("level", [1, 2])
def test_what_a_general_optimiser_wins_is_confirmed_by_integration(level):
    _, requirement = planted(level)
    names = [body["name"] for body in requirement["bodies"]]
    home, targets = names.index(requirement["home"]), len(names) - 1

    def decoded(genes):
        """The launch day, a day for each other body, and so their order."""
        days = np.insert(genes[1:], home, genes[0])
        return as_design(np.argsort(days), np.sort(days), requirement)

    def cost(genes):
        try:
            return simulator.evaluate(decoded(genes), requirement)
        except Infeasible:
            return 1e7

    bounds = [(0, requirement["last_launch_day"])] + [(0, requirement["last_day"])] * targets
    winner = differential_evolution(cost, bounds, maxiter=200, tol=0, seed=0, polish=False)
    assert winner.fun == pytest.approx(integrated_delta_v(decoded(winner.x), requirement), abs=0.01)
