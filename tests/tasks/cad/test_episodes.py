import json
import math
import re
import subprocess
import sys
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

from assaygym import sandbox
from assaygym.graders.runner import Runner
from assaygym.tasks.cad._task import ChangeOrder, _mistakes
from assaygym.tasks.supply import Supply

pytest.importorskip("cadquery", exc_type=ImportError)

GENERATED = [
    "bore_resize",
    "clevis_gap",
    "pocket_depth",
    "manifold_port",
    "roof_housing",
    "swept_passage",
    "bolt_pattern",
    "counterbore",
]
NO_OP = "def edit(shape, value):\n    return shape\n"


@pytest.fixture(scope="module")
def sample(sample_of):
    return sample_of("clevis_gap", 2)


def grade(sample, program):
    return sample.task.private.grade(program, Runner())


def solution_with(sample, wrapper):
    return sample.task.private.solution().program.replace("def edit(", "def right(") + wrapper


def test_an_episode_inspects_tests_and_submits():
    env = gym.make("cad/bore-resize-v0")
    _, info = env.reset(seed=0)
    survey, test, submission = (env.step(action) for action in env.unwrapped.solution())
    assert list(info["files"]) == ["part.step"]
    assert "cylinder 6.6" in survey[0]
    assert "passed." in test[0]
    assert submission[1:3] == (1.0, True)


def test_resetting_to_the_same_task_generates_nothing(monkeypatch):
    prompt, _ = gym.make("cad/bore-resize-v0").reset(seed=0)
    monkeypatch.setattr(sandbox, "run", lambda *arguments: pytest.fail("the sandbox was called"))
    assert gym.make("cad/bore-resize-v0").reset(seed=0)[0] == prompt


@pytest.mark.parametrize("has_source", [False, True])
def test_parts_are_read_built_and_drawn_on_the_chosen_tier(monkeypatch, tmp_path, has_source):
    import cadquery as cq

    cq.Workplane().box(30, 30, 5).faces(">Z").hole(6).val().exportStep(str(tmp_path / "a.step"))
    run, tiers = sandbox.run, []
    monkeypatch.setattr(sandbox, "run", lambda call, limits, tier: tiers.append(tier) or run(call, limits, "auto"))
    name, source = ("real-part", tmp_path) if has_source else ("bore-resize", None)
    env = gym.make(f"cad/{name}-v0", source=source, sandbox="landlock", render_mode="rgb_array")
    env.reset(seed=0)
    env.render()
    assert len(tiers) >= 2 and set(tiers) == {"landlock"}


def test_the_step_file_is_the_same_on_every_build(sample, sample_of):
    again = sample_of.__wrapped__("clevis_gap", 2)
    assert again.task.public.files.contents == sample.task.public.files.contents


def test_a_program_that_is_right_at_the_nominal_value_only_passes_test_and_earns_nothing(sample):
    program = sample.task.private.mistakes()["nominal-only"].program
    assert "passed." in sample.task.private.start_tools(Runner())["test"](program)
    verdict = grade(sample, program)
    assert (verdict.outcome, verdict.score, verdict.checks["nominal"]) == ("wrong_answer", 0, 1)


def test_doing_nothing_earns_nothing_and_is_told_where(sample):
    verdict = grade(sample, NO_OP)
    assert (verdict.outcome, verdict.score) == ("wrong_answer", 0)
    assert "Material is extra at (" in verdict.feedback
    assert "Material is missing at (" in verdict.feedback


@pytest.mark.parametrize(("index", "score"), [(0, 3 / 4), (2, 2 / 3)])
def test_an_error_at_one_value_costs_that_value(sample, index, score):
    wrapper = (
        f"def edit(shape, value):\n    assert value != {sample.case.values[index]}\n    return right(shape, value)\n"
    )
    verdict = grade(sample, solution_with(sample, wrapper))
    assert (verdict.outcome, verdict.score) == ("execution_error", score)
    assert "AssertionError" in verdict.feedback


def test_each_value_gets_a_fresh_shape_and_a_workplane_will_do(sample):
    wrapper = """
def edit(shape, value):
    result = right(shape, value).copy()
    shape.move(cq.Location((9, 9, 9)))
    return cq.Workplane(obj=result)
"""
    assert grade(sample, solution_with(sample, wrapper)).success


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("x = 1", "defines no function edit"),
        ("def edit(shape, value): pass", "not NoneType"),
        ("def edit(shape, value):\n    return 1 / 0", "ZeroDivisionError: division by zero (line 2)"),
        ("def edit(shape, value): exit()", "SystemExit"),
        ("def edit(:", "SyntaxError"),
        (
            "import cadquery as cq\ndef edit(shape, value):\n"
            "    return cq.Workplane().box(50, 50, 20).faces('+Z').shell(-1, kind='intersection').edges().fillet(1)",
            "",
        ),
    ],
)
def test_a_program_that_gives_no_solid_is_an_execution_error(sample, program, words):
    verdict = grade(sample, program)
    assert (verdict.outcome, verdict.score) == ("execution_error", 0)
    assert words in verdict.feedback


@pytest.mark.parametrize(
    "forged", [b"", b"\xff" * 9, b"\0\0\0\4Sbad" * 9, b"\0\0\0\0" * 1000, b"\0\0\0\4E\xed\xa0\x80", None], ids=range(6)
)
def test_forged_results_earn_nothing(sample, forged):
    class Forging(Runner):
        def run(self, call):
            return sandbox.Result("ok", "", "", forged, 0.0)

    assert sample.task.private.grade(NO_OP, Forging()).score == 0


