"""The three scores. An omission lowers only the first, a wrong value only the second, an addition only the third."""

import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass

from ..verdict import Outcome, Verdict
from .graph import Connection, Malformed, Plant, TooLarge, read_plant
from .wanted import Reference

CHECKS = ("completeness", "measures", "no_inventions")
_FOREIGN_KIND_CAP = 0.5
_FAULTS_NAMED = 8


@dataclass(frozen=True)
class Comparison:
    """A plant beside its reference. What is missing or wrong goes by the reference's ids, the rest by the plant's."""

    reference: Reference
    plant: Plant
    partners: Mapping[str, str]
    missing_parts: tuple[str, ...]
    missing_connections: tuple[Connection, ...]
    wrong_values: tuple[tuple[str, str, object], ...]  # part, parameter, and the value found
    invented_components: tuple[str, ...]
    invented_connections: tuple[Connection, ...]

    @property
    def measures_checked(self) -> int:
        return sum(len(part.measures) for part in self.reference.parts if part.id in self.partners)

    @property
    def completeness(self) -> float:
        parts = _share_without(len(self.missing_parts), sum(part.required for part in self.reference.parts))
        connections = _share_without(len(self.missing_connections), len(self.reference.required_connections))
        return (parts + connections) / 2

    @property
    def measures(self) -> float:
        return _share_without(len(self.wrong_values), self.measures_checked)

    @property
    def no_inventions(self) -> float:
        components = _share_without(len(self.invented_components), len(self.plant.components))
        connections = _share_without(len(self.invented_connections), len(self.plant.connections))
        known = {part.kind for part in self.reference.parts}
        cap = 1 if all(component.kind in known for component in self.plant.components) else _FOREIGN_KIND_CAP
        return min(cap, (components + connections) / 2)

    def faults(self) -> list[str]:
        """A line for each difference. What the plant's author wrote is quoted, and cut short."""
        parts = {part.id: part for part in self.reference.parts}
        quote = reprlib.repr
        return [
            *(f"missing: {parts[name].kind} {name}" for name in self.missing_parts),
            *(f"missing: {connection}" for connection in self.missing_connections),
            *(
                f"wrong: {name}.{parameter} is {quote(found)}, not {parts[name].measures[parameter].value!r}"
                for name, parameter, found in self.wrong_values
            ),
            *(f"invented: {quote(name)}" for name in self.invented_components),
            *("invented: {} -> {} ({})".format(*map(quote, connection)) for connection in self.invented_connections),
        ]

    def verdict(self) -> Verdict:
        """The score is the product of the three, since their mean would pay well for one lone flare."""
        checks = {name: float(getattr(self, name)) for name in CHECKS}
        score = math.prod(checks.values()) if self.measures_checked else 0.0
        faults = self.faults()
        if len(faults) > _FAULTS_NAMED:
            faults[_FAULTS_NAMED:] = [f"and {len(faults) - _FAULTS_NAMED} more"]
        if not self.measures_checked:
            faults.append("no value could be checked")
        summary = f"overall {sum(checks.values()) / len(checks):.3f}"
        return Verdict("success" if score == 1 else "wrong_answer", score, checks, "; ".join([summary, *faults]), self)


def compare(reference: Reference, plant: Plant) -> Comparison:
    """The differences under the best pairing. Raises `TooLarge` if that pairing cannot be proved the best."""
    from .pairing import pair  # brings in numpy

    partners = pair(reference, plant)
    components = {component.id: component for component in plant.components}
    images = {
        connection: Connection(partners[connection.source], partners[connection.target], connection.medium)
        for connection in reference.connections
        if connection.source in partners and connection.target in partners
    }
    present, expected = set(plant.connections), set(images.values())
    wrong_values = [
        (part.id, name, found)
        for part in reference.parts
        if part.id in partners
        for name, measure in part.measures.items()
        if not measure.admits(found := components[partners[part.id]].values.get(name))
    ]
    return Comparison(
        reference,
        plant,
        partners,
        missing_parts=tuple(part.id for part in reference.parts if part.required and part.id not in partners),
        missing_connections=tuple(item for item in reference.required_connections if images.get(item) not in present),
        wrong_values=tuple(wrong_values),
        invented_components=tuple(name for name in components if name not in partners.values()),
        invented_connections=tuple(item for item in plant.connections if item not in expected),
    )


def grade_plant(text: str | bytes, reference: Reference) -> Verdict:
    """The verdict on a plant in its serialised form, as JSON. No text makes this raise."""
    try:
        return compare(reference, read_plant(text)).verdict()
    except TooLarge as error:
        return no_plant("resource_limit", str(error))
    except Malformed as error:
        return no_plant("bad_format", str(error))


def no_plant(outcome: Outcome, feedback: str) -> Verdict:
    """The verdict where there is nothing to compare: every score is zero."""
    return Verdict(outcome, checks=dict.fromkeys(CHECKS, 0.0), feedback=feedback)


def _share_without(faults: int, total: int) -> float:
    return (total - faults) / total if total else 1.0
