from pathlib import Path

import pytest
from hypothesis import settings

from assaygym.tasks.draws import Draws, Redraw

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data, which is not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside data in ../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def cases():
    """cases(module, count): drawn cases of a family's module that make fair level-1 tasks."""

    def draw(module, count=3):
        found = []
        for attempt in range(100 * count):
            try:
                case = module.FAMILY.draw(Draws("test", attempt), 1)
                module.FAMILY.build(case, 1, {})
            except Redraw:
                continue
            found.append(case)
            if len(found) == count:
                return found
        pytest.fail(f"{module.__name__} draws again 99 times in 100")

    return draw
