"""One bracket is written out here, with programs for it that share nothing with the family's own."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from assaygym.graders.runner import Runner
from assaygym.tasks import figures
from assaygym.tasks.cad import from_drawing
from assaygym.tasks.cad._drawing import plotting
from assaygym.tasks.cad._drawing.checking import illegible, undimensioned
from assaygym.tasks.cad._drawing.features import Holes, InclinedHole, Part, Recess, Slope
from assaygym.tasks.cad._drawing.placing import with_stations
from assaygym.tasks.cad._drawing.sheets import HEIGHT_PX, WIDTH_PX, Label, lay_out
from assaygym.tasks.cad._drawing.views import View, fault_in, merged

pytest.importorskip("cadquery", exc_type=ImportError)

BRACKET = Part(
    (100, 60, 40),
    (
        Slope(1, (100, 0, 40), (80, 0, 40), None, 45),
        Recess(2, 1, 1, (10, 15, 32), (40, 45, 40)),
        Holes(2, 1, (25, 30, 32), 6, depth=12),
        Holes(2, 1, (60, 12, 40), 5, seat_diameter=9, seat_depth=4, count=3, row_axis=1, pitch=18),
    ),
)
BY_WORKPLANES = """\
import cadquery as cq

def build():
    part = cq.Workplane("XY").box(100, 60, 40, centered=False).edges("|Y").edges(">(1, 0, 1)").chamfer(20)
    top = lambda z: cq.Workplane("XY", origin=(0, 0, z))
    part = part.cut(top(32).center(25, 30).rect(30, 30).extrude(9))
    part = part.cut(top(32).center(25, 30).circle(3).extrude(-12))
    row = [(60, 12), (60, 30), (60, 48)]
    part = part.cut(top(0).pushPoints(row).circle(2.5).extrude(40))
    return part.cut(top(36).pushPoints(row).circle(4.5).extrude(4))
