import re
from collections import Counter
from dataclasses import replace

import gymnasium as gym
import pytest

import assaygym
from assaygym.graders.runner import Runner
from assaygym.tasks.cad import real_part, real_part_v1
from assaygym.tasks.cad._kit.hole_edits import KINDS, DrilledHole, HoleEdit, possible_edits

cq = pytest.importorskip("cadquery", exc_type=ImportError)

PLAIN = {"inventory": False, "picture": False}

#: A block 12 thick, whose features are each a function of the dimension that a task changes.
BLOCK = """
import math
import cadquery as cq

def drill(x, y, diameter, depth, point_degrees=180):
    tool = cq.Solid.makeCylinder(diameter / 2, depth, (x, y, 12), (0, 0, -1))
    if point_degrees == 180:
        return tool
    height = diameter / 2 / math.tan(math.radians(point_degrees / 2))
    return tool.fuse(cq.Solid.makeCone(diameter / 2, 0, height, (x, y, 12 - depth), (0, 0, -1)))

def block(flat=(8, 5), pointed=(6, 8), counterbore=(11, 6), row=(4, 10), circle=20):
    turns = [2 * math.pi * index / 3 for index in range(3)]
    tools = [drill(5, 12, *flat), drill(25, 12, *pointed, 118), drill(45, 12, *counterbore), drill(45, 12, 6.6, 12)]
    tools += [drill(10 + index * row[1], 32, row[0], 12) for index in range(3)]
    tools += [drill(75 + circle / 2 * math.cos(turn), 20 + circle / 2 * math.sin(turn), 3, 12) for turn in turns]
    return cq.Solid.makeBox(100, 40, 12).cut(*tools).Solids()[0]
"""
exec(BLOCK, built := {})
block, drill = built["block"], built["drill"]

#: For each task: the argument of `block` that it changes, and the range that the block has room for.
EDITS = {
    "blind-diameter-1": ("flat=(value, 5)", "4.8 to 9.28"),  # 10 would touch the edge
    "blind-diameter-2": ("pointed=(value, 8)", "3.6 to 8.4"),
    "blind-depth-1": ("flat=(8, value)", "3 to 7"),
    "blind-depth-2": ("pointed=(6, value)", "4.8 to 9.92"),  # at 10.2 the tip would break through
    "counterbore-diameter-1": ("counterbore=(value, 6)", "7.04 to 15.4"),  # 6.6 would leave no shoulder
    "counterbore-depth-1": ("counterbore=(11, value)", "3.6 to 8.4"),
    "pattern-diameter-1": ("row=(value, 10)", "2.4 to 5.6"),
    "bolt-circle-1": ("circle=value", "16 to 24"),
    "row-pitch-1": ("row=(4, value)", "8 to 12"),
}


def saved(shape, path):
    shape.exportStep(str(path))
    return path


def kind_of(name):
    return re.sub(r".*/|-\d+$", "", name)


@pytest.fixture(scope="module")
def block_file(tmp_path_factory):
    return saved(block(), tmp_path_factory.mktemp("parts") / "block.step")


@pytest.fixture
def own_cache(monkeypatch, tmp_path):
    """Saves reading a part again for each of its tasks."""
    monkeypatch.setenv("ASSAY_CACHE", str(tmp_path))


def test_a_part_with_known_features_gives_a_task_for_each_edit(block_file):
    counts = Counter(map(kind_of, real_part_v1.load(block_file)))
    assert counts == {"through-diameter": 7} | dict(zip(KINDS, (2, 2, 1, 1, 2, 1, 1), strict=True))


@pytest.mark.parametrize("name", EDITS)
def test_the_part_built_from_nothing_with_the_new_dimension_is_the_right_answer(block_file, name):
    argument, limits = EDITS[name]
    task = real_part_v1.load(block_file)[f"block.step/{name}"].build(PLAIN)
    assert f"hidden values from {limits}," in task.public.text
    assert task.private.grade(f"{BLOCK}\ndef edit(shape, value):\n    return block({argument})", Runner()).success
    assert task.private.solution().explanation


