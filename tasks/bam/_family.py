"""Makes a family of a question: generated workpieces by default, a user's recordings with `source`."""

from dataclasses import dataclass
from functools import partial

from ..draws import Draws, require
from ..family import Family, Options
from ..task import Task
from ._generator.workpiece import draft_recording
from ._ledger import is_firm
from ._question import Evidence, Question, pose
from ._recording import KINDS, LAYERS, Kind, file_name
from ._source import SOURCE_HELP, load_entries

#: Enough to teach abstaining, and too little for always abstaining to pay.
WITHHELD_SHARE = 0.1


@dataclass(frozen=True)
class Case:
    """The `key` decides the recordings. The name is drawn apart from it, and so tells nothing about them."""

    workpiece: str
    key: int
    layers: tuple[int, ...]
    file_withheld: bool = False
    variables_withheld: tuple[str, ...] = ()


def family_of(question: Question) -> Family:
    return Family(
        draw=partial(_draw, question),
        build=partial(_build, question),
        unit=lambda case: case.workpiece,
        levels=(1, 2, 3),
        max_turns=10,
        options={"size": ("compact", "full")},
        load=partial(load_entries, question),
        source_help=SOURCE_HELP,
    )


def _draw(question: Question, rng: Draws, level: int) -> Case:
    workpiece, key = f"WID{rng.integer(100_000, 999_999)}", rng.word()
    layers = LAYERS if question.ledger else (rng.choice(LAYERS),)
    if not rng.chance(WITHHELD_SHARE):
        return Case(workpiece, key, layers)
    if level == 3 and not (question.has_twins and rng.chance(0.5)):
        absent = rng.sample(question.variables, rng.integer(1, 2))
        return Case(workpiece, key, layers, variables_withheld=tuple(absent))
    return Case(workpiece, key, layers, file_withheld=question.has_twins)


def _build(question: Question, case: Case, level: int, options: Options) -> Task:
    rng = Draws(case.key, "task")
    draft = partial(draft_recording, case.key, level=level, full=options["size"] == "full")
    needed = {} if case.file_withheld else {layer: draft(layer, question.kind) for layer in case.layers}
    if question.ledger and level >= 2 and rng.chance(0.7):
        question.ledger.bring_close([each.recording for each in needed.values()], rng)

    lacking_layer = rng.choice(case.layers)
    files = {
        file_name(case.workpiece, layer, question.kind): each.written(
            without=case.variables_withheld if layer == lacking_layer else ()
        )
        for layer, each in needed.items()
    }
    if not question.ledger:  # the pass's other file is a distractor
        other: Kind = next(kind for kind in KINDS if kind != question.kind)
        files[file_name(case.workpiece, case.layers[0], other)] = draft(case.layers[0], other).written()

    faults = frozenset[str]().union(*(each.faults for each in needed.values()))
    task = pose(question, Evidence(case.workpiece, case.layers, dict(sorted(files.items())), faults))
    if question.ledger and not case.variables_withheld:
        values = question.ledger.values(task.private.reference["answer"]["rows"])
        require(is_firm(values), "rounding could change the ranking")
    return task
