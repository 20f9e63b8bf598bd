import io
import math
import re
from collections import Counter

import gymnasium as gym
import pytest

from assaygym.graders.runner import Runner
from assaygym.tasks.cad import real_part
from assaygym.tasks.cad._workshop import JobFailed

cq = pytest.importorskip("cadquery", exc_type=ImportError)

PLAIN = {"inventory": False, "picture": False}


def plate():
    """Two plain holes, one of them 1 mm from an edge; and a blind, a crossed and a chamfered one, which are not."""
    top = cq.Workplane().box(100, 40, 10, centered=False).faces(">Z").workplane(origin=(0, 0, 10))
    drilled = top.pushPoints([(15, 20), (30, 5), (70, 20)]).hole(8).pushPoints([(50, 20)]).hole(8, 4)
    countersunk = drilled.pushPoints([(88, 20)]).cskHole(6, 9, 90)
    return countersunk.findSolid().cut(cq.Solid.makeCylinder(1.5, 40, (70, 0, 5), (0, 1, 0)))


def saved(shape, path, **options):
    shape.exportStep(str(path), **options)
    return path


@pytest.fixture(scope="module")
def plate_file(tmp_path_factory):
    return saved(plate(), tmp_path_factory.mktemp("parts") / "plate.step")


def check_task(task):
    assert task.private.grade(task.private.solution().program, Runner()).success
    for name, mistake in task.private.mistakes().items():
        assert task.private.grade(mistake.program, Runner()).outcome == "wrong_answer", name


def test_each_plain_hole_makes_a_task_whose_targets_follow_arithmetic(plate_file):
    entries = real_part.load(plate_file)
    assert list(entries) == ["plate.step/1", "plate.step/2"]
    task = entries["plate.step/1"].build(PLAIN)
    assert "Ø8 through hole that runs from (15, 20, 0) to (15, 20, 10)" in task.public.text
    values = [task.private.reference["nominal"], *task.private.reference["hidden"]]
    for value, brep in zip(values, task.private.reference_files().values(), strict=True):
        change = cq.Shape.importBin(io.BytesIO(brep)).Volume(1e-9) - plate().Volume(1e-9)
        assert change == pytest.approx(math.pi / 4 * (64 - value**2) * 10, abs=1e-3)
    check_task(task)


def test_a_hole_never_grows_into_its_neighbours(plate_file):
    env = gym.make("cad/real-part-v0", source=plate_file.parent)
    prompt, _ = env.reset(options={"task": "plate.step/2"})
    assert "from 4.8 to 9.12," in prompt  # 10 would touch the edge
    assert env.step(env.unwrapped.solution()[-1])[1] == 1.0


def test_a_file_saved_on_windows_gives_the_same_tasks(plate_file, tmp_path):
    (tmp_path / "PLATE.STP").write_bytes(b"\xef\xbb\xbf" + plate_file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    fingerprints = [[entry.fingerprint for entry in real_part.load(path).values()] for path in (plate_file, tmp_path)]
    assert fingerprints[0] == fingerprints[1]


def test_a_part_in_inches_with_a_stray_face_is_given_alone_in_millimetres(tmp_path):
    both = cq.Compound.makeCompound([plate(), cq.Face.makePlane(5, 5, (0, 0, 50))])
    task = real_part.load(saved(both, tmp_path / "a.step", outputUnit="INCH"))["a.step/1"].build(PLAIN)
    assert "Ø8 through hole that runs from (15, 20, 0)" in task.public.text
    (tmp_path / "given.step").write_bytes(task.public.files.contents["part.step"])
    assert cq.importers.importStep(str(tmp_path / "given.step")).val().ShapeType() == "Solid"


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: cq.Compound.makeCompound([plate(), plate().translate((0, 0, 20))]), "assembly of 2 solids"),
        (lambda: cq.Compound.makeCompound(plate().Faces()[:3]), "surface or wireframe model"),
        (lambda: cq.Solid.makeBox(1, 2, 3), "no plain through hole"),
    ],
)
def test_a_model_that_makes_no_task_is_named_for_what_it_is(tmp_path, make, words):
    with pytest.raises(ValueError, match=f"odd.step.*{words}"):
        real_part.load(saved(make(), tmp_path / "odd.step"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: bytes(range(256)) * 9,
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"= VERTEX_POINT('',#", b"= VERTEX_POINT('',#9999"),
        lambda data: data.replace(b"= PLANE('',#", b"= PLANE('',#9999", 1),
    ],
    ids=["empty", "binary", "cut short", "no vertices", "a face lost"],
)
def test_a_damaged_file_is_refused(plate_file, tmp_path, damage):
    (tmp_path / "bad.step").write_bytes(damage(plate_file.read_bytes()))
    with pytest.raises(ValueError, match=r"bad\.step is damaged"):
        real_part.load(tmp_path)


