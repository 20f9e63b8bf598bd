"""Describes the catalogue, as data for `assay list` and as the manual's page of environments."""

from itertools import groupby
from typing import Any

from . import catalogue
from .held_out import family_split_of

_INTRODUCTION = """# Environments

`assay list --markdown` writes this page from the family files. Each suite's own page says what its levels mean. Every
label is also a filter of the suite's mix, as in `gym.make("nasa/all-v0", topic="optics")`. The option
`families="held-out"` picks the families that are marked **held out**."""


def described(env_id: str) -> dict[str, Any]:
    is_mix = env_id == catalogue.MIX_ID
    members = catalogue.loadable(catalogue.family_ids()) if is_mix else catalogue.members(env_id)
    families = [catalogue.family(member) for member in members]
    turns = {family.max_turns for family in families}
    alone = catalogue.is_family(env_id)
    return {
        "id": env_id,
        "summary": catalogue.summary(env_id),
        "levels": sorted({level for family in families for level in family.levels}),
        "max_turns": turns.pop() if len(turns) == 1 else None,
        "options": {name: list(choices) for family in families for name, choices in family.options.items()},
        "tags": dict(families[0].tags) if alone else {},
        "families": family_split_of(env_id) if alone else None,
        "generated": any(family.draw for family in families),
        "takes_source": any(family.load for family in families),
    }


def level_range(levels: list[int]) -> str:
    unbroken = len(levels) > 3 and levels == list(range(levels[0], levels[-1] + 1))
    return f"{levels[0]}–{levels[-1]}" if unbroken else " ".join(map(str, levels))


def catalogue_page(rows: list[dict[str, Any]]) -> str:
    sections = [_INTRODUCTION]
    for suite, members in groupby(rows, key=lambda row: row["id"].partition("/")[0]):
        lines = ["| Id | Levels | Labels and options | Task |", "|---|---|---|---|"]
        for row in sorted(members, key=lambda row: (row["tags"].get("topic", ""), row["tags"].get("source_task", ""))):
            options = [*row["options"], *["source"] * row["takes_source"]] if suite != "assay" else ["envs"]
            held_out = ["**held out**"] if row["families"] == "held-out" else []
            labels = ", ".join([*held_out, *row["tags"].values(), *(f"`{name}=`" for name in options)])
            summary = row["summary"].replace("|", "\\|")
            lines.append(f"| `{row['id']}` | {level_range(row['levels'])} | {labels} | {summary} |")
        sections.append(f"## {suite}\n\n" + "\n".join(lines))
    return "\n\n".join(sections)
