"""Picks the task for a seed, also where a list of tasks, a shard or a mix's members have a say in it."""

from collections.abc import Mapping
from typing import Any

from . import catalogue
from .draws import Draws
from .supply import Supply, check_weights
from .task_id import TaskId
from .task_list import TaskList, family_of, read_task_list


class TaskStream:
    """The tasks of one env, drawn from one supply or, in a mix whose members have their own options, from several.

    `tasks` restricts it to a list. `shard=(rank, count)` keeps one of `count` disjoint parts of the tasks. `settings`
    are the arguments of `Supply`.
    """

    def __init__(self, env_id: str, tasks: TaskList | None, shard: tuple[int, int], **settings: Any) -> None:
        if not (isinstance(shard, tuple | list) and list(map(type, shard)) == [int, int] and 0 <= shard[0] < shard[1]):
            raise ValueError(f"shard is (rank, count), with the rank from 0 to count - 1, not {shard!r}")
        self._rank, self._shards = shard
        listed = None if tasks is None else read_task_list(tasks)
        options = settings["options"] = dict(settings["options"])
        if listed and env_id == catalogue.MIX_ID:
            options.setdefault("envs", dict.fromkeys(sorted(map(family_of, listed)), 1))
        members = options.get("envs") if env_id == catalogue.MIX_ID else None
        if isinstance(members, Mapping) and any(isinstance(member, Mapping) for member in members.values()):
            del options["envs"]
            self._weights, self.supplies, options["envs"] = _own_supplies(members, settings)
        else:
            self._weights, self.supplies = [1.0], [Supply(env_id, **settings)]
        #: The families' and the mix's options as they are recorded: of a member's source, only the fingerprint.
        self.options = options
        self.families = {family for supply in self.supplies for family in supply.families}
        self.listed = [self.find(task) for task in listed or [] if family_of(task) in self.families]
        if listed and not self.listed:
            raise ValueError(f"the list holds no task of {env_id}")
        counts = [len(self.listed)] if self.listed else [len(supply) for supply in self.supplies if supply.source]
        if min(counts, default=self._shards) < self._shards:
            raise ValueError(f"{min(counts)} tasks cannot be shared among {self._shards} shards")

    @property
    def size(self) -> int | None:
        """The number of tasks in a list or a source, or None if the tasks are generated and so endless."""
        if self.listed or (len(self.supplies) == 1 and self.supplies[0].source):
            return len(self._own_places(len(self.listed or self.supplies[0])))
        return None

    @property
    def default_reward(self) -> str | None:
        """The reward that all its families default to, or None where they differ."""
        rewards = {catalogue.family(member).reward for member in self.families}
        return rewards.pop() if len(rewards) == 1 else None

    def pick(self, seed: int, level: int | None = None) -> TaskId:
        """Returns the id of the task that a seed gives. Seeds from 0 go through a list or a source in turn."""
        if self.listed:
            task_id = self.listed[self._place(seed, len(self.listed))]
            return task_id if level is None else self.find(str(task_id), level)
        own_seed, supply = seed * self._shards + self._rank, self.supplies[0]
        if len(self.supplies) > 1:
            supply = self.supplies[Draws("member", own_seed).weighted(self._weights)]
            level = None if supply.source else level
        return supply.pick(self._place(seed, len(supply)) if supply.source else own_seed, level)

    def find(self, task: str, level: int | None = None) -> TaskId:
        """Returns the task that an id, or a name within a source, stands for."""
        refusals = []
        for supply in self.supplies:
            try:
                return supply.find(task, level)
            except ValueError as refusal:
                refusals.append((family_of(str(task)) not in supply.families, refusal))
        raise min(refusals, key=lambda item: item[0])[1]

    def supply_of(self, task_id: TaskId) -> Supply:
        loaded = isinstance(task_id.key, str)
        return next(item for item in self.supplies if task_id.family in item.families and bool(item.source) == loaded)

    def _own_places(self, count: int) -> range:
        return range(self._rank, count, self._shards)

    def _place(self, seed: int, count: int) -> int:
        places = self._own_places(count)
        return places[seed % len(places)]


def _own_supplies(
    members: Mapping[str, Any], settings: dict[str, Any]
) -> tuple[list[float], list[Supply], dict[str, Any]]:
    """Makes a supply for each member of a mix. It returns their weights, the supplies, and the members as recorded.

    A member is a weight, or a mapping with any of `weight`, `level`, `source` and its families' options.
    """
    described = {name: dict(item) if isinstance(item, Mapping) else {"weight": item} for name, item in members.items()}
    check_weights({name: member.setdefault("weight", 1) for name, member in described.items()})
    weights, supplies = [], list[Supply]()
    for name, member in sorted(described.items()):
        options = settings["options"] | {key: member[key] for key in member.keys() - {"weight", "level", "source"}}
        own = settings | {"options": options}
        if "source" in member:
            own |= {"source": member["source"], "salt": None, "level": 1}
        supply = Supply(name, **own | {"level": member.get("level", own["level"])})
        if supply.source and any(other.source and other.families & supply.families for other in supplies):
            raise ValueError(f"envs gives a family of {name} two sources; put their data into one")
        if "source" in member:
            member["source"] = supply.source_fingerprint
        if member["weight"]:
            weights.append(member["weight"])
            supplies.append(supply)
    return weights, supplies, described