def test_the_order_gives_the_whole_shape_of_the_hole(block_file):
    env = gym.make("cad/real-part-v1", source=block_file)
    prompt, _ = env.reset(options={"task": "block.step/blind-depth-2"})
    assert "mouth at (25, 12, 12), and runs in the direction (0, 0, -1)" in prompt
    assert "Ø6 blind hole whose cylinder ends 8 from the mouth, with a 118° drill point" in prompt
    assert env.step(env.unwrapped.mistakes()["depth-to-tip"][-1])[1] == 0.0
    env.reset(options={"task": "block.step/blind-depth-2"})
    assert env.step(env.unwrapped.solution()[-1])[1] == 1.0


def test_through_holes_are_the_tasks_of_v0_under_other_names(block_file):
    old, new = (
        real_part.load(block_file)["block.step/2"],
        real_part_v1.load(block_file)["block.step/through-diameter-2"],
    )
    assert (old.split, old.build(PLAIN).public.text) == (new.split, new.build(PLAIN).public.text)


def recognised(*tools, bosses=()):
    from assaygym.tasks.cad._kit.drilled_holes import drilled_holes

    part = cq.Solid.makeBox(40, 40, 12).cut(*tools)
    return [each.hole for each in drilled_holes(part.fuse(*bosses).clean() if bosses else part)]


def test_a_counterbore_over_a_blind_hole_is_one_feature():
    (hole,) = recognised(drill(20, 20, 10, 3), drill(20, 20, 5, 8, 118))
    assert (*hole.diameters, *hole.depths, hole.point_degrees) == pytest.approx((10, 5, 3, 8, 118))


@pytest.mark.parametrize(
    "spoiler",
    [
        lambda: cq.Solid.makeCylinder(1, 40, (20, 0, 9), (0, 1, 0)),
        lambda: cq.Solid.makeCylinder(0.4, 20, (21, 0, 4.5), (0, 1, 0)),
        lambda: cq.Solid.makeCone(4, 5, 1, (20, 20, 11)),
        lambda: cq.Solid.makeSphere(4, (20, 20, 6), angleDegrees1=-90, angleDegrees2=90),
        lambda: cq.Solid.makeBox(2, 6, 6, (19, 20, 6)),
        lambda: cq.Solid.makeTorus(4, 0.5, (20, 20, 9)),
    ],
    ids=["crossed wall", "crossed point", "chamfer", "round bottom", "keyway", "groove"],
)
def test_a_blind_hole_that_meets_another_feature_is_not_offered(spoiler):
    assert len(recognised(drill(20, 20, 8, 6, 118))) == 1
    assert recognised(drill(20, 20, 8, 6, 118), spoiler()) == []


def test_a_boss_and_a_recess_around_a_pin_are_no_holes():
    bosses = [cq.Solid.makeCylinder(1, 3, (20, 20, 6)), cq.Solid.makeCylinder(3, 5, (8, 8, 12))]
    assert recognised(drill(20, 20, 8, 6), bosses=bosses) == []


def test_a_recess_with_a_hole_off_its_centre_is_no_counterbore():
    (hole,) = recognised(drill(20, 20, 14, 4), drill(21, 20, 4, 12))
    assert hole.diameters == pytest.approx((4,))


@pytest.mark.parametrize(
    ("places", "kinds"),
    [
        ([(0, 0), (0, 20), (20, 0), (20, 20)], ["pattern-diameter", "bolt-circle"]),
        ([(0, 0), (0, 20), (30, 0), (30, 20)], ["pattern-diameter"]),
        ([(0, 0), (6, 8), (12, 16)], ["pattern-diameter", "row-pitch"]),
        ([(0, 0), (10, 0), (20.01, 0)], ["pattern-diameter"]),
        ([(0, 0)], []),
    ],
)
def test_holes_move_only_if_they_are_equally_spaced(places, kinds):
    holes = [DrilledHole((x, y, 0), (0, 0, -1), (4,), (10,), None) for x, y in places]
    unlike = [replace(holes[0], mouth=(50, 0, 1)), replace(holes[0], mouth=(60, 0, 0), depths=(9,))]
    assert [edit.kind for edit in possible_edits(holes + unlike)] == kinds


