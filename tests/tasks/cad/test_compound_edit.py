"""`cad/compound-edit-v0`. The expected dimensions here are worked out on paper, from the words of each step."""

import io
import math
from contextlib import suppress
from dataclasses import replace

import pytest

import assaygym
from assaygym.graders.runner import Runner
from assaygym.tasks.cad import compound_edit
from assaygym.tasks.cad._compound.edits import EDITS
from assaygym.tasks.cad._compound.judge import Judge, build_trial
from assaygym.tasks.cad._compound.layout import require_sound
from assaygym.tasks.cad._compound.names import Name, pick
from assaygym.tasks.cad._compound.orders import Sibling, Step, carried_out, draw_siblings, lines_of, program
from assaygym.tasks.cad._compound.plates import Boss, Hole, Plate, Pocket, Row, pieces
from assaygym.tasks.cad._solids import Pose, Rod
from assaygym.tasks.draws import Draws, Redraw

ENV = "cad/compound-edit-v0"
DESIGN = compound_edit.Difficulty.at(10).design
TALLEST, DEEPEST = Name("boss", "height", True, 0), Name("pocket", "depth", True, 0)
BLIND, THROUGH = Name("blind hole", TALLEST, False, 0), Name("through hole", "diameter", True, 0)
NAMES = {"boss": TALLEST, "pocket": DEEPEST, "blind hole": BLIND, "through hole": THROUGH}
NAMES["row"] = Name("row", "holes", True, 0)


def plate():
    """160 × 100 × 20, with two bosses that overlap and two pockets that do."""
    features = [
        Boss(30, 60, 20, 12, Hole(0, 0, 6, 10)),
        Boss(48, 60, 20, 8, Hole(0, 0, 7)),
        Pocket(100, 70, 30, 20, 8, 2, [Hole(-8, 0, 3, 6), Hole(6, 1, 4)]),
        Pocket(124, 56, 30, 20, 4, 2, [Hole(6, 0, 3, 4)]),
        Hole(30, 30, 6, 9),
        Hole(120, 25, 8, 13),
        Hole(70, 25, 9, math.inf, 14, 2, 3, 5),
        Hole(95, 25, 5),
    ]
    return Plate(160, 100, 20, features=features, rows=[Row("back", 5, 3, 7, 20), Row("right", 4, 3, 6, 20)])


def step_of(edit):
    return Step(edit, tuple(NAMES[kind] for kind in compound_edit.QUANTITIES[EDITS[edit].key].kinds))


def cylinders(plate):
    """The upright ones, as (x, y, diameter, lowest z). A cut that goes through starts 1 below the plate."""
    rods = [solid for added, cut in pieces(plate) for solid in added + cut if isinstance(solid, Rod)]
    return {tuple(round(n, 6) for n in (*rod.start[:2], rod.diameter, rod.start[2])) for rod in rods}


