import json
import math
import os
import subprocess
import sys
from functools import cache, lru_cache

import gymnasium as gym
import numpy as np
import pytest
from scipy.optimize import minimize

from assaygym.envs.driver import play_expert
from assaygym.tasks.design._design_rules import Infeasible
from assaygym.tasks.design._lens import simulator
from assaygym.tasks.design._lens.glass import Glass
from assaygym.tasks.design._lens.search import gram, inverses
from assaygym.tasks.design.lens import Difficulty, draw, outline
from assaygym.tasks.draws import Draws

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# The Cooke triplet of W. J. Smith, Modern Optical Engineering, 4th edition, chapter 6: radius, thickness and medium.
TRIPLET = [
    (37.4, 5.9, "crown"),
    (-341.48, 12.93, "air"),
    (-42.65, 2.5, "flint"),
    (36.4, 11.85, "air"),
    (204.52, 5.9, "crown"),
    (-37.05, 73.2, "air"),
]
REQUIREMENT = {
    "focal_length_mm": 101,
    "pupil_diameter_mm": 20,
    "pupil_position_mm": 25,
    "object_distance_mm": None,
    "field_tangent": 0.2,
    "image_height_mm": 20.2,
    "band_nm": [480, 660],
    "cover_glass": "crown",
    "cover_thickness_mm": 6,
    "max_elements": 4,
    "max_length_mm": 130,
    "max_diameter_mm": 40,
    "min_back_clearance_mm": 10,
    "glasses": {"crown": [1.5969, 0.00547, 0], "flint": [1.62143, 0.0083, 0.000265]},
}


def design(rows):
    return {"surfaces": [{"curvature_per_mm": 1 / r, "thickness_mm": t, "medium": medium} for r, t, medium in rows]}


def triplet(place=0, **changes):
    lens = design(TRIPLET)
    lens["surfaces"][place] |= changes
    return lens


def started(level, seed):
    env = gym.make("design/lens-v0", level=level, render_mode="rgb_array").unwrapped
    env.reset(seed=seed)
    return env


@cache
def planted(level, seed):
    with started(level, seed) as env:
        task = env.task
    return task.private.reference, json.loads(task.public.files.contents["requirement.json"]), task.public.marks


@pytest.mark.parametrize(
    ("distance_mm", "gap_mm", "height_mm", "spot_um"), [(None, 73.2, 20.2, 17.690678), (2000, 78.5, 21.3, 22.082939)]
)
def test_spot_agrees_with_rayoptics(distance_mm, gap_mm, height_mm, spot_um):
    """The values are from `trace_raw` of rayoptics 0.9.8, with 1,800 rays over the whole pupil."""
    requirement = REQUIREMENT | {"object_distance_mm": distance_mm, "image_height_mm": height_mm}
    assert simulator.evaluate(triplet(5, thickness_mm=gap_mm), requirement) == pytest.approx(spot_um, rel=1e-5)


def test_the_published_triplet_has_its_focal_length_and_back_focus():
    glasses = {"crown": [1.61272, 0, 0], "flint": [1.64769, 0, 0]}
    paraxial = {"pupil_diameter_mm": 0.1, "field_tangent": 1e-5, "image_height_mm": 101.181e-5, "cover_thickness_mm": 0}
    requirement = REQUIREMENT | paraxial | {"glasses": glasses, "focal_length_mm": 101.181}
    found = simulator.fine_survey(*simulator.read(triplet(5, thickness_mm=77.405), requirement), requirement)
    assert abs(found.focal_error[0]) < 1e-5
    assert np.abs(found.height_errors).max() < 2e-5
    assert np.linalg.norm(found.errors_mm) < 0.001 * 0.05 / 101.181  # less than a micrometre out of focus gives


def test_a_glass_has_its_index_and_abbe_number():
    """Schott's N-BK7 has the indices 1.52668, 1.52238, 1.51680 and 1.51432 at the g, F, d and C lines."""
    glass = Glass(1.5168, 64.17, -0.0009)
    catalogue = {"glasses": {glass.name: glass.cauchy}, "cover_glass": "G517642"}
    indices = simulator.refractive_indices([], catalogue, np.array([0.4358, 0.4861, 0.5876, 0.6563]))
    assert indices[0] == pytest.approx([1.52668, 1.52238, 1.5168, 1.51432], abs=5e-5)


