"""`assay list` and `assay doctor`: what there is, and what this machine can run."""

import platform
from importlib import metadata, util
from typing import Annotated, Any, cast

import typer

from .. import sandbox as sandboxes
from ..tasks import catalogue
from ..tasks.requirements import require_choice
from . import flags
from .console import say, say_json, say_table

app = typer.Typer()

_EXTRAS = {
    "cad": "cadquery",
    "models": "openai",
    "parquet": "pyarrow",
    "ray": "ray",
    "trl": "trl",
    "inspect": "inspect_ai",
    "serve": "openenv",
    "mcp": "mcp_types",
}


@app.command("list")
def list_envs(
    env: Annotated[str | None, typer.Argument(metavar="[ENV]", help="An id or a glob.")] = None,
    as_json: flags.Json = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the manual's catalogue page.")] = False,
) -> None:
    """The catalogue of environments."""
    from ..tasks.listing import catalogue_page, described, level_range

    rows = [described(env_id) for env_id in catalogue.loadable(catalogue.matching(env) if env else catalogue.env_ids())]
    if as_json:
        say_json(rows)
    elif markdown:
        say(catalogue_page(rows))
    else:
        cells = [(row["id"], level_range(row["levels"]), row["max_turns"], row["summary"]) for row in rows]
        say_table(["id", "levels", "turns", "task"], cells)


@app.command()
def doctor(sandbox: flags.Sandbox = None, as_json: flags.Json = False) -> None:
    """The sandbox tier in force, and what it guarantees on this machine."""
    require_choice("sandbox", sandbox, (None, "auto", "namespaces", "landlock"))
    tier = sandboxes.tier_in_force(cast(sandboxes.Tier, sandbox or "auto"))
    facts: dict[str, Any] = {
        "assaygym": metadata.version("assaygym"),
        "python": platform.python_version(),
        "tier": tier,
        "concurrent_calls": sandboxes.concurrency(),
        "guarantees": sandboxes.guarantees(tier),
        "extras": [extra for extra, module in _EXTRAS.items() if util.find_spec(module)],
    }
    if as_json:
        say_json(facts)
        return
    say(f"assaygym {facts['assaygym']} on Python {facts['python']}; extras: {', '.join(facts['extras']) or 'none'}")
    say(f"Sandbox tier: {tier}, {facts['concurrent_calls']} calls at once")
    for line in facts["guarantees"]:
        say(f"- {line}")