#: For each edit: its value, and cylinders that the plate must then have. The port is (70, -1, 3, 5).
EXPECTED = {
    "thickening: lower_underside": (3, [(70, 25, 9, -4), (30, 30, 6, 11), (70, -1, 3, 2)]),
    "thickening: raise_top": (3, [(30, 30, 6, 14), (30, 60, 6, 25), (92, 70, 3, 9), (70, -1, 3, 5)]),
    "thickening: raise_top_alone": (3, [(30, 30, 6, 11), (30, 60, 6, 22), (92, 70, 3, 6), (70, 25, 14, 21)]),
    "hole_diameter: resize_hole": (7, [(70, 25, 7, -1), (70, 25, 14, 18)]),
    "hole_diameter: resize_hole_and_counterbore": (7, [(70, 25, 7, -1), (70, 25, 12, 18)]),
    "hole_depth: set_depth": (5, [(30, 30, 6, 15)]),
    "hole_depth: leave_under": (5, [(30, 30, 6, 5)]),
    "hole_shift: move_along_x": (4, [(74, 25, 9, -1), (74, 25, 14, 18), (74, -1, 3, 5)]),
    "hole_shift: move_along_y": (-4, [(70, 21, 9, -1), (70, -1, 3, 5)]),
    "boss_shift: move_along_x": (-4, [(26, 60, 20, 19), (26, 60, 6, 22)]),
    "boss_shift: move_along_y": (4, [(30, 64, 20, 19), (30, 64, 6, 22)]),
    "boss_height: set_height": (5, [(30, 60, 6, 15)]),
    "boss_height: set_height_over_floor": (5, [(30, 60, 6, 22)]),
    "pocket_depth: set_pocket_depth": (3, [(92, 70, 3, 11), (106, 71, 4, -1)]),
    "pocket_depth: set_pocket_depth_over_floors": (3, [(92, 70, 3, 6), (106, 71, 4, -1)]),
    "pocket_stretch: stretch_pocket_with_holes": (2, [(92, 70, 3, 6), (108, 71, 4, -1)]),
    "pocket_stretch: stretch_pocket": (2, [(92, 70, 3, 6), (106, 71, 4, -1)]),
    "plate_stretch: move_right_end": (10, [(164, 50, 4, -1), (85, 93, 5, -1), (150, 93, 5, -1)]),
    "plate_stretch: move_left_end": (10, [(154, 50, 4, -1), (10, 93, 5, -1), (75, 93, 5, -1), (30, 30, 6, 11)]),
    "pitch: limit_pitch": (35, [(20, 93, 5, -1), (50, 93, 5, -1)]),
    "pitch: fill_row": (35, [(20, 93, 5, -1), (60, 93, 5, -1)]),
    "floor_offset: sink_below_pocket": (3, [(30, 30, 6, 9)]),
    "bore_allowance: match_bore": (1, [(30, 60, 10, 22), (30, 60, 20, 19)]),
    "bore_allowance: match_bore_keeping_wall": (1, [(30, 60, 10, 22), (30, 60, 24, 19)]),
    "approach: approach": (5, [(30, 35, 6, 11)]),
    "least_floor: drill_thin_floors": (8, [(120, 25, 8, -1), (92, 70, 3, -1), (30, 30, 6, 11)]),
    "least_floor: thicken_thin_floors": (8, [(120, 25, 8, 8), (92, 70, 3, 8), (30, 30, 6, 11)]),
}


def sibling_of(*edits, pose=Pose()):  # noqa: B008
    steps = [step_of(edit) for edit in edits]
    values = {step.key: EXPECTED[step.edit][0] for step in steps}
    return steps, Sibling(plate(), values, carried_out(plate(), steps, values), pose)


@pytest.mark.parametrize("edit", EDITS)
def test_each_edit_does_what_its_words_say(edit):
    _, sibling = sibling_of(edit)
    assert set(EXPECTED[edit][1]) <= cylinders(sibling.after)


def test_names_pick_by_relation_and_refuse_a_close_call():
    assert str(BLIND) == "the blind hole nearest to the tallest boss"
    assert pick(plate(), BLIND).x == 30
    assert pick(plate(), replace(BLIND, greatest=True)).x == 120
    assert pick(plate(), replace(TALLEST, rank=1)).x == 48
    assert pick(plate(), Name("row", "pitch", False, 0)).side == "right"
    close = plate()
    close.features[1].height = 11.6
    with pytest.raises(Redraw):
        pick(close, BLIND)


def test_a_name_picks_nothing_once_earlier_steps_have_left_too_few_features():
    bare = plate()
    bare.features[:] = [next(each for each in bare.features if isinstance(each, Boss))]
    for name in (replace(TALLEST, rank=1), DEEPEST, BLIND):
        with pytest.raises(Redraw, match="have left no"):
            pick(bare, name)


def test_a_step_finds_its_feature_on_the_plate_as_it_then_is():
    _, sibling = sibling_of("boss_height: set_height", "boss_shift: move_along_y")
    assert {(30, 60, 20, 19), (48, 64, 20, 19)} <= cylinders(sibling.after)


@pytest.mark.parametrize(
    ("index", "field", "value"),
    [(4, "depth", 19.5), (4, "y", 48), (4, "x", 12), (6, "diameter", 3.5), (1, "x", 43), (3, "depth", 8), (7, "x", 80)],
)
def test_a_plate_that_the_prompt_does_not_describe_is_refused(index, field, value):
    changed = plate()
    require_sound(changed, DESIGN)
    setattr(changed.features[index], field, value)
    with pytest.raises(Redraw):
        require_sound(changed, DESIGN)


def test_siblings_differ_in_which_feature_is_named():
    design = compound_edit.Difficulty.at(4).design
    siblings = draw_siblings(Draws(0), design, [step_of("hole_depth: set_depth")], 8)
    assert len({each.before.features.index(pick(each.before, BLIND)) for each in siblings}) > 1
    assert len({len(each.before.features) for each in siblings}) > 1