"""


@pytest.fixture(scope="module")
def bracket():
    return from_drawing.build(BRACKET, 6, {})


@pytest.fixture(scope="module")
def views():
    return from_drawing.project(BRACKET)[1]


def grade(task, program):
    return task.private.grade(program, Runner())


def test_a_program_that_builds_the_part_another_way_passes(bracket):
    assert grade(bracket, BY_WORKPLANES).success


def test_faces_may_be_divided(bracket):
    halves = "whole = build()\nbuild = lambda: whole.val().split(cq.Face.makePlane(500, 500, (25, 30, 20))).Solids()"
    joined = "\npieces = build()\nbuild = lambda: pieces[0].fuse(*pieces[1:])"
    assert grade(bracket, BY_WORKPLANES + halves + joined).success


@pytest.mark.parametrize(
    ("right", "wrong", "features"),
    [
        ("extrude(-12)", "extrude(-11.99)", 3),
        ("chamfer(20)", "chamfer(19)", 3),
        (", (60, 48)]", "]", 3),
        ("    top =", "    return cq.Workplane().box(100, 60, 40, centered=False)\n    top =", 0),
    ],
)
def test_a_wrong_solid_is_scored_by_its_features(bracket, right, wrong, features):
    verdict = grade(bracket, BY_WORKPLANES.replace(right, wrong))
    assert verdict.outcome == "wrong_answer"
    assert verdict.score == pytest.approx(0.9 * features / 4, abs=0.01)


def test_surplus_holes_lower_the_score(bracket):
    riddled = "    part = part.cut(top(0).center(50, 5).rarray(5, 1, 18, 1).circle(2).extrude(40))\n    row ="
    verdict = grade(bracket, BY_WORKPLANES.replace("    row =", riddled))
    assert verdict.checks["features"] == 1
    assert verdict.score < 0.7


@pytest.mark.parametrize(
    "program",
    [
        "pass",
        "def build():\n    return 7",
        "def build():\n    raise SystemExit",
        "import cadquery as cq\ndef build():\n    return cq.Workplane()",
        BY_WORKPLANES + "part = build().val()\nbuild = lambda: cq.Compound.makeCompound([part, part.copy()])",
        BY_WORKPLANES + "part = build().val()\nbuild = lambda: part.Shells()[0]",
    ],
)
def test_what_is_not_one_solid_earns_nothing(bracket, program):
    assert grade(bracket, program).score == 0


def test_the_front_sheet_prints_the_sizes_that_a_draughtsman_would(views):
    front, top, _ = lay_out(BRACKET, views, "chain")
    assert {label.text for label in front.labels[1:]} == {"100", "40", "20", "8", "45° TO HORIZONTAL"}
    assert {"Ø6 DEEP 12", "3X Ø5 THRU\nCBORE Ø9 DEEP 4\nPITCH 18"} < {label.text for label in top.labels}


def test_the_checker_misses_no_dimension_or_callout_that_is_rubbed_out(views):
    sheets = lay_out(BRACKET, views, "chain")
    assert undimensioned(BRACKET, sheets, on_grid=False) == []
    sheets[0].dimensions = [each for each in sheets[0].dimensions if each.text != "8"]
    sheets[1].labels = [each for each in sheets[1].labels if each.text != "Ø6 DEEP 12"]
    assert {"low 32", "diameter 6"} <= set(undimensioned(BRACKET, sheets, on_grid=False))
    assert "diameter 6" in undimensioned(BRACKET, [], on_grid=True)


def test_the_checker_finds_labels_on_lines_on_labels_and_off_the_sheet(views):
    sheet = lay_out(BRACKET, views, "chain")[0]
    assert illegible(sheet) == []
    places = {"line": sheet.lines[0][1][0], "label": sheet.labels[0].centre, "edge": np.array([3, 500])}
    for text, place in places.items():
        assert text in illegible(replace(sheet, labels=[Label(text, place), *sheet.labels]))


@pytest.mark.parametrize(("x", "is_clear"), [(30.1, False), (28, True)])
def test_no_extension_line_just_misses_the_dot_of_another_feature(x, is_clear):
    notch, hole = Recess(1, -1, 2, (30, 0, 0), (45, 10, 12)), Holes(2, 1, (x, 25, 40), 4, depth=10)
    stations = notch.stations(BRACKET.size) + hole.stations(BRACKET.size)
    assert (with_stations({}, stations, BRACKET.size) is not None) == is_clear


def test_rays_find_a_spurious_a_missing_and_a_wrongly_dashed_line(views):
    front, body = views[1], BRACKET.body()
    spurious = np.linspace((25, 20), (25, 32), 61)  # a seam of the blind hole
    floorless = [line for line in front.hidden if not np.allclose(line[:, 1], 20)]
    assert fault_in(front, body, 1, BRACKET.size) is None
    assert "spurious" in fault_in(View(front.visible, [*front.hidden, spurious]), body, 1, BRACKET.size)
    assert "missing" in fault_in(View(front.visible, floorless), body, 1, BRACKET.size)
    assert "wrong kind" in fault_in(View(front.visible + front.hidden, []), body, 1, BRACKET.size)


def test_overlapping_dashes_are_drawn_once_and_give_way_to_visible_lines():
    visible, *hidden = (np.array([(start, 0.0), (end, 0.0)]) for start, end in ((0, 10), (5, 30), (25, 12)))
    (line,) = merged([visible], hidden).hidden
    assert sorted(line[[0, -1], 0]) == pytest.approx([10, 30], abs=0.25)


def test_an_inclined_hole_starts_on_its_face_and_runs_square_to_it():
    slope = Slope(1, (100, 0, 40), (60, 0, 40), (100, 0, 10))  # a 3-4-5 triangle
    assert InclinedHole(1, slope, (80, 30, 40), 6, 10).mouth == pytest.approx((80, 30, 25))
    assert slope.inward == pytest.approx((-0.6, 0, -0.8))


def test_printed_text_stays_inside_the_box_that_was_checked(case_of):
    part = case_of("from_drawing", 10, 0)[1]
    for sheet in lay_out(part, from_drawing.project(part)[1], "chain"):
        text = replace(sheet, lines=[], arrows=[], dots=[])
        image = figures.picture(lambda figure, text=text: plotting.ink(text, figure), WIDTH_PX, HEIGHT_PX)[::-1]
        assert image.min() == 0
        for (left, bottom), (right, top) in (label.box.round().astype(int) for label in sheet.labels):
            image[bottom - 1 : top + 1, left - 1 : right + 1] = 255
        assert image.min() > 200


def test_the_prompt_is_the_same_for_every_part_and_the_solution_passes():
    env = gym.make("assaygym:cad/from-drawing-v0")
    (first, info), (second, other) = env.reset(seed=0), env.reset(seed=1)
    assert first == second
    assert info["attachments"] != other["attachments"]
    assert len(env.unwrapped.mistakes()) >= 4
    assert env.step(env.unwrapped.solution()[-1])[1] == 1


@pytest.mark.slow
@pytest.mark.parametrize("level", range(1, 11))
def test_solutions_pass_and_mistakes_fail(level):
    env = gym.make("assaygym:cad/from-drawing-v0", level=level)
    for seed in range(5):
        env.reset(seed=seed)
        task = env.unwrapped.task
        assert grade(task, task.private.solution().program).success
        assert not any(grade(task, wrong.program).success for wrong in task.private.mistakes().values())
