"""The text of a report: its data sheet, its change notices and its sections."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from ...draws import Draws
from .quantities import CUSTOMARY, size_of
from .report import FIGURES, Entry, Report, Section

PLANT = (
    "Stand A cools its test article with oil. A pump draws the oil from a tank through a suction line, and sends it "
    "round a main line, through the article and a water-cooled cooler, and back. The oil's properties are the same all "
    "round the loop. Take g = 9.80665 m/s², the atmosphere as p_atm = 101.3 kPa, and the Stefan-Boltzmann constant as "
    "sigma = 5.67e-8 W/(m²·K⁴). Relations are written for SI units, with temperatures in °C and rotational speeds in "
    "revolutions per second. A reserve factor is the ratio of what is available or allowed to what is demanded."
)
NOTICES = (
    "The sheet above is the first issue. A notice changes it only if it is approved, applies to this stand and has not "
    "been cancelled by an approved notice."
)


@dataclass(frozen=True)
class Typeset:
    """`first_issue` holds the numbers on the data sheet, before any change notice."""

    text: str
    first_issue: Mapping[str, float]


def typeset(rng: Draws, report: Report, terse_share: float, has_void_notices: bool) -> Typeset:
    first_issue, notices = _history(rng, report.data, has_void_notices)
    sheet = [
        f"- {symbol} = {_amount(first_issue[symbol], entry.quoted_unit)}: {entry.meaning}"
        for symbol, entry in sorted(report.data.items(), key=lambda item: item[0].lower())
    ]
    quoted = {entry.quoted_unit for entry in report.data.values()}
    conversions = [f"1 {theirs} = {size} {ours}" for ours, (theirs, size) in CUSTOMARY.items() if theirs in quoted]
    parts = ["# Design report", PLANT, "## Data sheet", "\n".join(sheet)]
    if conversions:
        parts.append(f"Conversions: {'; '.join(conversions)}.")
    if notices:
        parts += ["## Change notices", NOTICES, "\n".join(notices)]
    parts.append("## Calculations")
    parts += [_section(report, section, rng.chance(terse_share)) for section in report.sections.values()]
    parts += [
        "## Conclusion",
        f"The design margin, which is the least reserve factor minus 1, is {report.printed_margin:+.3f}.",
    ]
    return Typeset("\n\n".join(parts), first_issue)


def _history(rng: Draws, data: Mapping[str, Entry], has_void_notices: bool) -> tuple[dict[str, float], list[str]]:
    """A first issue and notices that leave each datum at its value in force, and its void value invalid."""
    first_issue = {symbol: entry.number for symbol, entry in data.items()}
    notices: list[str] = []
    cancellations: list[str] = []
    for symbol, entry in rng.shuffled(list(data.items())):
        if entry.void is None:
            continue
        story = rng.choice(["change", "change", "reprieve", "rejected", "elsewhere", "cancelled"])
        status, number = "approved, both stands" if rng.chance(0.5) else "approved, stand A", entry.void
        if story in ("change", "reprieve") or not has_void_notices:
            first_issue[symbol], number = entry.void, entry.number
            if story == "reprieve" and has_void_notices:
                cancellations.append(f"(rejected): cancels CN-{len(notices) + 1}.")
        elif story == "cancelled":
            cancellations.append(f"(approved): cancels CN-{len(notices) + 1}.")
        else:
            status = "rejected" if story == "rejected" else "approved, stand B"
        notices.append(f"({status}): the {entry.meaning} ({symbol}) becomes {_amount(number, entry.quoted_unit)}.")
    return first_issue, [
        f"- CN-{number} {text}" for number, text in enumerate(notices + rng.shuffled(cancellations), 1)
    ]


def _section(report: Report, section: Section, terse: bool) -> str:
    calculation, working = section.calculation, section.working

    def quoted(name: str) -> str:
        if name in report.data:
            unit, source = report.data[name].unit, ""
        else:
            origin = report.sections[working.sources.get(name, name)]
            unit, source = origin.calculation.unit, f" (§{origin.number})"
        return f"{name} = {_amount(working.values[name] / size_of(unit), unit)}{source}"

    result = _amount(section.printed, calculation.unit)
    title = calculation.meaning[0].upper() + calculation.meaning[1:]
    lines = [f"### §{section.number} {title}, {calculation.symbol}", f"Basis: {calculation.basis}"]
    if terse:
        lines.append(f"Working: in a spreadsheet, which holds {', '.join(calculation.inputs)}.")
    else:
        lines.append(f"Working: {calculation.symbol} = {working.relation}")
        lines.append(f"Values: {', '.join(map(quoted, calculation.inputs))}")
    return "\n".join([*lines, f"Result: {calculation.symbol} = {result}"])


def _amount(number: float, unit: str) -> str:
    return f"{Decimal(f'{number:.{FIGURES}g}'):f} {unit}".rstrip()
