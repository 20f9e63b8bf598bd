"""Flags that several commands share, among them the options of `gym.make`."""

import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..tasks import catalogue
from ..tasks.task_id import option_value

_PANEL = "Environment options"

Env = Annotated[str, Argument(metavar="ENV", help="An id, as `assay list` shows them.")]
Envs = Annotated[list[str], Argument(metavar="ENV...", help='Ids, or globs such as "stem/*".')]
TrajectoryFiles = Annotated[list[Path], Argument(metavar="FILE...", help="Trajectory files, plain or .gz.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Force = Annotated[bool, Option("--force", help="Overwrite an existing result.")]
Seed = Annotated[int, Option(min=0, help="The seed of the task, or of the first task.")]
Workers = Annotated[int | None, Option(min=1, help="How many episodes run at once.")]
Salt = Annotated[str | None, Option(help="The private string of a held-out task set.", rich_help_panel=_PANEL)]
Source = Annotated[Path | None, Option(help="A file or folder of real data.", rich_help_panel=_PANEL)]
Sandbox = Annotated[str | None, Option(help="auto (default), namespaces or landlock.", rich_help_panel=_PANEL)]


def env_options(
    split: Annotated[str | None, Option(help="train (default), validation or test.", rich_help_panel=_PANEL)] = None,
    families: Annotated[
        str | None, Option(help="all (default), held-in or held-out: a split by family.", rich_help_panel=_PANEL)
    ] = None,
    level: Annotated[
        int | None, Option(help="From 1 (default) up; `assay list` shows them.", rich_help_panel=_PANEL)
    ] = None,
    reward: Annotated[str | None, Option(help="success or partial; by family.", rich_help_panel=_PANEL)] = None,
    persistent: Annotated[
        bool | None,
        Option("--persistent/--no-persistent", help="Keep the python tool's state; by family.", rich_help_panel=_PANEL),
    ] = None,
    max_turns: Annotated[int | None, Option("--max-turns", "--max_turns", rich_help_panel=_PANEL)] = None,
    tools: Annotated[bool | None, Option("--tools/--no-tools", rich_help_panel=_PANEL)] = None,
    protocol: Annotated[str | None, Option(help="text (default) or native.", rich_help_panel=_PANEL)] = None,
    open_reasoning: Annotated[
        str | None,
        Option(metavar="MARK", help="The chat template opens reasoning, and this ends it.", rich_help_panel=_PANEL),
    ] = None,
    tasks: Annotated[Path | None, Option(help="A file with a task id on each line.", rich_help_panel=_PANEL)] = None,
    shard: Annotated[
        str | None, Option(metavar="RANK/COUNT", help="One part of the tasks.", rich_help_panel=_PANEL)
    ] = None,
    source: Source = None,
    salt: Salt = None,
    sandbox: Sandbox = None,
    limits: Annotated[str | None, Option(help="As seconds=5,memory_mb=512.", rich_help_panel=_PANEL)] = None,
    own: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help='A family\'s option; for a mix, envs="bam/*=2,stem/*=1".',
            rich_help_panel=_PANEL,
        ),
    ] = None,
) -> dict[str, Any]:
    """The flags that were given, as keyword arguments of `gym.make`."""
    options: dict[str, Any] = {"split": split, "level": level, "reward": reward, "max_turns": max_turns, "tools": tools}
    options |= {"protocol": protocol, "source": source, "salt": salt, "sandbox": sandbox}
    options |= {"persistent": persistent, "open_reasoning": open_reasoning, "tasks": tasks, "families": families}
    options["shard"] = _shard(shard) if shard else None
    options["limits"] = _numbers(limits) if limits else None
    for name, value in map(key_and_value, own or []):
        loaded = map(catalogue.family, catalogue.loadable(catalogue.family_ids()))
        if name != "envs" and not any(name in family.options or name in family.tags for family in loaded):
            raise ValueError(f"no family has the option {name!r}; `assay list --json` shows each one's own")
        options[name] = _numbers(value) if name == "envs" else option_value(value)
    return {name: value for name, value in options.items() if value is not None}


def with_env_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the flags of `env_options`, which it receives together as its first parameter."""
    shared = inspect.signature(env_options).parameters
    parameters = [*list(inspect.signature(command).parameters.values())[1:], *shared.values()]

    @functools.wraps(command)
    def flagged(**flags: Any) -> None:
        command(env_options(**{name: flags.pop(name) for name in shared}), **flags)

    flagged.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flagged.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flagged


def key_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"{text!r} must have the form key=value")
    return name.strip(), value.strip()


def band(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, re.split("[,:]", text))
    except ValueError:
        raise ValueError(f"a band is two numbers, as in 0.2,0.8, not {text!r}") from None
    return low, high


def _shard(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d+)/(\d+)", text.strip())):
        raise ValueError(f"a shard is a rank and a count, as in 0/4, not {text!r}")
    return int(found[1]), int(found[2])


def _numbers(text: str) -> dict[str, Any]:
    pairs = [key_and_value(part) for part in text.split(",")]
    try:
        return {name: int(value) if value.isdigit() else float(value) for name, value in pairs}
    except ValueError:
        raise ValueError(f"each value in {text!r} must be a number") from None