def test_an_empty_folder_and_an_oversized_file_are_refused(plate_file, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"no \.step or \.stp file"):
        real_part.load(tmp_path)
    monkeypatch.setattr(real_part, "MAX_FILE_BYTES", 1000)
    with pytest.raises(ValueError, match="larger than the limit"):
        real_part.load(plate_file)


def test_a_file_that_changes_after_loading_is_refused(plate_file, tmp_path):
    path = tmp_path / "plate.step"
    path.write_bytes(plate_file.read_bytes())
    entries = real_part.load(path)
    saved(plate().translate((1, 0, 0)), path)
    with pytest.raises(ValueError, match="has changed"):
        entries["plate.step/1"].build(PLAIN)


@pytest.mark.slow
def test_an_export_with_inexact_rims_gives_the_holes_of_the_exact_one(shared):
    path = shared / "cad" / "nist_ftc_09_asme1_ap242-e1.stp"
    entries = real_part.load(path)
    assert len(entries) == 25
    task = entries[f"{path.name}/2"].build(PLAIN)
    assert "Ø6.35 through hole that runs from (-85.09, 0, 0) to (-85.09, 3.03784, 0)" in task.public.text
    assert task.private.grade(task.private.solution().program, Runner()).success


@pytest.mark.parametrize(("lean_mm", "splines", "count"), [(1e-4, False, 1), (0, True, 1), (0.05, False, 0)])
def test_a_hole_that_was_meant_to_be_true_is_made_so_and_a_slanted_one_is_not(tmp_path, lean_mm, splines, count):
    from OCP.GeomAbs import GeomAbs_C1
    from OCP.ShapeCustom import ShapeCustom, ShapeCustom_RestrictionParameters

    part = cq.Solid.makeBox(30, 30, 10).cut(cq.Solid.makeCylinder(4, 12, (15, 15, -1), (lean_mm, 0, 10)))
    if splines:  # as exporters write rims that they get by intersecting faces
        kinds = ShapeCustom_RestrictionParameters()
        kinds.ConvertCurve3d = True
        part = cq.Shape.cast(
            ShapeCustom.BSplineRestriction_s(
                part.wrapped, 1e-5, 1e-6, 9, 99, GeomAbs_C1, GeomAbs_C1, True, False, kinds
            )
        )
        assert "CIRCLE" not in {edge.geomType() for edge in part.Edges()}
    path = saved(part, tmp_path / "a.step")
    if not count:
        with pytest.raises(ValueError, match="no plain through hole"):
            real_part.load(path)
        return
    (entry,) = real_part.load(path).values()
    task = entry.build(PLAIN)
    typed = (
        "def edit(shape, value):\n    return cq.Solid.makeBox(30, 30, 10).cut(cq.Solid.makeCylinder(value / 2, 10, {}))"
    )
    mouth = re.search(r"runs from (\(.*?\))", task.public.text)[1]
    assert task.private.grade("import cadquery as cq\n" + typed.format(mouth), Runner()).success


@pytest.mark.parametrize(("failing", "listed"), [(0, ["2"]), (1, ["1", "2"])])
def test_every_listed_task_resets_although_a_hole_defeats_the_kernel(tmp_path, monkeypatch, failing, listed):
    part = real_part._part

    def failing_part(export, offer):
        if offer.name == str(failing + 1):
            raise JobFailed("the tolerance is above the limit")
        return part(export, offer)

    monkeypatch.setattr(real_part, "_part", failing_part)
    with pytest.warns(UserWarning, match=f"hole {failing + 1} .*tolerance"):
        env = gym.make("cad/real-part-v0", source=saved(plate(), tmp_path / "a.step"))
        task_ids = [env.reset(seed=seed)[1]["task_id"] for seed in range(2)]
    assert sorted({task_id[-1] for task_id in task_ids}) == listed
    assert env.step(env.unwrapped.solution()[-1])[1] == 1.0


@pytest.mark.slow
def test_the_nist_parts_give_a_task_for_each_plain_hole(shared):
    entries = real_part.load(shared / "cad")
    assert list(Counter(name.partition("/")[0] for name in entries).values()) == [8, 15, 20, 25, 25]
    task = entries["nist_ctc_01_asme1_rd.stp/1"].build(PLAIN)
    assert task.private.grade(task.private.solution().program, Runner()).success


@pytest.mark.slow
@pytest.mark.filterwarnings("error:.*no sound task")
def test_every_nist_task_is_solved_and_a_part_s_mistakes_fail(shared):
    for name, entry in real_part.load(shared / "cad").items():
        task = entry.build(PLAIN)  # which tries the solution at all four values
        if name.endswith("/1"):
            check_task(task)
