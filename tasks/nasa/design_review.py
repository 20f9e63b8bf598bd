"""Find the root errors in a design report whose calculations feed one another, and correct its margin."""

import json
from contextlib import suppress
from dataclasses import dataclass

from ..draws import Draws, Redraw, require
from ..family import Family, Options
from ..mistakes import mistake
from ..task import Attempt, Private, Public, Task
from ._review.checking import (
    SECTIONS,
    apply,
    corrected_margin,
    corrected_values,
    is_wrong,
    printed_values,
    root_errors,
)
from ._review.demonstration import answer_of, program
from ._review.grading import ANSWER, MARGIN, grade_review
from ._review.outline import draw_outline
from ._review.quantities import rounded
from ._review.report import Habits, Report
from ._review.typesetting import typeset

#: The share of reports with no error, which is all that approving every report earns.
SOUND_SHARE = 0.03
SECTIONS_PER_LEVEL = 5
DRAFTS = 150


@dataclass(frozen=True)
class Difficulty:
    """Errors `interact` from level 4: they change regimes and cancel, and not every change notice is in force."""

    sections: int
    least_checks: int
    errors: tuple[int, int]
    habits: Habits
    terse_share: float
    interact: bool

    @classmethod
    def at(cls, level: int) -> "Difficulty":
        return cls(
            sections=4 + SECTIONS_PER_LEVEL * (level - 1),
            least_checks=1 + 2 * level // 3,
            errors=(1 + level // 4, 1 + 2 * level // 3),
            habits=Habits(customary=0.4, revised=0.3 if level >= 2 else 0, disguised=0.5 if level >= 4 else 0),
            terse_share=max(level - 4, 0) / 8,
            interact=level >= 4,
        )


@dataclass(frozen=True)
class Case:
    """`key` draws the graph and the data. The rest is drawn apart, so that discarded drafts do not change its odds."""

    errors: int
    changes_regime: bool
    cancels: bool
    key: int


def draw(rng: Draws, level: int) -> Case:
    difficulty = Difficulty.at(level)
    errors = 0 if rng.chance(SOUND_SHARE) else rng.integer(*difficulty.errors)
    interact = difficulty.interact and errors > 0
    return Case(errors, interact and rng.chance(0.6), interact and rng.chance(0.5), rng.word())


def draft(rng: Draws, case: Case, difficulty: Difficulty) -> Report:
    outline = draw_outline(rng, difficulty.sections, difficulty.least_checks)
    faulty = set(rng.sample(sorted(outline.sections), case.errors))
    report = Report(rng, outline, difficulty.habits, faulty, case.cancels)
    margin, printed = round(report.margin, 6), round(report.printed_margin, 6)
    require(printed > 0.02, "the author would not have issued a report that fails")
    require(-0.8 < margin < 3 and abs(margin) > 2 * MARGIN.absolute, "the margin is extreme, or too close to call")
    require(abs(report.rounded_margin() - margin) < 0.3 * MARGIN.absolute, "rounding moves the margin")
    require(not faulty or abs(margin - printed) > 3 * MARGIN.absolute, "the report's own margin would pass")
    require(not case.changes_regime or any(each.changes_regime for each in report.sections.values()), "no new regime")
    return report


def write_report(case: Case, difficulty: Difficulty) -> Report:
    for attempt in range(DRAFTS):
        with suppress(Redraw):
            return draft(Draws(case.key, attempt), case, difficulty)
    raise Redraw("no draft made a fair report")


BRIEF = """You are the checker of the design report below. It may hold any number of errors, or none.

The description of the stand, the data and each section's title and basis are right. A section's working and result \
may be wrong: it may use a wrong relation or one outside its regime, slip on a unit, or take a value from the wrong \
place. Later sections carry a wrong result on. A section's inputs are among the symbols that it lists, and not \
all of those need matter. Each symbol stands for the datum or the section's result of that name.

Judge each section on its own. Work out what its basis calls for from the data in force and from the results that the \
earlier sections print for its inputs, even where those are wrong. Those same printed results decide its regime or \
governing case. The section is a root error if its result is more than 1% from that. A section that only inherits an \
error is not one, even if the correction would put it in another regime. No section is a close call: each is within \
0.1% or is more than 3% out.

Then rework the whole report from the data in force, choosing every regime and governing case anew, and find the \
corrected design margin."""

ASKED = """The answer is a JSON object with exactly these keys:
- `errors`: a list, in any order and empty if there are none, with one object for each root error. Its `section` is \
the section's number, as an integer. Its `result` is what the section should have printed when judged on its own, as \
above, in the unit of its printed result, within 1%.
- `margin`: the corrected design margin, as a fraction, within ±0.01. It may be negative.

For partial credit, the root errors share 60% of the score, each counting only with its right `result`, and the margin \
has 40%. Each entry that names any other section, or names one again, halves the score. A report with no error gives \
no partial credit."""

METHOD = (
    "I rework each section from the data in force and the printed results that feed it, which tells root errors from "
    "inherited ones. Then I rework the whole chain from the data alone, and take the least reserve factor."
)


@mistake("Blames every section that differs from the corrected chain, even those that inherit.", instead_of=root_errors)
def blames_the_heirs() -> list[dict[str, float]]:
    values, errors = corrected_values(), []
    for number, _, printed, unit, relation in SECTIONS:
        result = apply(relation, values) / unit
        if is_wrong(printed, result):
            errors.append({"section": number, "result": float(f"{result:.5g}")})
    return errors


@mistake("Stops at the first error, as if all that follows were its consequence.", instead_of=root_errors)
def stops_at_the_first_error() -> list[dict[str, float]]:
    values = printed_values()
    for number, _, printed, unit, relation in SECTIONS:
        result = apply(relation, values) / unit
        if is_wrong(printed, result):
            return [{"section": number, "result": float(f"{result:.5g}")}]
    return []


@mistake("Takes the report's rounding for errors.", instead_of=is_wrong)
def flags_rounding(printed: float, result: float) -> bool:
    return abs(printed / result - 1) > 1e-6


@mistake("Corrects each section, but does not carry the corrections downstream.", instead_of=corrected_values)
def corrections_not_carried() -> dict[str, float]:
    values = printed_values()
    return {symbol: apply(relation, values) for _, symbol, _, _, relation in SECTIONS}


@mistake("Reworks only the check that governed in the report.", instead_of=corrected_margin)
def keeps_the_governing_check() -> float:
    printed = printed_values()
    governing = min((symbol for symbol in printed if symbol.startswith("RF_")), key=lambda symbol: printed[symbol])
    return corrected_values()[governing] - 1


@mistake("Gives the least reserve factor as the margin.", instead_of=corrected_margin)
def reserve_factor_as_margin() -> float:
    return min(value for symbol, value in corrected_values().items() if symbol.startswith("RF_"))


MISTAKES = (
    blames_the_heirs,
    stops_at_the_first_error,
    flags_rounding,
    corrections_not_carried,
    keeps_the_governing_check,
    reserve_factor_as_margin,
)


def build(case: Case, level: int, options: Options) -> Task:
    difficulty = Difficulty.at(level)
    report = write_report(case, difficulty)
    pages = typeset(Draws(case.key, "typesetting"), report, difficulty.terse_share, difficulty.interact)
    roots = [section for section in report.sections.values() if section.working.error]
    reference = {
        "errors": [{"section": section.number, "result": rounded(section.due, 5)} for section in roots],
        "margin": round(report.margin, 4),
    }
    in_force = {symbol: entry.number for symbol, entry in report.data.items()}
    rules = {symbol: section.calculation.rule for symbol, section in report.sections.items()}

    def mistakes() -> dict[str, Attempt]:
        as_worked = {symbol: section.working.relation for symbol, section in report.sections.items()}
        programs = {item.name: (program(report, in_force, rules, item.swap), item.explanation) for item in MISTAKES}
        programs["ignores-change-notices"] = (
            program(report, pages.first_issue, rules, {}),
            "Checks against the first issue of the data sheet.",
        )
        programs["trusts-the-relations"] = (
            program(report, in_force, as_worked, {}),
            "Checks the values and the arithmetic, but keeps the author's relations and regimes.",
        )
        attempts = {
            name: Attempt(answer_of(source), source, explanation=why) for name, (source, why) in programs.items()
        }
        return {
            name: attempt
            for name, attempt in attempts.items()
            if grade_review(json.dumps(attempt.answer), reference).outcome == "wrong_answer"
        }

    public = Public(f"{BRIEF}\n\n{pages.text}\n\n{ASKED}", answer=ANSWER, describes_answer=True, libraries="scipy")
    private = Private(
        grade=lambda reply, runner: grade_review(reply, reference),
        solution=lambda: Attempt(reference, program(report, in_force, rules, {}), explanation=METHOD),
        mistakes=mistakes,
        reference=reference,
    )
    return Task(public, private, unit=f"report-{case.key:016x}")


FAMILY = Family(
    draw=draw,
    build=build,
    levels=tuple(range(1, 11)),
    max_turns=10,
    tags={"topic": "design-review", "collection": "challenge"},
    reward="partial",
)
