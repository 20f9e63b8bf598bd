"""Lists every family in the manual and pins its tasks; with --check, only says whether that is needed.

A pin is never changed: a released id keeps its tasks, their files and their references.
"""

import json
import re
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path

from assaygym.tasks import catalogue, screening
from assaygym.tasks.listing import catalogue_page, described
from assaygym.tasks.supply import Supply
from assaygym.tasks.task_id import TaskId

PAGE, DIGESTS = Path("docs/environments.md"), Path("tests/tasks/digests.json")
CONTENTS = DIGESTS.with_name("contents.jsonl")
contents = runpy.run_path(str(DIGESTS.with_name("pins.py")))["contents"]


def to_pin() -> Iterator[TaskId]:
    """Three levels, in each split in turn, and each option's other values at the last of them."""
    for env_id in catalogue.family_ids():
        family = catalogue.family(env_id)
        if family.draw:
            levels = family.levels if len(family.levels) <= 3 else sorted({1, 4, min(10, family.levels[-1])})
            for level, split in zip(levels, ("train", "test", "validation"), strict=False):
                yield TaskId(env_id, split, level, 0)
            # A task that needs an extra takes seconds to build.
            for name, choices in {} if family.extra else family.options.items():
                yield from (TaskId(env_id, "train", levels[-1], 0, ((name, value),)) for value in choices[1:])


def lacks_screening(task_id: TaskId) -> bool:
    """Only the calculations, which lie in topic folders, have their draws screened by their mistakes."""
    is_calculation = re.search(r"\.(nasa|stem)\.\w+$", catalogue.package_of(task_id.family))
    key = catalogue.family_module(task_id.family).__name__, task_id.level
    return bool(is_calculation) and not task_id.options and key not in screening.listed()


def append(path: Path, line: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(line + "\n")


page = catalogue_page([described(env_id) for env_id in catalogue.env_ids()]) + "\n"
digests = json.loads(DIGESTS.read_text())
with_contents = {json.loads(line)["task_id"] for line in CONTENTS.read_text().splitlines()}
pinned = digests.keys() & with_contents
unpinned = [task_id for task_id in to_pin() if str(task_id) not in pinned or lacks_screening(task_id)]
if "--check" in sys.argv:
    is_stale = unpinned or PAGE.read_text(encoding="utf-8") != page
    sys.exit("The catalogue is out of date: run `make catalogue`." if is_stale else 0)

PAGE.write_text(page, encoding="utf-8")
for task_id in unpinned:
    built = Supply(task_id.family).build(task_id)
    digests.setdefault(str(task_id), built.digest[:16])
    if str(task_id) not in with_contents:
        append(CONTENTS, json.dumps({"task_id": str(task_id), **contents(built.task)}, separators=(",", ":")))
    if lacks_screening(task_id):
        module = catalogue.family_module(task_id.family).__name__.removeprefix("assaygym.tasks.")
        append(screening.LISTING, " ".join([module, str(task_id.level), *built.task.private.mistakes()]))
DIGESTS.write_text(json.dumps(digests, indent=0, sort_keys=True) + "\n")