def test_the_test_tool_answers_three_times_and_alike(sample):
    test = sample.task.private.start_tools(Runner())["test"]
    assert "string" in test({"not": "code"})
    reports = [test(NO_OP).rpartition("\n") for _ in range(3)]
    assert len({report for report, _, _ in reports}) == 1
    assert [count for _, _, count in reports] == ["Tests left: 2.", "Tests left: 1.", "Tests left: 0."]
    assert "used" in test(NO_OP)
    assert "Tests left: 2." in sample.task.private.start_tools(Runner())["test"](NO_OP)


@pytest.mark.parametrize("level", [2, 3])
def test_the_test_tool_does_not_locate_a_feature_that_must_be_found(sample_of, level):
    sample = sample_of("bore_resize", level)
    bore, mistakes = sample.case.part.bores[sample.case.chosen], sample.task.private.mistakes()
    test = sample.task.private.start_tools(Runner())["test"]
    idle = test(NO_OP)
    assert "failed." in idle and "(" not in idle and "mm³" not in idle
    nudged = "def edit(shape, value):\n    return shape.translate((0.01, 0.01, 0.01))"
    for program in (mistakes["wrong-feature"].program, nudged):
        (point,) = re.findall(r"surface at \((.*?)\)", test(program))
        ((x, y, _),) = sample.case.pose.unplace(np.array([list(map(float, point.split(",")))]))
        assert math.hypot(x - bore.x, y - bore.y) > 12
    assert "passed." in sample.task.private.start_tools(Runner())["test"](sample.task.private.solution().program)


def test_the_test_tool_locates_any_fault_where_the_order_gives_coordinates(sample_of):
    assert "Material is" in sample_of("bore_resize", 1).task.private.start_tools(Runner())["test"](NO_OP)


def test_the_test_tool_sends_the_program_no_hidden_value_and_no_target(sample):
    calls = []

    class Watching(Runner):
        def run(self, call):
            calls.append(call)
            return super().run(call)

    sample.task.private.start_tools(Watching())["test"](NO_OP)
    (sent,) = calls
    values, _, brep = sent.data.partition(b"\n")
    assert json.loads(values) == [sample.case.values[0]]
    assert sample.read(brep).Volume() == pytest.approx(sample.original().Volume())
    assert (list(sent.files.contents), sent.modules) == (["part.step"], {})


def test_the_inventory_lists_the_faces_and_the_picture_is_attached(case_of):
    module, case = case_of("bore_resize", 1, 0)
    public = module.FAMILY.build(case, 1, {"inventory": True, "picture": True}).public
    height, bore = case.part.height, case.part.bores[0]
    ends = sorted(f"diameter {bore.diameter:g} at ({bore.x:g}, {bore.y:g}, {z})" for z in (0, height))
    assert f"- cylinder: from {ends[0]} to {ends[1]}, concave" in public.text
    assert public.text.count("- plane:") == 6
    assert public.attachments[0].data.startswith(b"\x89PNG")


def test_render_shows_the_part_and_marks_a_failed_verdict(sample):
    plain, marked = sample.task.private.render(None), sample.task.private.render(grade(sample, NO_OP))
    assert plain.shape == (640, 960, 3)
    assert (plain < 230).any(axis=2).mean() > 0.1

    def warm_pixels(image):
        return (image[..., 0].astype(int) - image[..., 2] > 100).sum()

    assert warm_pixels(plain) == 0 < warm_pixels(marked)


def test_reference_files_hold_a_solid_for_each_value(sample):
    volumes = [sample.read(brep).Volume() for brep in sample.task.private.reference_files().values()]
    assert list(np.argsort(volumes)) == list(np.argsort(sample.case.values))[::-1]  # a wider gap leaves less


@pytest.mark.parametrize("options", [{"tools": False}, {"max_turns": 1}])
def test_a_part_that_must_be_inspected_needs_tools_or_the_inventory(options):
    with pytest.raises(ValueError, match="inventory=True"):
        gym.make("cad/bore-resize-v0", level=2, **options)
    gym.make("cad/bore-resize-v0", level=2, inventory=True, **options)


@pytest.mark.parametrize(("split", "count"), [("train", 7), ("validation", 7), ("test", 8)])
def test_roof_housings_are_mixed_into_the_test_split_only(split, count):
    families = {Supply("cad/all-v0", split=split).pick(seed).family for seed in range(16)}
    assert (len(families), "cad/roof-housing-v0" in families) == (count, split == "test")


@pytest.mark.parametrize("name", GENERATED)
def test_drawn_cases_name_one_feature_and_four_new_values(case_of, name):
    for seed in range(60):
        module, case = case_of(name, 1 + seed % 3, seed)
        design = module.design(case)
        assert len({*case.values, design.present}) == 5
        assert all(case.limits[0] <= value <= case.limits[1] for value in case.values)
        (wrong_feature,) = (mistake for mistake in design.mistakes if mistake.name == "wrong-feature")
        assert design.solution.mistaken(wrong_feature).constants != design.solution.constants
        assert (case.pose.degrees != 0) == (seed % 3 == 2)


def test_a_wrong_program_is_the_longer_about_half_the_time(case_of):
    signs = Counter()
    for name in GENERATED:
        for seed in range(6):
            module, case = case_of(name, 1, seed)
            design = module.design(case)
            order = ChangeOrder("", case.values, case.limits, design.solution, design.mistakes)
            right = len(design.solution.source())
            signs.update(np.sign(len(wrong.program) - right) for wrong in _mistakes(order)().values())
    assert 0.4 <= signs[1] / signs.total() <= signs[1] / (signs[1] + signs[-1]) <= 0.6


def test_the_host_never_imports_cadquery():
    code = (
        "import sys, gymnasium, assaygym; gymnasium.make('cad/all-v0'); assert not {'cadquery', 'OCP'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
