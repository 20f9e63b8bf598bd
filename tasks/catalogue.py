"""Finds the suites and families from their files. A family is imported only when it is used."""

import fnmatch
import importlib
import importlib.util
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from .family import Family

MIX_ID = "assay/mix-v0"


class BrokenFamily(ValueError):
    """A family's file cannot be imported, or declares no family."""


@dataclass(frozen=True)
class _Index:
    modules: dict[str, str]  # family id -> module
    mixes: dict[str, Path | None]  # `all` id -> the file that lists its members, once they are fixed


def env_ids() -> list[str]:
    """Returns every id that `gym.make` takes: the families and the mixes."""
    return [*sorted([*_index().modules, *_index().mixes]), MIX_ID]


def family_ids() -> list[str]:
    return sorted(_index().modules)


def is_family(env_id: str) -> bool:
    return env_id in _index().modules


def matching(pattern: str) -> list[str]:
    """Returns the families that a glob matches, or an exact id as it is. A glob never matches a mix."""
    if pattern in env_ids():
        return [pattern]
    if found := [family_id for family_id in family_ids() if fnmatch.fnmatchcase(family_id, pattern)]:
        return found
    nearest = get_close_matches(pattern, env_ids(), n=1)
    hint = f"did you mean {nearest[0]}?" if nearest else "`assay list` shows them."
    raise ValueError(f"no environment matches {pattern!r}; {hint}")


def family_module(family_id: str) -> ModuleType:
    module = _index().modules[family_id]
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise BrokenFamily(f"{family_id} cannot be loaded: importing {module} raised {error!r:.300}") from error


def package_of(family_id: str) -> str:
    """Returns the package that holds a family's file: its topic's, or its suite's where the suite has no topics."""
    return _index().modules[family_id].rpartition(".")[0]


def loadable(env_ids: Iterable[str]) -> list[str]:
    """Returns the ids whose families can be imported, and warns about each of the others."""
    found = []
    for env_id in env_ids:
        try:
            for member in [] if env_id == MIX_ID else members(env_id):
                family(member)
            found.append(env_id)
        except BrokenFamily as error:
            warnings.warn(f"{env_id} is left out: {error}", stacklevel=1)
    return found


@cache  # bounded by the number of families
def family(family_id: str) -> Family:
    module = family_module(family_id)
    declared = getattr(module, "FAMILY", None)
    if not isinstance(declared, Family):
        raise BrokenFamily(f"{module.__name__} defines no FAMILY; the name of support code starts with an underscore")
    return declared


def summary(env_id: str) -> str:
    """Returns one line on what an id asks: the first line of its file's docstring."""
    if env_id == MIX_ID:
        return "Any ids, by weight."
    if not is_family(env_id):
        return "The suite's generated families, in equal shares."
    return (family_module(env_id).__doc__ or "").strip().partition("\n")[0]


def members(env_id: str) -> list[str]:
    """Returns the families behind an id.

    The file `_all_v0.txt` in a suite's folder fixes the members of its `all-v0`. A suite without that file mixes all
    its generated families.
    """
    if is_family(env_id):
        return [env_id]
    if listing := _index().mixes[env_id]:
        return listing.read_text(encoding="utf-8-sig").split()
    return [member for member in matching(env_id.replace("all-v0", "*-v0")) if family(member).draw]


@cache
def _index() -> _Index:
    index = _Index({}, {})
    for suite, package, folder in _suites():
        for path in sorted(folder.rglob("*.py")):
            parts = path.relative_to(folder).with_suffix("").parts
            if any(part.startswith(("_", ".")) for part in parts):
                continue
            stem, version = re.fullmatch(r"(.*?)(?:_v(\d+))?", parts[-1]).groups("0")  # type: ignore[union-attr]
            family_id, module = f"{suite}/{stem.replace('_', '-')}-v{version}", ".".join([package, *parts])
            if index.modules.setdefault(family_id, module) != module:
                warnings.warn(f"{module} is left out: {index.modules[family_id]} is {family_id} already", stacklevel=1)
            index.mixes[f"{suite}/all-v0"] = None
        for listing in folder.glob("_all_v*.txt"):
            index.mixes[f"{suite}/all-{listing.stem.removeprefix('_all_')}"] = listing
    return index


def _suites() -> Iterator[tuple[str, str, Path]]:
    for marker in sorted(Path(__file__).parent.glob("[!_]*/__init__.py")):
        yield marker.parent.name, f"{__package__}.{marker.parent.name}", marker.parent
    for point in entry_points(group="assaygym.suites"):
        try:
            spec = importlib.util.find_spec(point.module)
        except Exception:  # finding a nested package runs its parents
            spec = None
        if spec and spec.submodule_search_locations:
            yield point.name, point.module, Path(spec.submodule_search_locations[0])
        else:
            warnings.warn(
                f"the suite {point.name} is left out: {point.module} is no package that can be imported", stacklevel=1
            )