def test_a_row_stops_before_its_holes_meet_each_other_or_a_hidden_channel(tmp_path):
    channel = cq.Solid.makeCylinder(1, 40, (28, 0, 6), (0, 1, 0))
    part = cq.Solid.makeBox(40, 40, 12).cut(channel, *(drill(x, 20, 6, 9) for x in (8, 15, 22)))
    task = real_part_v1.load(saved(part, tmp_path / "a.step"))["a.step/row-pitch-1"].build(PLAIN)
    assert "from 6.23 to 7.84," in task.public.text  # the holes meet at 6, and the last meets the channel at 8


def test_a_target_that_breaks_out_of_the_part_is_refused():
    from assaygym.graders.solid.compare import to_brep
    from assaygym.tasks.cad._kit.hole_targets import _target

    stock = cq.Solid.makeBox(40, 40, 12)
    edit = HoleEdit("blind-depth", (DrilledHole((20, 20, 12), (0, 0, -1), (6,), (8,), 118),))
    _target(to_brep(stock.wrapped), stock, 40 * 40 * 12, edit.holes_at(10.1))
    with pytest.raises(ValueError, match="not what arithmetic gives"):
        _target(to_brep(stock.wrapped), stock, 40 * 40 * 12, edit.holes_at(10.5))


def test_every_mistake_fails_on_a_flange_that_is_centred_on_the_origin(tmp_path):
    flange = cq.Workplane().circle(30).extrude(5, both=True).faces(">Z").workplane().polarArray(20, 0, 360, 3).hole(5)
    task = real_part_v1.load(saved(flange.val(), tmp_path / "a.step"))["a.step/bolt-circle-1"].build(PLAIN)
    mistakes = task.private.mistakes()
    assert {"shifted-frame", "moved-twice-as-far", "one-hole-only", "never-fills"} <= mistakes.keys()
    assert not [name for name, each in mistakes.items() if task.private.grade(each.program, Runner()).success]


def test_a_part_with_no_hole_is_refused_by_name(tmp_path):
    with pytest.raises(ValueError, match=r"odd\.step has no hole that makes a sound task"):
        real_part_v1.load(saved(cq.Solid.makeBox(1, 2, 3), tmp_path / "odd.step"))


@pytest.mark.slow
@pytest.mark.filterwarnings("error:.*no sound task")
def test_the_audit_is_clean_on_every_kind_of_edit_to_a_part_at_an_odd_angle(tmp_path, own_cache):
    posed = block().rotate((0, 0, 0), (1, 2, 3), 37).translate((-300.123, 41.7, 9.01))
    path = saved(posed, tmp_path / "block.step")
    assert len(real_part_v1.load(path)) == 17  # Seven through holes come first.
    (row,) = assaygym.audit("cad/real-part-v1", 11, seed=6, source=path, workers=1)
    assert row.faults == [] and row.solutions_accepted.passed == 11


@pytest.mark.slow
@pytest.mark.filterwarnings("error:.*no sound task")
def test_the_nist_parts_give_blind_holes_and_patterns_whose_edits_are_all_proved(shared, own_cache):
    entries = real_part_v1.load(shared / "cad")
    expected = {"through-diameter": 93, "blind-diameter": 2, "blind-depth": 2, "pattern-diameter": 21, "row-pitch": 3}
    assert Counter(map(kind_of, entries)) == expected
    for name, entry in entries.items():
        if kind_of(name) != "through-diameter":
            entry.build(PLAIN)  # which tries the solution at all four values


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["blind-diameter", "blind-depth", "pattern-diameter", "row-pitch"])
def test_the_audit_is_clean_on_a_nist_task_of_each_kind(shared, own_cache, kind):
    path = shared / "cad" / ("nist_ctc_01_asme1_rd.stp" if kind.startswith("blind") else "nist_ctc_03_asme1_rc.stp")
    seed = list(real_part_v1.load(path)).index(f"{path.name}/{kind}-1")
    (row,) = assaygym.audit("cad/real-part-v1", 1, seed=seed, source=path, workers=1)
    assert row.faults == [] and row.solutions_accepted.passed == 1