@pytest.fixture(scope="module")
def cq():
    return pytest.importorskip("cadquery", exc_type=ImportError)


@pytest.fixture(scope="module")
def judge(cq):
    """One posed part as both the visible plate and its sibling. Building it checks the solution on it."""
    steps, sibling = sibling_of(
        "hole_shift: move_along_x", "hole_depth: set_depth", pose=Pose((1, 2, 3), 50, (9, 8, 7))
    )
    trial = build_trial(sibling, program(DESIGN, lines_of(steps)))
    return Judge((trial, trial), assaygym.sandbox.Files({}))


IN_PLACE = """
import cadquery as cq
def rod(diameter, start, end):
    start, end = cq.Vector(start), cq.Vector(end)
    rod = cq.Solid.makeCylinder(diameter / 2, (end - start).Length, start, end - start)
    return rod.rotate((0, 0, 0), (1, 2, 3), 50).translate((9, 8, 7))
def move(shape):
    shape = shape.fuse(rod(15, (70, 25, 0), (70, 25, 20))).fuse(rod(4, (70, 0, 5), (70, 25, 5)))
    shape = shape.cut(rod(3, (74, 25, 5), (74, -3, 5))).cut(rod(9, (74, 25, 22), (74, 25, -2)))
    return shape.cut(rod(14, (74, 25, 18), (74, 25, 25)))
def fill(shape, top=15):
    return shape.fuse(rod(6, (30, 30, 11), (30, 30, top)))
def spoil(shape):
    return shape.cut(rod(5.2, (95, 25, -1), (95, 25, 21)))
def edit(shape, values):
    return """


@pytest.mark.parametrize(
    ("result", "score"),
    [
        ("fill(move(shape))", 1),
        ("fill(shape)", 0.15),
        ("fill(move(shape), 15.001)", 0.3),
        ("spoil(fill(move(shape)))", 0.15),
        ("shape", 0),
        ("cq.Solid.makeBox(1, 1, 1)", 0),
        ("cq.Compound.makeCompound([fill(shape), shape])", 0),
        ("None", 0),
    ],
)
def test_an_edit_in_place_passes_and_anything_less_earns_by_feature(judge, result, score):
    verdict = judge.grade(IN_PLACE + result, Runner())
    assert (verdict.score, verdict.success) == (pytest.approx(score), score == 1), verdict.feedback


def test_the_test_tool_locates_nothing_that_is_left_undone_and_runs_out(judge):
    test = judge.start_tools(Runner())["test"]
    assert "not made there in full" in test(IN_PLACE + "shape")
    assert "defines no function" in test("pass")
    assert "passed.\nTests left: 0." in test(IN_PLACE + "fill(move(shape))")
    assert "All 3 tests are used" in test("pass")


def test_the_solution_passes_and_no_mistake_does(cq):
    task = compound_edit.build(compound_edit.draw(Draws(0), 1), 1, {})
    assert task.private.grade(task.private.solution().program, Runner()).success
    verdicts = {name: task.private.grade(each.program, Runner()) for name, each in task.private.mistakes().items()}
    assert len(verdicts) >= 4 and not any(verdict.success for verdict in verdicts.values())
    by_coordinates = verdicts["hard-coded-coordinates"]
    assert (by_coordinates.checks["nominal"], by_coordinates.score) == (1, 0)
    target = cq.Shape.importBin(io.BytesIO(task.private.reference_files()["target-1.bin"]))
    assert target.isValid() and list(task.public.files.contents) == ["part.step"]


@pytest.mark.slow
@pytest.mark.parametrize("edit", EDITS)
def test_the_solution_makes_each_edit(cq, edit):
    steps, sibling = sibling_of(edit)
    assert any(gauge.changes for gauge in build_trial(sibling, program(DESIGN, lines_of(steps))).gauges)


@pytest.mark.slow
@pytest.mark.parametrize("level", range(1, 11))
def test_no_drawn_plate_defeats_the_solution(cq, level):
    """A task is drawn again if its solution fails, which would hide a fault in either."""
    difficulty, built = compound_edit.Difficulty.at(level), 0
    for seed in range(8):
        case, siblings = compound_edit.draw(Draws(seed), level), []
        with suppress(Redraw):
            siblings = draw_siblings(Draws(case.key), difficulty.design, case.steps, 2)
        built += len([build_trial(each, program(difficulty.design, lines_of(case.steps))) for each in siblings])
    assert built >= 18
