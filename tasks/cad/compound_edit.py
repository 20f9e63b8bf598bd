"""Make several edits that interact, on features named by relation, in a program that works on sibling parts too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ...graders import Verdict
from ...sandbox import Files
from ..draws import Draws, require
from ..family import Family, Options
from ..hashing import digest_of
from ..programs import assemble
from ..task import Attempt, Private, Public, Task
from ..tier import CHOSEN_TIER, on_tier
from ._compound.edits import EDITS, LAST_KEY, QUANTITIES
from ._compound.judge import PARTIAL_CREDIT, Judge, build_trial
from ._compound.layout import Design
from ._compound.names import KINDS, Name, draw_name, pick
from ._compound.orders import Sibling, Step, carried_out, draw_siblings, goes_wrong, lines_of, program, with_instead
from ._compound.plates import Plate
from ._compound.prompt import prompt
from ._edits import survey
from ._judge import TESTS_ALLOWED
from ._task import _PROGRAM, _TEST, EXTRA, MAX_TURNS, SYSTEM_LIBRARIES

_METHOD = (
    "The program has to work on plates that I cannot see, so it reads every feature's dimensions from the faces of the "
    "solid. It then finds each named feature by its relation, changes the dimensions step by step, and models the "
    "plate again."
)


@dataclass(frozen=True)
class Difficulty:
    design: Design
    steps: int
    links: int  # how many other features a name may lead through
    ranks: int  # 2 allows "the second tallest"
    siblings: int

    @classmethod
    def at(cls, level: int) -> "Difficulty":
        design = Design(
            kinds=tuple(KINDS)[: level + 1],
            fewest=2 if level < 6 else 3,
            counterbores=level >= 5,
            ports=level >= 7,
            posed=level >= 8,
            overlaps=level >= 9,
        )
        return cls(design, 2 + 2 * level // 3, (level + 3) // 5, 1 if level < 6 else 2, 3 if level < 9 else 5)


@dataclass(frozen=True)
class Case:
    """The plates are drawn from `key` when the task is built, since most that are tried cannot take the order."""

    steps: tuple[Step, ...]
    key: int


def draw(rng: Draws, level: int) -> Case:
    difficulty = Difficulty.at(level)
    edits = {name: edit for name, edit in EDITS.items() if edit.level <= level}
    keys = rng.sample(list(dict.fromkeys(edit.key for edit in edits.values())), difficulty.steps)
    steps = []
    for key in sorted(keys, key=lambda key: key == LAST_KEY):
        names = tuple(
            draw_name(rng, kind, difficulty.design.kinds, difficulty.links, difficulty.ranks)
            for kind in QUANTITIES[key].kinds
        )
        steps.append(Step(rng.choice([name for name, edit in edits.items() if edit.key == key]), names))
    return Case(tuple(steps), rng.integer(0, 10**12))


def build(case: Case, level: int, options: Options) -> Task:
    difficulty = Difficulty.at(level)
    design = difficulty.design
    siblings = draw_siblings(Draws(case.key), design, case.steps, difficulty.siblings)
    require(all(goes_wrong(rival, siblings[1:]) for rival in _rivals(case.steps, level)), "a clause is never tested")
    solution = program(design, lines_of(case.steps))
    trials = tuple(build_trial(sibling, solution) for sibling in siblings)
    visible, tier = trials[0].part, CHOSEN_TIER.get()
    files = Files({"part.step": visible.step})
    judge = Judge(trials, files)
    test = (
        "Runs the program's `edit` on this plate at the nominal values, and says whether the result is the required "
        f"solid. It tries no sibling. It can be called {TESTS_ALLOWED} times."
    )
    schema = {"type": "string", "description": "A complete program that defines edit(shape, values)."}
    public = Public(
        prompt(design, case.steps, siblings[0].values, difficulty.siblings, PARTIAL_CREDIT),
        program=replace(_PROGRAM, noun="a program that defines `edit(shape, values)`"),
        files=files,
        libraries="cadquery",
        tools=(replace(_TEST, description=test, parameter_schema=schema),),
    )

    def render(verdict: Verdict | None) -> Any:
        from . import _picture

        with on_tier(tier):
            return _picture.render(visible.brep, verdict)

    solids = {f"target-{number}.bin": trial.part.targets[0].brep for number, trial in enumerate(trials)}
    solids |= {f"sibling-{number}.step": trial.part.step for number, trial in enumerate(trials) if number}
    probes = sum(len(gauge.probes) for trial in trials for gauge in trial.gauges)
    private = Private(
        grade=judge.grade,
        solution=lambda: _attempt(solution, _METHOD),
        mistakes=lambda: {
            name: _attempt(program(design, lines), explanation)
            for name, explanation, lines in _mistakes(case.steps, siblings, level)
        },
        reference={"nominal": siblings[0].values, "hidden": [sibling.values for sibling in siblings[1:]]},
        reference_files=lambda: solids,
        start_tools=judge.start_tools,
        render=render,
        held_bytes=sum(map(len, solids.values()))
        + sum(len(trial.part.brep) + len(trial.part.targets[0].witnesses) for trial in trials)
        + 250 * probes,
    )
    return Task(public, private, unit="order-" + digest_of(_order(case))[:12])


def _order(case: Case) -> tuple[Step, ...]:
    """The same steps in any sequence fall in one split."""
    return tuple(sorted(case.steps, key=lambda step: step.key))


def _attempt(source: str, explanation: str) -> Attempt:
    look = assemble(survey, last_line="survey('part.step')")
    return Attempt(program=source, calls=(("python", look), ("test", source)), explanation=explanation)


def _mistakes(steps: tuple[Step, ...], siblings: list[Sibling], level: int) -> Iterator[tuple[str, str, list[str]]]:
    """Each has a name, an explanation and the lines of its `edit`. A misread order counts only where it matters."""
    visible, lines = siblings[0], lines_of(steps)
    yield (
        "nominal-only",
        "Hard-codes the nominal values, so it is wrong at all others.",
        [re.sub(r"values\['(\w+)'\]", lambda match: repr(visible.values[match[1]]), line) for line in lines],
    )
    yield (
        "hard-coded-coordinates",
        "Finds the features where they lie in this plate, so it finds none in a sibling.",
        _by_coordinates(steps, visible),
    )
    if goes_wrong(steps, siblings, find_first=True):
        explanation = "Finds every feature on the original plate, although earlier steps change what a name picks."
        yield "stale-names", explanation, lines_of(steps, find_first=True)

    misreadings = {
        ("wrong-feature", "Ranks features from the wrong end, and so changes a look-alike."): [
            with_instead(steps, step, replace(step, names=(replace(name, greatest=not name.greatest), *step.names[1:])))
            for step in steps
            for name in step.names[:1]
        ],
        ("wrong-way", "Makes a change another way, so the wrong things move or stay."): _rivals(steps, level),
        ("step-left-out", "Leaves out one step of the order."): [with_instead(steps, step) for step in reversed(steps)],
        ("steps-reversed", "Makes the steps from last to first, although they depend on one another."): [
            list(reversed(steps))
        ],
    }
    for (name, explanation), orders in misreadings.items():
        if wrong := next((order for order in orders if goes_wrong(order, siblings)), None):
            yield name, explanation, lines_of(wrong)


def _rivals(steps: tuple[Step, ...], level: int) -> list[list[Step]]:
    """The orders that make one of the changes in another way."""
    return [
        with_instead(steps, step, replace(step, edit=name))
        for step in steps
        for name, rival in EDITS.items()
        if rival.key == step.key and name != step.edit and rival.level <= level
    ]


def _by_coordinates(steps: tuple[Step, ...], visible: Sibling) -> list[str]:
    def lookup(name: Name, plate: Plate) -> str:
        feature = pick(plate, name)
        if name.kind == "row":
            condition = f"each.side == {feature.side!r} and each.count == {feature.count}"
        else:
            condition = f"math.hypot(each.x - {feature.x:.2f}, each.y - {feature.y:.2f}) < 0.01"
        return f"next(each for each in plate.{KINDS[name.kind][0]} if {condition})"

    lines = []
    for index, step in enumerate(steps):
        plate = carried_out(visible.before, steps[:index], visible.values)
        variables = [name.kind.split()[-1] for name in step.names]
        lines += [f"{variable} = {lookup(name, plate)}" for variable, name in zip(variables, step.names, strict=True)]
        lines.append(EDITS[step.edit].code.format(*variables, v=f"values[{step.key!r}]"))
    return lines


FAMILY = Family(
    draw=draw,
    build=build,
    unit=_order,
    levels=tuple(range(1, 11)),
    max_turns=MAX_TURNS,
    extra=EXTRA,
    system_libraries=SYSTEM_LIBRARIES,
)
