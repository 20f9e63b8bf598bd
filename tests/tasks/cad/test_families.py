"""Each check runs on one part a family, and on 25 in the slow sweep."""

import numpy as np
import pytest

from assaygym.graders.runner import Runner
from assaygym.tasks.cad._solids import Box, Common, Cut, Tube

cq = pytest.importorskip("cadquery", exc_type=ImportError)

from OCP.BRep import BRep_Builder, BRep_Tool  # noqa: E402
from OCP.Geom import Geom_RectangularTrimmedSurface  # noqa: E402
from OCP.GeomConvert import GeomConvert  # noqa: E402
from OCP.ShapeFix import ShapeFix_ShapeTolerance  # noqa: E402
from OCP.TopAbs import TopAbs_INTERNAL  # noqa: E402

from assaygym.graders.solid.occupancy import Occupancy  # noqa: E402

#: Each family, and the level of its one quick part.
FAMILIES = {
    "bore_resize": 1,
    "clevis_gap": 2,
    "pocket_depth": 3,
    "manifold_port": 1,
    "roof_housing": 1,
    "swept_passage": 3,
    "bolt_pattern": 1,
    "counterbore": 2,
}


def overfilled_and_drilled(sample, value):
    """Another way to edit the imported part: fill more than the feature, then cut everything near it again."""
    present = sample.design.present
    wanted = sample.design.solid_at(value)
    larger = sample.design.solid_at(present if isinstance(present, int) else present + 0.37)
    plugs = [sample.build(Common(wanted.stock.stock, tool)) for tool in larger.tools]
    filled = sample.original()
    for plug in plugs:
        filled = filled.fuse(plug)
    crossings = [tool for tool in wanted.stock.tools if not isinstance(tool, Tube)]
    return filled.cut(*map(sample.build, crossings)).cut(*map(sample.build, wanted.tools))


def rebuilt_through_step(sample, value, folder):
    """A third way: model the part anew with its cuts in the other order, and export and import it."""
    wanted = sample.design.solid_at(value)
    sample.build(Cut(Cut(wanted.stock.stock, wanted.tools), wanted.stock.tools)).exportStep(str(folder / "new.step"))
    return cq.importers.importStep(str(folder / "new.step")).val()


def check_correct_edits(sample, values, folder):
    assert sample.task.private.grade(sample.task.private.solution().program, Runner()).success
    for value in values:
        assert sample.faults(overfilled_and_drilled(sample, value), value) == ()
    assert sample.faults(rebuilt_through_step(sample, values[0], folder), values[0]) == ()


def check_mistakes(sample):
    """Each makes a sound solid of the wrong shape, at one value or more."""
    for name, mistake in sample.task.private.mistakes().items():
        program = {}
        exec(mistake.program, program)
        faults = (sample.faults(program["edit"](sample.original(), value), value) for value in sorted(sample.targets))
        assert any("Material is" in fault for found in faults for fault in found), name


def check_occupancy(sample, values):
    """Half of the points lie anywhere in the part's box, and half close to the feature."""
    rng = np.random.default_rng(0)
    for value in values:
        target = sample.targets[value]
        surface = np.frombuffer(target.witnesses).reshape(-1, 3)
        near = rng.choice([probe.point for probe in target.probes], 100) + rng.uniform(-3, 3, (100, 3))
        points = np.vstack([rng.uniform(surface.min(0), surface.max(0), (100, 3)), near])
        depths = sample.design.solid_at(value).depth(sample.case.pose.unplace(points))
        occupancy = Occupancy(sample.read(target.brep).wrapped)
        assert min((depths > 0).sum(), (depths < 0).sum()) > 10
        assert all(occupancy.agrees(point, depth > 0) for point, depth in zip(points.tolist(), depths, strict=True))


def flat_spot(solid):
    """The largest flat face, a point on it that is well clear of its edges, and the outward normal."""
    face = max((face for face in solid.Faces() if face.geomType() == "PLANE"), key=cq.Face.Area)
    u_first, u_last, v_first, v_last = face.uvBounds()
    edges = cq.Compound.makeCompound(face.Edges())
    for u, v in np.random.default_rng(0).uniform((u_first, v_first), (u_last, v_last), (200, 2)):
        point = face.positionAt(u, v)
        vertex = cq.Vertex.makeVertex(*point.toTuple())
        if vertex.distance(face) < 1e-6 and vertex.distance(edges) > 3:
            return face, (u, v), point, face.normalAt()
    raise AssertionError("the face has no clear spot")


