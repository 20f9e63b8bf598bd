"""Reconciles a data point's oracle with its reference, so that building what the oracle says is never punished."""

import re
from collections.abc import Mapping
from dataclasses import replace

from ....graders.plant import Connection, Reference
from .._datapoint import FactValue
from .._routes import route_facts

_ARROW = re.compile(r"([\w.-]*\w)\s*(?:-+>|=>|→)\s*(?=(\w+(?:[.-]\w+)*))")
_MEDIA = {"digestate_cascade": "liquid", "gas_routing": "gas", "heat_routing": "heat"}
#: The kinds of component that the benchmark's keys name, as in `chp.exists` and `sep.source`.
_KINDS = {"chp": "chp", "bgaa": "upgrading", "sep": "separator"}


def reconciled(
    oracle: Mapping[str, FactValue], reference: Reference
) -> tuple[dict[str, FactValue], Reference, tuple[str, ...]]:
    """The oracle and the reference in agreement, and a sentence for each contradiction.

    A pipe that only the oracle names becomes optional, and so does the pipe that it takes the place of. In every
    other contradiction the oracle tells what the reference holds.
    """
    facts, contradictions = dict(oracle), []
    ids, routes = {part.id for part in reference.parts}, route_facts(reference)
    extra: list[Connection] = []
    displaced: list[Connection] = []
    for key, told in oracle.items():
        if (right := _right_value(key, told, reference)) is not None:
            contradictions.append(f"oracle.{key}: it is {told!r}, but the reference needs {right!r}")
            facts[key] = right
        own_key = _under_own_id(key, reference)
        if not isinstance(told, str) or not (pipes := _pipes(own_key, told, reference)):
            continue
        known = _pipes(own_key, routes.get(own_key, ""), reference)
        lacking = [pipe for pipe in pipes if pipe not in reference.connections]
        # Gas is told in prose, which may name further routes without arrows.
        untold = [pipe for pipe in known if pipe not in {*pipes, *reference.optional} and key != "gas_routing"]
        contradictions += [f"oracle.{key}: it names {pipe}, which the reference lacks" for pipe in lacking]
        contradictions += [f"oracle.{key}: it leaves out {pipe}, which the reference requires" for pipe in untold]
        is_rerouted = key not in _MEDIA or {pipe.source for pipe in untold} <= {pipe.source for pipe in lacking}
        if all({pipe.source, pipe.target} <= ids for pipe in lacking):
            extra += lacking
            displaced += untold if is_rerouted and lacking else []
            if not untold or (is_rerouted and lacking):
                continue
        facts[key] = routes.get(own_key, "none")
    connections = tuple(dict.fromkeys([*reference.connections, *extra]))
    optional = reference.optional.union(extra, displaced)
    return facts, replace(reference, connections=connections, optional=optional), tuple(contradictions)


def _under_own_id(key: str, reference: Reference) -> str:
    """`sep.source` is about the plant's one separator, whatever its id."""
    owner, _, name = key.rpartition(".")
    meant = [part.id for part in reference.parts if part.kind == _KINDS.get(owner)]
    return f"{meant[0]}.{name}" if len(meant) == 1 else key


def _right_value(key: str, told: FactValue, reference: Reference) -> FactValue | None:
    """The reference's value, if the one told would be scored as wrong."""
    owner, _, name = key.rpartition(".")
    if name == "exists" and owner in _KINDS and isinstance(told, bool):
        required = [part.required for part in reference.parts if part.kind == _KINDS[owner]]
        return not told if (not required if told else any(required)) else None
    owner = _under_own_id(key, reference).rpartition(".")[0]
    measure = next((part.parameters.get(name) for part in reference.parts if part.id == owner), None)
    if measure is None or isinstance(told, str) != isinstance(measure.value, str):
        return None  # such as "40 °C", which is for the model to read
    return None if measure.admits(told) else measure.value


def _pipes(key: str, text: str, reference: Reference) -> list[Connection]:
    """The connections that a fact spells with arrows or, at a separator, with ids."""
    owner, _, end = key.rpartition(".")
    kinds = {part.id: part.kind for part in reference.parts}
    if kinds.get(owner) == "separator" and end in ("source", "outlet"):
        others = [name.strip() for name in text.split(",")]
        pairs = [(other, owner) if end == "source" else (owner, other) for other in others]
        return [Connection(*pair, "liquid") for pair in pairs] if set(others) <= kinds.keys() else []
    pipes = [Connection(start, stop, _MEDIA[key]) for start, stop in _ARROW.findall(text)] if key in _MEDIA else []
    if key != "gas_routing":
        return pipes
    storage_of = {
        source: target
        for source, target, _ in reference.connections
        if (kinds[source], kinds[target]) == ("digester", "storage")
    }
    return [
        pipe if pipe in reference.connections else pipe._replace(source=storage_of.get(pipe.source, pipe.source))
        for pipe in pipes
        if {pipe.source, pipe.target} <= kinds.keys()
    ]
