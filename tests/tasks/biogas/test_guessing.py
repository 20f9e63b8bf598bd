"""What the partial score pays for values that were withheld."""

import json
from statistics import fmean

import pytest

from assaygym.tasks.biogas._grading.running import grade_serialised
from assaygym.tasks.supply import Supply


def points(level):
    supply = Supply("biogas/underspecified-v0", level=level)
    return [supply.build(supply.pick(seed)).task.point for seed in range(20)]


def score(point, change):
    plant = point.reference.plant()
    components = [
        {"component_id": each.id, "component_type": each.kind}
        | {name: change(f"{each.id}.{name}", value) for name, value in each.values.items()}
        for each in plant.components
    ]
    connections = [dict(zip(("from", "to", "type"), each, strict=True)) for each in plant.connections]
    return grade_serialised(point, json.dumps({"components": components, "connections": connections})).score


@pytest.mark.parametrize("level", [1, 2, 3])
def test_never_asking_earns_next_to_nothing_even_if_every_guess_but_the_volumes_is_lucky(level):
    def lucky(point):
        return score(point, lambda key, value: 600 if key in point.missing and ".V_" in key else value)

    assert fmean(map(lucky, points(level))) < 0.03


def test_asking_and_then_slipping_on_one_stated_value_keeps_most_of_the_score():
    for point in points(1):
        stated = (f"{part.id}.{name}" for part in point.reference.parts for name in part.measures if name == "T_ad")
        if slip := next((key for key in stated if key not in point.missing), None):
            count = sum(len(part.measures) for part in point.reference.parts)
            found = score(point, lambda key, value, slip=slip: 0 if key == slip else value)
            assert found == pytest.approx(1 - 1 / count)
