"""Lists every family in the manual and pins its digests; with --check, only says whether that is needed.

A pin is never changed: a released id keeps its tasks.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from assaygym.envs.registration import make
from assaygym.tasks import catalogue
from assaygym.tasks.listing import catalogue_page, described
from assaygym.tasks.task_id import TaskId

PAGE, PINS = Path("docs/environments.md"), Path("tests/tasks/digests.json")


def to_pin() -> Iterator[TaskId]:
    """Each level, in each split in turn, and each option's other values at the last level."""
    for env_id in catalogue.family_ids():
        family = catalogue.family(env_id)
        if family.draw:
            for level, split in zip(family.levels, ("train", "test", "validation"), strict=False):
                yield TaskId(env_id, split, level, 0)
            # A task that needs an extra takes seconds to build.
            for name, choices in {} if family.extra else family.options.items():
                yield from (TaskId(env_id, "train", family.levels[-1], 0, ((name, value),)) for value in choices[1:])


def digest(task_id: TaskId) -> str:
    return make(task_id.family).supply.build(task_id).digest[:16]


page, pins = catalogue_page([described(env_id) for env_id in catalogue.env_ids()]) + "\n", json.loads(PINS.read_text())
unpinned = [task_id for task_id in to_pin() if str(task_id) not in pins]
if "--check" not in sys.argv:
    PAGE.write_text(page, encoding="utf-8")
    pins |= {str(task_id): digest(task_id) for task_id in unpinned}
    PINS.write_text(json.dumps(pins, indent=0, sort_keys=True) + "\n")
elif unpinned or PAGE.read_text(encoding="utf-8") != page:
    sys.exit("The catalogue is out of date: run `make catalogue`.")
