import math
import random
import subprocess
import sys

import pytest

from assaygym.graders.runner import Runner
from assaygym.graders.solid import Finding, Probe, Target, boolean_criterion, grade_solids, worker
from assaygym.sandbox import Result, SandboxError

cq = pytest.importorskip("cadquery", exc_type=ImportError)

from OCP.BRep import BRep_Builder  # noqa: E402
from OCP.ShapeFix import ShapeFix_ShapeTolerance  # noqa: E402
from OCP.TopAbs import TopAbs_INTERNAL  # noqa: E402

from assaygym.graders.solid import compare as comparison  # noqa: E402
from assaygym.graders.solid.compare import as_target, compare, to_brep  # noqa: E402


def block():
    return cq.Solid.makeBox(40, 30, 20)


def bore(diameter=10):
    return cq.Solid.makeCylinder(diameter / 2, 20, (20, 15, 0))


def channel():
    return cq.Solid.makeCylinder(2, 40, (0, 15, 10), (1, 0, 0))


def part(diameter=10):
    return block().cut(bore(diameter), channel()).Solids()[0]


@pytest.fixture(scope="module")
def target():
    return as_target(part().wrapped, block().wrapped, [Probe("channel", (26, 15, 10), False)])


def faults(shape, target):
    return " ".join(compare(shape.wrapped, target).faults)


def halves_joined():
    halves = [cq.Solid.makeBox(40, 30, 10, (0, 0, z)) for z in (0, 10)]
    return halves[0].fuse(halves[1]).cut(bore().rotate((20, 15, 0), (20, 15, 1), 50), channel())


@pytest.mark.parametrize(
    "make",
    [
        part,
        halves_joined,
        lambda: part(14).fuse(bore(15).cut(channel())).cut(bore()),
        lambda: part().toNURBS(),
        lambda: cq.Compound.makeCompound([cq.Compound.makeCompound([part()])]),
        lambda: part().translate((-5, 0, 0)).moved(cq.Location((5, 0, 0))),
    ],
    ids=["itself", "other faces", "refilled", "as splines", "in compounds", "with a location"],
)
def test_the_same_solid_passes_however_it_is_made(target, make):
    assert faults(make(), target) == ""


def test_a_target_holds_the_volume_that_arithmetic_gives():
    measured = as_target(block().cut(bore()).wrapped, block().wrapped)
    assert measured.volume_mm3 == pytest.approx(40 * 30 * 20 - math.pi * 25 * 20, rel=1e-12)
    assert Target.from_bytes(measured.to_bytes()) == measured


@pytest.mark.parametrize(("diameter", "material"), [(10.001, "missing"), (9.999, "extra")])
def test_a_miss_says_where_material_is_extra_or_missing(target, diameter, material):
    misses = compare(part(diameter).wrapped, target).misses
    assert {miss.material for miss in misses} == {material}
    assert all(math.dist(miss.point[:2], (20, 15)) == pytest.approx(5, abs=0.001) for miss in misses)


def test_a_blocked_passage_is_named(target):
    plugged = part().fuse(cq.Solid.makeBox(2, 6, 6, (25.5, 12, 7)))
    assert "The channel is blocked at (26, 15, 10)." in faults(plugged, target)


def test_an_error_below_the_boundary_tolerance_is_caught_by_its_volume(target):
    taller = cq.Solid.makeBox(40, 30, 20.00005).cut(cq.Solid.makeCylinder(5, 30, (20, 15, 0)), channel())
    assert faults(taller, target) == "The volume is 0.0561 mm³ too large."  # (1200 - 25π) × 0.00005


def with_internal_face():
    solid = part()
    shell = solid.Shells()[0].wrapped
    shell.Free(True)
    BRep_Builder().Add(shell, cq.Face.makePlane(2, 2, (5, 5, 5)).wrapped.Oriented(TopAbs_INTERNAL))
    return solid


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: cq.Compound.makeCompound([]), "0 solids"),
        (lambda: part().Shells()[0], "0 solids"),
        (lambda: cq.Compound.makeCompound([part(), part().Edges()[0]]), "stray"),
        (with_internal_face, "internal"),
        (lambda: cq.Solid.makeSolid(cq.Shell.makeShell(part().Faces()[1:])), "not valid"),
        (lambda: cq.Solid(part().wrapped.Reversed()), "inside out"),
    ],
)
def test_only_one_sound_solid_passes(target, make, words):
    assert words in faults(make(), target)


@pytest.mark.parametrize(("limit", "words"), [("MAX_FACES", "faces"), ("MAX_CONTROL_POINTS", "control points")])
def test_a_solid_past_a_cap_is_refused(target, monkeypatch, limit, words):
    monkeypatch.setattr(comparison, limit, 5)
    assert words in faults(part(), target)


def test_booleans_measure_extra_and_missing_material():
    difference = boolean_criterion(block().translate((1, 0, 0)), block())
    assert not difference.passed
    assert (difference.extra_mm3, difference.missing_mm3, difference.iou) == pytest.approx((600, 600, 39 / 41))
    assert boolean_criterion(part(), part(), [Probe("wall", (1, 1, 1), True)]).passed


def loosely_undersized():
    solid = part(9.9)
    ShapeFix_ShapeTolerance().SetTolerance(solid.wrapped, 0.1)
    return solid


@pytest.mark.parametrize(
    "make",
    [loosely_undersized, lambda: part().cut(cq.Solid.makeCylinder(0.0005, 20, (5, 5, 0)))],
    ids=["loose", "pinhole"],
)
def test_wrong_solids_that_booleans_pass_fail(target, make):
    assert boolean_criterion(make(), part()).passed
    assert faults(make(), target)


def test_damaged_brep_costs_its_own_value_only(target):
    brep = to_brep(part().wrapped)
    scrambled = brep[:600] + bytes(byte ^ 0x55 for byte in brep[600:])
    candidates = [b"", brep, brep[: len(brep) // 2], scrambled, bytes(worker.MAX_BREP_BYTES + 1)]
    findings = grade_solids(candidates, [target] * 5, Runner())
    assert [finding.passed for finding in findings] == [False, True, False, False, False]
    assert findings[1] == Finding()


def test_randomly_damaged_brep_gets_a_finding(target):
    rng, candidates = random.Random(0), []
    for _ in range(6):
        brep = bytearray(target.brep)
        for place in rng.sample(range(40, len(brep)), 30):
            brep[place] = rng.randrange(256)
        candidates.append(bytes(brep))
    findings = grade_solids(candidates, [target] * 6, Runner())
    assert [finding.passed for finding in findings] == [False] * 6


@pytest.mark.parametrize("written", [b"", b"\xff", b"[]", b"[1]", b'[[[], [["extra", [1]]]]]', b"[[[], []], [[], []]]"])
def test_a_solid_that_leaves_the_worker_writing_nonsense_fails(target, written):
    class Corrupted(Runner):
        def run_ours(self, call, limits):
            return Result("ok", "", "", written if b"forged" in call.data else b"[[[], []]]", 0.0)

    (finding,) = grade_solids([b"forged"], [target], Corrupted())
    assert "damaged" in finding.faults[0]


def test_a_worker_that_fails_its_control_is_our_fault(target):
    with pytest.raises(SandboxError, match="known to be right"):
        grade_solids([target.brep], [target._replace(witnesses=b"x")], Runner())


def test_the_grader_imports_without_cadquery():
    code = "import sys; sys.modules.update(cadquery=None, OCP=None); import assaygym.graders.solid"
    subprocess.run([sys.executable, "-c", code], check=True)