@pytest.mark.parametrize(
    ("lens", "changes", "message"),
    [
        (triplet(), {"focal_length_mm": 103}, "power .* is off"),
        (triplet(), {"image_height_mm": 20.8}, "image height is off"),
        (triplet(), {"image_height_mm": -20.2}, "image height is off"),
        (triplet(), {"max_length_mm": 118}, "too long"),
        (triplet(), {"max_diameter_mm": 27}, "too wide"),
        (triplet(), {"min_back_clearance_mm": 74}, "behind surface 6 thins to 73.2"),
        (triplet(0, thickness_mm=3), {}, "behind surface 1 thins"),
        (triplet(2, thickness_mm=1.4), {}, "behind surface 3 thins to 1.4"),
        (triplet(1, thickness_mm=1), {}, "behind surface 2 thins"),
        (triplet(0, curvature_per_mm=0.1), {}, "at surface 1, a ray is lost"),
        (triplet(1, curvature_per_mm=-0.05), {}, "at surface 2, a ray is lost"),
        (triplet(1, medium="crown"), {}, "surface 2 has the same medium"),
        (triplet(0, medium="air"), {}, "surface 1 has the same medium"),
        (triplet(5, medium="flint"), {}, "must be air"),
        (triplet(1, medium="diamond"), {}, "must be one of air, crown, flint"),
        (triplet(), {"max_elements": 2}, "2 to 4 items"),
        (design([(50, 3, "crown"), (50, 3, "flint"), (50, 3, "crown"), (50, 3, "air")]), {"max_elements": 2}, "than 2"),
    ],
)
def test_a_broken_rule_is_named(lens, changes, message):
    with pytest.raises(Infeasible, match=message):
        simulator.evaluate(lens, REQUIREMENT | changes)


@pytest.mark.parametrize("value", [math.nan, math.inf, -1e308, 10**400, True, None, "1", [], {}])
def test_a_hostile_value_is_refused_anywhere(value):
    fields = [triplet(2, **{key: value}) for key in ("curvature_per_mm", "thickness_mm", "medium", "conic")]
    for lens in [value, {"surfaces": value}, {"surfaces": [value] * 4}, *fields]:
        with pytest.raises(Infeasible):
            simulator.evaluate(lens, REQUIREMENT)


def test_wild_lenses_are_refused_without_a_warning():
    rng = np.random.default_rng(0)
    for scale in np.geomspace(1, 300, 20):
        rows = [(scale * rng.choice([-1, 1]), rng.choice([0, 5, 130]), medium) for medium in ["crown", "air"] * 16]
        with pytest.raises(Infeasible):
            simulator.evaluate(design(rows), REQUIREMENT | {"max_elements": 16})


def test_the_normal_equations_do_not_depend_on_the_order_of_summation():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(12, 500)) * np.geomspace(1e-3, 1e3, 12)[:, None]
    assert np.array_equal(gram(rows), gram(rows[:, rng.permutation(500)]))
    assert np.diag(gram(rows)) == pytest.approx(np.square(rows).sum(1), rel=1e-6)
    assert inverses(gram(rows)[None])[0] == pytest.approx(np.linalg.inv(gram(rows)), rel=1e-6)


def test_the_witness_reaches_par_when_copied_to_six_figures():
    witness, requirement, marks = planted(4, 0)
    copied = json.loads(json.dumps(witness), parse_float=lambda text: float(f"{float(text):.6g}"))
    assert simulator.evaluate(copied, requirement) <= marks.par


def test_a_lens_ten_times_better_than_par_can_still_earn_more():
    for level in (1, 4):
        marks = planted(level, 0)[2]
        assert marks.score(marks.par / 10) < 0.8


def test_the_top_level_has_many_elements_and_a_narrow_band():
    for seed in range(20):
        requirement = outline(draw(Draws(seed), 10), Difficulty.of(10).elements)
        shortest_nm, longest_nm = requirement["band_nm"]
        assert 25 < longest_nm - shortest_nm < 40
        assert 3 * 2 * requirement["max_elements"] in range(150, 201)  # the values in an answer


def test_another_seeds_lens_is_useless_even_rescaled_and_with_its_own_glasses():
    (lens, own, _), (_, other, _) = planted(4, 0), planted(4, 1)
    scale = other["focal_length_mm"] / own["focal_length_mm"]
    rows = [(scale / s["curvature_per_mm"], scale * s["thickness_mm"], s["medium"]) for s in lens["surfaces"]]
    lenient = other | {"glasses": other["glasses"] | own["glasses"], "max_length_mm": 1000}
    found = simulator.fine_survey(*simulator.read(design(rows), lenient), lenient)
    assert 1000 * np.linalg.norm(found.errors_mm) > planted(4, 1)[2].baseline


@pytest.mark.parametrize("seed", [1, 2])
def test_the_expert_reaches_par_and_its_lens_is_drawn(seed):
    with started(1, seed) as env:
        before = env.render()
        assert play_expert(env).success
        assert not np.array_equal(env.render(), before)


