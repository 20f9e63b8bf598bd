"""The tasks behind one env id under one set of options."""

import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..sandbox import Tier
from . import catalogue, disk_cache
from .building import CACHE, Built, all_options, generate, load
from .draws import Draws
from .family import SPLITS, Entry, Setup
from .hashing import digest_of
from .held_out import FAMILY_SPLITS, family_split_of
from .requirements import require_choice, require_extra, require_system_library
from .task_id import TaskId
from .tier import on_tier

DEFAULT_MIX = ("bam/all-v0", "biogas/all-v0", "nasa/all-v0", "stem/all-v0")


class BadSource(ValueError):
    """A user's source cannot be read."""


@dataclass(frozen=True)
class _Group:
    """Families that share one weight equally."""

    weight: float
    families: tuple[str, ...]


class Supply:
    """Checks an env's options, picks the task for each seed, and builds it.

    A mix leaves out the families that the options rule out. If that leaves none, it is an error.
    """

    def __init__(
        self,
        env_id: str,
        *,
        split: str | None = None,
        level: int = 1,
        source: str | os.PathLike[str] | None = None,
        salt: str | None = None,
        max_turns: int | None = None,
        tools: bool = True,
        options: Mapping[str, Any] | None = None,
        sandbox: Tier = "auto",
    ) -> None:
        self.env_id, self.level, self.salt = env_id, level, salt or ""
        self._options = dict(options or {})
        family_split = self._options.pop("families", "all")
        require_choice("families", family_split, FAMILY_SPLITS)
        usual_split = "all" if source is not None else "test" if family_split == "held-out" else "train"
        self.split = usual_split if split is None else split
        self.source = None if source is None else Path(source).expanduser().resolve()
        self._max_turns, self._tools, self._tier = max_turns, tools, sandbox
        require_choice("split", self.split, (*SPLITS, "all"))
        if not isinstance(self.salt, str):
            raise ValueError(f"salt must be a string, not {type(salt).__name__}")
        if self.source and self.salt:
            raise ValueError("salt changes generated tasks only; leave out salt or source")
        if self.source and not self.source.exists():
            raise FileNotFoundError(f"the source {source} does not exist")

        weights = self._options.pop("envs", dict.fromkeys(DEFAULT_MIX, 1)) if env_id == catalogue.MIX_ID else None
        self._offered = self._expand(weights) if env_id == catalogue.MIX_ID else [self._group(env_id, 1)]
        if family_split != "all":
            self._offered = self._only(family_split)
        self.families = {member for group in self._offered for member in group.families}
        self._check_option_names()
        self._by_level: dict[int, list[_Group]] = {}
        self._entries: dict[str, Mapping[str, Entry]] = {}
        self._groups(level)
        if self.source and not self._listed:
            raise ValueError(f"{source} holds no task of {env_id} in the split {self.split!r}")

    def __len__(self) -> int:
        """Returns the number of tasks in the source."""
        return len(self._listed)

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the source's entries, which hold closures. A copy reads the source again."""
        return {**vars(self), "_entries": {}}

    @property
    def levels(self) -> list[int]:
        """The levels at which it has tasks under these options."""
        levels = []
        for level in sorted({level for member in self.families for level in catalogue.family(member).levels}):
            with suppress(ValueError):
                self._groups(level)
                levels.append(level)
        return levels

    @cached_property
    def source_fingerprint(self) -> str | None:
        if not self.source:
            return None
        return digest_of([self._entry(member, name).fingerprint for member, name in self._listed])[:16]

    def pick(self, seed: int, level: int | None = None) -> TaskId:
        """Returns the id of the task that a seed gives.

        Consecutive seeds go through a mix's families in shuffled rounds, so that each family gets an even share.
        """
        level = self.level if level is None else level
        groups = self._groups(level)
        if self.source:
            member, name = self._listed[seed % len(self._listed)]
            return self._task_id(member, level, name)
        group = groups[Draws("group", seed).weighted([group.weight for group in groups])]
        round_number, position = divmod(seed, len(group.families))
        return self._task_id(Draws("round", round_number).shuffled(group.families)[position], level, seed)

    def find(self, task: str, level: int | None = None) -> TaskId:
        """Returns the task that an id, or a name within the source, stands for."""
        task = str(task) if self.source and type(task) is int else task
        if not isinstance(task, str):
            raise ValueError(f"task must be a task id or a name within the source, not {task!r}")
        if self.source and task.partition(":")[0] not in self.families:
            found = self._task_id(self._owner(task), self.level, task)
        else:
            found = TaskId.parse(task)
        if level is not None:
            found = replace(found, level=level)
        if found.family not in self.families:
            raise ValueError(f"{task} is not a task of {self.env_id} with these options")
        if isinstance(found.key, str) != bool(self.source):
            raise ValueError(f"{task} is rebuilt {'without' if self.source else 'with its'} source")
        require_choice("split", found.split, (*SPLITS, "all"))
        self._check(found)
        return found

    def build(self, task_id: TaskId) -> Built:
        """Returns the task, from the cache if it has been built lately."""
        if isinstance(task_id.key, int):
            key: tuple[object, ...] = (task_id, self.salt)
        else:
            key = (task_id, self.source, self._entry(task_id.family, task_id.key).fingerprint)
        return CACHE.get((*key, self._tier), lambda: self._build(task_id))

    def build_anew(self, task_id: TaskId) -> Built:
        """Builds the task without the caches in memory and on disk, to check that it comes out the same."""
        with disk_cache.bypassed():
            return self._build(task_id)

    def _build(self, task_id: TaskId) -> Built:
        family = catalogue.family(task_id.family)
        with on_tier(self._tier):
            if isinstance(task_id.key, int):
                return generate(family, task_id, self.salt)
            return load(family, task_id, self._entry(task_id.family, task_id.key))

    def max_turns(self, family_id: str) -> int:
        return self._max_turns or catalogue.family(family_id).max_turns

    def _expand(self, weights: Any) -> list[_Group]:
        check_weights(weights)
        return [self._group(pattern, weight) for pattern, weight in sorted(weights.items()) if weight]

    def _group(self, pattern: str, weight: float) -> _Group:
        families = [member for env_id in catalogue.matching(pattern) for member in catalogue.members(env_id)]
        if not catalogue.is_family(pattern) and self.split != "all":
            families = [member for member in families if self.split in catalogue.family(member).mixed_in]
        return _Group(weight, tuple(families))

    def _only(self, family_split: str) -> list[_Group]:
        """Keeps the families that are held in, or those that are held out. A group that has none is dropped."""
        groups = [
            _Group(group.weight, tuple(member for member in group.families if family_split_of(member) == family_split))
            for group in self._offered
        ]
        if not any(group.families for group in groups):
            raise ValueError(f"{self.env_id} has no {family_split} family; `assay list --json` shows each one's side")
        return [group for group in groups if group.families]

    def _check_option_names(self) -> None:
        families = [catalogue.family(member) for member in self.families]
        known = {name for family in families for name in (*family.options, *family.tags)}
        if unknown := sorted(self._options.keys() - known):
            own = f"its own options are {', '.join(sorted(known))}" if known else "it has no options of its own"
            raise ValueError(f"{self.env_id} has no option {unknown[0]!r}; {own}")
        for name, value in self._options.items():
            labels = sorted({family.tags[name] for family in families if name in family.tags})
            if labels:
                require_choice(name, _label(value), list(map(_label, labels)))

    def _groups(self, level: int) -> list[_Group]:
        if type(level) is not int:
            raise ValueError(f"level must be a whole number, not {level!r}")
        if level not in self._by_level:
            self._by_level[level] = [self._usable(group, level) for group in self._offered]
        return self._by_level[level]

    def _usable(self, group: _Group, level: int) -> _Group:
        """Keeps the group's families that match the filters and can be solved under the options."""
        usable: list[str] = []
        refusals: list[Exception] = []
        for member in group.families:
            tags = catalogue.family(member).tags
            if any(_label(tags[name]) != _label(value) for name, value in self._options.items() if name in tags):
                continue
            try:
                self._check(self._task_id(member, level, 0))
                usable.append(member)
            except ValueError as refusal:
                refusals.append(refusal)
        if not usable:
            raise refusals[0] if refusals else ValueError(f"no family of {self.env_id} has {self._options}")
        return _Group(group.weight, tuple(usable))

    def _task_id(self, family_id: str, level: int, key: int | str) -> TaskId:
        choices = catalogue.family(family_id).options
        chosen = [(name, value) for name, value in sorted(self._options.items()) if name in choices]
        off_default = tuple((name, value) for name, value in chosen if repr(value) != repr(choices[name][0]))
        return TaskId(family_id, self.split, level, key, off_default)

    def _check(self, task_id: TaskId) -> None:
        """Raises an error that says why this task cannot be played under the options, if it cannot."""
        name, family = task_id.family, catalogue.family(task_id.family)
        require_choice(f"the level of {name}", task_id.level, (1,) if self.source else family.levels)
        for option, value in task_id.options:
            require_choice(f"an option of {name}", option, list(family.options))
            require_choice(option, value, family.options[option])
        if self.source and not family.load:
            raise ValueError(f"{name} takes no source")
        if not self.source and not family.draw:
            raise ValueError(f"{name} needs a source: {family.source_help}")
        if family.extra:
            require_extra(*family.extra, user=name)
        for library, package in family.system_libraries.items():
            require_system_library(library, package, user=name)
        options = all_options(family, task_id)
        named = frozenset(options.keys() & {*self._options, *dict(task_id.options)})
        setup = Setup(task_id.level, options, self.max_turns(name), self._tools, bool(self.source), named)
        if reason := family.unsolvable(setup):
            raise ValueError(f"{name} cannot be solved with these options: {reason}")

    @cached_property
    def _listed(self) -> list[tuple[str, str]]:
        """The source's tasks in this split, as (family, name)."""
        members = dict.fromkeys(member for group in self._groups(self.level) for member in group.families)
        entries = [(member, *item) for member in members for item in self._load(member).items()]
        return [(member, name) for member, name, entry in entries if self.split in ("all", entry.split)]

    def _load(self, family_id: str) -> Mapping[str, Entry]:
        if family_id not in self._entries:
            loader = catalogue.family(family_id).load
            try:
                with on_tier(self._tier):
                    self._entries[family_id] = loader(self.source) if loader and self.source else {}
            except ValueError as error:
                raise BadSource(str(error)) from error
        return self._entries[family_id]

    def _owner(self, name: str) -> str:
        for member in dict.fromkeys(member for member, _ in self._listed) | self._entries:
            if name in self._load(member):
                return member
        examples = ", ".join(listed for _, listed in self._listed[:3])
        raise ValueError(f"the source has no task {name!r} for {self.env_id}; its names are like {examples}")

    def _entry(self, family_id: str, name: str) -> Entry:
        if name not in self._load(family_id):
            raise ValueError(f"the source has no task {name!r} for {family_id}")
        return self._load(family_id)[name]


def check_weights(weights: object) -> None:
    if not isinstance(weights, Mapping) or not weights:
        raise ValueError('envs must map ids or globs to weights, such as {"bam/*": 2, "stem/all-v0": 1}')
    for pattern, weight in weights.items():
        if type(weight) not in (int, float) or not 0 <= weight < math.inf or pattern == catalogue.MIX_ID:
            raise ValueError(f"envs gives {pattern!r} the weight {weight!r}; use other ids, and numbers from 0 up")
    if not any(weights.values()):
        raise ValueError("envs gives every id the weight 0")


def _label(value: object) -> str:
    """Normalises a tag, so that "Earth science", "earth_science" and "earth-science" are the same topic."""
    return re.sub(r"[\s_/]+", "-", str(value).strip().lower())
