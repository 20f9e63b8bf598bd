import importlib
import io
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

import pytest

from assaygym.graders.solid import Target
from assaygym.tasks.cad._solids import as_json
from assaygym.tasks.draws import Draws, Redraw
from assaygym.tasks.task import Task

PLAIN = {"inventory": False, "picture": False}


@dataclass(frozen=True)
class Sample:
    """A generated task with all that lies behind it. Shapes are made in this process, and afresh each time."""

    case: object
    design: object
    task: Task

    @cached_property
    def targets(self) -> dict[float, Target]:
        return dict(zip(self.case.values, self.task.private.grade.__self__.part.targets, strict=True))

    def original(self):
        return self.read(self.task.private.grade.__self__.part.brep)

    def read(self, brep):
        return importlib.import_module("cadquery").Shape.importBin(io.BytesIO(brep))

    def build(self, specification):
        from assaygym.tasks.cad._kit.build import build

        pose = self.case.pose
        return build(as_json(specification)).rotate((0, 0, 0), pose.axis, pose.degrees).translate(pose.shift)

    def faults(self, shape, value):
        from assaygym.graders.solid.compare import compare, from_brep, to_brep

        return compare(from_brep(to_brep(shape.wrapped)), self.targets[value]).faults


def draw_case(name, level, seed):
    module = importlib.import_module(f"assaygym.tasks.cad.{name}")
    for attempt in range(1000):
        with suppress(Redraw):
            return module, module.draw(Draws(name, seed, attempt), level)
    raise AssertionError(f"{name} draws no case")


def make_sample(name, level, seed=0):
    """A part that the builder refuses raises here, so that no test passes by drawing again."""
    module, case = draw_case(name, level, seed)
    return Sample(case, module.design(case), module.FAMILY.build(case, level, PLAIN))


@pytest.fixture(scope="session")
def case_of():
    return draw_case


@pytest.fixture(scope="session")
def sample_of():
    pytest.importorskip("cadquery", exc_type=ImportError)
    return cache(make_sample)