@pytest.mark.slow
def test_the_witness_is_the_same_to_the_bit_on_an_old_processor():
    from numpy._core._multiarray_umath import __cpu_dispatch__

    program = (
        "import assaygym, gymnasium, json; env = gymnasium.make('design/lens-v0', level=10).unwrapped; "
        "env.reset(seed=0); print(json.dumps([env.task.private.reference, repr(env.task.public.marks)]))"
    )
    old = os.environ | {"NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__), "OPENBLAS_CORETYPE": "Nehalem"}
    witness, _, marks = planted(10, 0)
    assert json.loads(subprocess.check_output([sys.executable, "-c", program], env=old)) == [witness, repr(marks)]


def retraced(lens, requirement, field, wavelength_um, pupil):
    """Where rays land, their greatest height and their shortest path between surfaces, by Snell's law in vectors."""
    catalogue = {"air": [1, 0, 0]} | requirement["glasses"]
    point = np.stack([pupil.real, pupil.imag, 0 * pupil.real], axis=1) * requirement["pupil_diameter_mm"] / 2
    ray = np.array([0, field * requirement["field_tangent"], 1]) + point / (requirement["object_distance_mm"] or np.inf)
    ray /= np.linalg.norm(ray, axis=1, keepdims=True)
    point[:, 2] = requirement["pupil_position_mm"]
    vertex, index, paths, heights = 0, 1, [], []
    for surface in lens["surfaces"]:
        radius = 1 / surface["curvature_per_mm"]
        offset = point - [0, 0, vertex + radius]
        along = np.sum(offset * ray, axis=1)
        paths.append(-along - np.sign(radius) * np.sqrt(along**2 - np.sum(offset**2, axis=1) + radius**2))
        point = point + paths[-1][:, None] * ray
        heights.append(np.hypot(point[:, 0], point[:, 1]))
        normal = ([0, 0, vertex + radius] - point) / radius
        after = np.polyval(catalogue[surface["medium"]][::-1], wavelength_um**-2)
        across = (ray - np.sum(ray * normal, axis=1, keepdims=True) * normal) * index / after
        ray = across + np.sqrt(1 - np.sum(across**2, axis=1, keepdims=True)) * normal
        vertex, index = vertex + surface["thickness_mm"], after
    point = point + (vertex - point[:, 2:]) / ray[:, 2:] * ray
    sines = ray[:, :2] / np.polyval(catalogue[requirement["cover_glass"]][::-1], wavelength_um**-2)
    shift = requirement["cover_thickness_mm"] * sines / np.sqrt(1 - np.sum(sines**2, axis=1, keepdims=True))
    return point[:, :2] + shift, np.max(heights), np.min(paths[1:])


@pytest.mark.slow
@pytest.mark.parametrize("level", [4, 8])
def test_an_optimiser_finds_nothing_between_the_samples(level):
    witness, requirement, _ = planted(level, 0)
    curvatures, thicknesses, media = simulator.read(witness, requirement)
    feasible = {}

    @lru_cache(100)
    def judged(*values):
        c, t = np.reshape(values, (2, 1, -1)) * [[[1e-4]], [[1]]]
        found = simulator.fine_survey(c, t, media, requirement)
        least = simulator.least_thicknesses(media, requirement)
        slacks = [
            100 * (simulator.FOCAL_TOLERANCE - np.abs(found.focal_error)),
            100 * (simulator.HEIGHT_TOLERANCE - np.abs(found.height_errors)),
            found.cosines - simulator.LEAST_COSINE,
            t - least,
            found.edges_mm - least,
            requirement["max_length_mm"] - requirement["cover_thickness_mm"] - t.sum(1),
            requirement["max_diameter_mm"] - 2 * found.radii_mm,
        ]
        spot, slack = 1000 * np.linalg.norm(found.errors_mm), np.concatenate([each.ravel() for each in slacks])
        if slack.min() > 1e-6:
            feasible[spot] = design(zip(1 / c[0], t[0], media, strict=True))
        return np.log(spot), slack - 0.002

    rules = {"type": "ineq", "fun": lambda x: judged(*x)[1]}
    start = np.concatenate([curvatures[0] * 1e4, thicknesses[0]])
    minimize(lambda x: judged(*x)[0], start, method="SLSQP", constraints=rules, options={"maxiter": 400 // level})
    winner = feasible[min(feasible)]
    graded = simulator.evaluate(winner, requirement)
    assert graded < 0.99 * simulator.evaluate(witness, requirement)

    middles = (np.arange(40) + 0.5) / 40
    turns = np.exp(2j * np.pi * np.arange(32) / 32)
    pupil = np.outer(np.sqrt((np.arange(100) + 0.5) / 100), turns).ravel()
    wavelengths = np.interp(middles, [0, 1], requirement["band_nm"]) / 1000
    spots = (np.vstack([retraced(winner, requirement, f, w, pupil)[0] for w in wavelengths]) for f in middles)
    assert 1000 * np.sqrt(np.mean([spot.var(axis=0).sum() for spot in spots])) == pytest.approx(graded, rel=0.01)
    rim = np.exp(2j * np.pi * np.arange(720) / 720)
    for field in np.linspace(0, 1, 101):
        for nm in np.linspace(*requirement["band_nm"], 5):
            _, height, path = retraced(winner, requirement, field, nm / 1000, rim)
            assert 2 * height < requirement["max_diameter_mm"] + 0.01
            assert path > 0.5 * simulator.LEAST_AIR_MM