def with_spline_face(solid, bump_mm):
    face, (u, v), _, normal = flat_spot(solid)
    u_first, u_last, v_first, v_last = face.uvBounds()
    plane = BRep_Tool.Surface_s(face.wrapped)
    patch = Geom_RectangularTrimmedSurface(plane, u_first - 1, u_last + 1, v_first - 1, v_last + 1)
    spline = GeomConvert.SurfaceToBSplineSurface_s(patch)
    spline.IncreaseDegree(3, 3)
    for step in (-2, -1, 0, 1, 2):
        spline.InsertUKnot(u + step, 1, 1e-9)
        spline.InsertVKnot(v + step, 1, 1e-9)
    spline.SetPole(5, 5, (cq.Vector(spline.Pole(5, 5)) + normal * bump_mm).toPnt())
    outlines = [(edge.wrapped, BRep_Tool.CurveOnSurface_s(edge.wrapped, face.wrapped, 0, 0)) for edge in face.Edges()]
    builder = BRep_Builder()
    builder.UpdateFace(face.wrapped, spline, face.wrapped.Location(), 1e-7)
    for edge, outline in outlines:
        builder.UpdateEdge(edge, outline, face.wrapped, 1e-7)
    return solid


def with_shell(solid, shell):
    solid.wrapped.Free(True)
    BRep_Builder().Add(solid.wrapped, shell)
    return solid


def wrong_solids(sample, value):
    """Solids that differ from the target by little or no volume, each with the words of the fault that it must get."""

    def right():
        return sample.read(sample.targets[value].brep)

    _, _, point, normal = flat_spot(right())
    wanted = sample.design.solid_at(value)
    loose = (
        right().translate((0.1, 0, 0)) if isinstance(value, int) else sample.build(sample.design.solid_at(value + 0.1))
    )
    ShapeFix_ShapeTolerance().SetTolerance(loose.wrapped, 0.2)
    level = next(probe.point[2] for probe in sample.design.probes_at(value) if not probe.is_material) + 0.05
    film = Common(wanted.stock.stock, Box((-200, -200, level), (200, 200, level + 0.001)))
    pin = cq.Solid.makeCylinder(0.001, 2, point - normal, normal)
    slit = cq.Workplane(cq.Plane(point, normal=normal)).box(0.5, 2e-5, 0.5).val()
    bubble = cq.Solid.makeBox(0.08, 0.08, 0.08, point - normal * 0.5)
    twice = right()
    return {
        "0.1 mm off, with loose tolerances": (loose, "tolerance"),
        "bump in a spline face": (with_spline_face(right(), 2), "Material is extra"),
        "membrane": (right().fuse(sample.build(film)), "Material is extra"),
        "pinhole": (right().cut(pin), "Material is missing"),
        "needle": (right().fuse(pin), "Material is extra"),
        "crack": (right().cut(slit), "Material is missing"),
        "void": (right().cut(bubble), "Material is missing"),
        "the same solid twice": (cq.Compound.makeCompound([twice, twice]), "2 solids"),
        "internal shell": (with_shell(right(), bubble.Shells()[0].wrapped.Oriented(TopAbs_INTERNAL)), "internal"),
    }


def check_wrong_solids(sample):
    value = sample.case.values[0]
    assert sample.faults(with_spline_face(sample.read(sample.targets[value].brep), 0), value) == ()
    for name, (solid, words) in wrong_solids(sample, value).items():
        assert words in " ".join(sample.faults(solid, value)), name


@pytest.mark.parametrize("name", FAMILIES)
def test_correct_edits_pass_by_three_construction_paths(sample_of, name, tmp_path):
    sample = sample_of(name, FAMILIES[name])
    check_correct_edits(sample, [min(sample.targets)], tmp_path)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_mistake_fails(sample_of, name):
    check_mistakes(sample_of(name, FAMILIES[name]))


@pytest.mark.parametrize("name", FAMILIES)
def test_targets_agree_with_occupancy_in_plain_arithmetic(sample_of, name):
    sample = sample_of(name, FAMILIES[name])
    check_occupancy(sample, sample.case.values[:1])


@pytest.mark.parametrize("name", ["bore_resize", "pocket_depth"])
def test_solids_that_are_wrong_by_next_to_no_volume_fail(sample_of, name):
    check_wrong_solids(sample_of(name, FAMILIES[name]))


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("seed", range(1, 26))
def test_every_check_holds_over_25_parts_a_family(sample_of, name, seed, tmp_path):
    sample = sample_of.__wrapped__(name, 1 + seed % 3, seed)
    check_correct_edits(sample, sample.case.values, tmp_path)
    check_mistakes(sample)
    check_occupancy(sample, sample.case.values)
    check_wrong_solids(sample)
