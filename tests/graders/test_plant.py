import itertools
import json
import random
import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assaygym.graders.plant import (
    Component,
    Connection,
    Measure,
    Part,
    Plant,
    Reference,
    compare,
    grade_plant,
    read_reference,
    search,
)


def exactly(**values):
    return {name: Measure(value, value, value) for name, value in values.items()}


def identical_tanks(count, pipes):
    parts = [Part("chp", "chp", exactly(P_el_nom=250)), Part("flare", "flare")]
    connections = [Connection("chp", "flare", "gas"), *(Connection(f"t{a}", f"t{b}", "liquid") for a, b in pipes)]
    for number in range(count):
        parts += [Part(f"t{number}", "digester", exactly(V_liq=2000)), Part(f"s{number}", "storage")]
        connections += [Connection(f"t{number}", f"s{number}", "gas"), Connection(f"s{number}", "chp", "gas")]
    return Reference(tuple(parts), tuple(connections))


def shuffled(plant, rng):
    ids = [component.id for component in plant.components]
    names = dict(zip(ids, rng.sample(ids, len(ids)), strict=True))
    components = [Component(names[item.id], item.kind, item.values) for item in plant.components]
    connections = [Connection(names[a], names[b], medium) for a, b, medium in plant.connections]
    return Plant(tuple(rng.sample(components, len(components))), tuple(rng.sample(connections, len(connections))))


def serialised(plant):
    components = [{"component_id": item.id, "component_type": item.kind, **item.values} for item in plant.components]
    connections = [{"from": a, "to": b, "type": medium} for a, b, medium in plant.connections]
    return json.dumps({"components": components, "connections": connections})


def random_pair(rng):
    """Small graphs with loops, optional items, several media and unequal numbers of measures."""

    def edges(ids):
        density = rng.choice([0.05, 0.15, 0.4])
        every = itertools.product(ids, ids, ["liquid", "gas"])
        return tuple(Connection(*edge) for edge in every if rng.random() < density)

    def kinds():
        return ["digester"] * rng.randint(1, 4) + ["chp"] * rng.randint(0, 2) + ["storage"] * rng.randint(0, 2)

    names = ["V_liq", "V_gas", "T_ad"]
    parts = tuple(
        Part(
            f"r{n}",
            kind,
            exactly(**{name: rng.randint(1, 2) for name in names[: rng.randint(0, 3)]}),
            rng.random() < 0.8,
        )
        for n, kind in enumerate(kinds())
    )
    connections = edges([part.id for part in parts])
    reference = Reference(parts, connections, frozenset(item for item in connections if rng.random() < 0.25))
    components = tuple(
        Component(f"c{n}", kind, {name: rng.randint(1, 2) for name in names}) for n, kind in enumerate(kinds())
    )
    return reference, Plant(components, edges([component.id for component in components]))


def by_brute_force(reference, plant):
    """The best (completeness, no_inventions, measures) over every pairing, partial ones included."""

    def share(part, whole):
        return Fraction(part, whole) if whole else Fraction(1)

    required = [item for item in reference.connections if item not in reference.optional]
    best = ()
    for choice in itertools.product(
        *([None, *(c for c in plant.components if c.kind == p.kind)] for p in reference.parts)
    ):
        pairs = [(part, component) for part, component in zip(reference.parts, choice, strict=True) if component]
        to = {part.id: component.id for part, component in pairs}
        if len(set(to.values())) < len(to):
            continue
        found = [(a, b, m) for a, b, m in reference.connections if (to.get(a), to.get(b), m) in plant.connections]
        right = [c.values[name] == measure.value for p, c in pairs for name, measure in p.measures.items()]
        parts = share(sum(part.required for part, _ in pairs), sum(part.required for part in reference.parts))
        completeness = (parts + share(sum(item in required for item in found), len(required))) / 2
        no_inventions = (share(len(pairs), len(plant.components)) + share(len(found), len(plant.connections))) / 2
        best = max(best, (completeness, no_inventions, share(sum(right), len(right)), len(right)))
    foreign = {component.kind for component in plant.components} - {part.kind for part in reference.parts}
    return [float(best[0]), min(float(best[1]), 0.5 if foreign else 1), float(best[2]), best[3]]


def scores(reference, plant):
    found = compare(reference, plant)
    return [found.completeness, found.no_inventions, found.measures, found.measures_checked]


@pytest.mark.parametrize("seeds", [range(60), pytest.param(range(60, 600), marks=pytest.mark.slow)])
@pytest.mark.parametrize("narrow_widths", [search._NARROW_WIDTHS, (1,)], ids=["usual", "guided"])
def test_the_pairing_is_the_best_of_all_under_any_names_and_order(seeds, narrow_widths, monkeypatch):
    monkeypatch.setattr(search, "_NARROW_WIDTHS", narrow_widths)
    for seed in seeds:
        rng = random.Random(seed)
        reference, plant = random_pair(rng)
        assert scores(reference, shuffled(plant, rng)) == pytest.approx(by_brute_force(reference, plant)), seed


CHAIN = identical_tanks(12, itertools.pairwise(range(12)))


@pytest.mark.parametrize(
    ("joined", "pipes_found"),
    [
        (lambda a, b: b == a + 1, 11),
        (lambda a, b: True, 11),
        (lambda a, b: a % 3 == b % 3, 9),  # three cliques: a path must leave one twice
        (lambda a, b: (a < 3) != (b < 3), 6),  # every pipe touches one of three tanks
        (lambda a, b: a < 6 <= b, 6),  # no pipe continues another
    ],
)
def test_twelve_identical_tanks_are_paired_exactly_with_a_dense_plant(joined, pipes_found):
    pipes = [pair for pair in itertools.permutations(range(12), 2) if joined(*pair)]
    found = compare(CHAIN, shuffled(identical_tanks(12, pipes).plant(), random.Random(0)))
    assert (len(found.missing_connections), len(found.invented_connections)) == (
        11 - pipes_found,
        len(pipes) - pipes_found,
    )


def test_a_right_plant_of_the_largest_size_succeeds():
    reference = identical_tanks(31, itertools.pairwise(range(31)))
    assert grade_plant(serialised(shuffled(reference.plant(), random.Random(1))), reference).success


def test_a_pairing_that_cannot_be_proved_best_earns_nothing(monkeypatch):
    for name, value in {"_NARROW_WIDTHS": (1,), "_GUIDED_WIDTHS": (1,), "_TANKS_ALONE_WIDTH": 1}.items():
        monkeypatch.setattr(search, name, value)
    cliques = identical_tanks(12, [(a, b) for a, b in itertools.permutations(range(12), 2) if a % 3 == b % 3])
    verdict = grade_plant(serialised(cliques.plant()), CHAIN)
    assert (verdict.outcome, verdict.score) == ("resource_limit", 0)


SMALL = identical_tanks(2, [(0, 1)])


def test_the_score_is_the_product_of_the_three():
    plant = SMALL.plant()
    components = (Component("chp", "chp", {"P_el_nom": 251}), *plant.components[1:], Component("more", "flare", {}))
    verdict = grade_plant(serialised(Plant(components, plant.connections[1:])), SMALL)
    assert verdict.checks == pytest.approx({"completeness": 11 / 12, "measures": 2 / 3, "no_inventions": 13 / 14})
    assert verdict.score == pytest.approx(11 / 12 * 2 / 3 * 13 / 14)
    assert "overall 0.837" in verdict.feedback


def test_a_lone_flare_scores_nothing():
    assert grade_plant(serialised(Plant((Component("x", "flare", {}),), ())), SMALL).score == 0


def test_a_repeated_connection_counts_once():
    plant = SMALL.plant()
    assert grade_plant(serialised(Plant(plant.components, plant.connections * 3)), SMALL).success


@pytest.mark.parametrize("value", ["250", None, True, [250], {"a": 1}, float("nan"), float("inf"), 10**400])
def test_a_value_that_is_no_fitting_number_is_wrong(value):
    plant = SMALL.plant()
    odd = Plant((Component("chp", "chp", {"P_el_nom": value}), *plant.components[1:]), plant.connections)
    assert grade_plant(serialised(odd), SMALL).checks == {"completeness": 1, "measures": 2 / 3, "no_inventions": 1}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (json.dumps({"components": [0] * 65, "connections": []}), "65 components"),
        (serialised(Plant(SMALL.plant().components, SMALL.connections[:1] * 2001)), "2001 connections"),
        (" " * (1 << 21), "bytes"),
    ],
    ids=["components", "connections", "bytes"],
)
def test_a_plant_past_a_cap_is_refused(text, reason):
    verdict = grade_plant(text, SMALL)
    assert (verdict.outcome, verdict.score) == ("resource_limit", 0)
    assert reason in verdict.feedback


KEYS = st.sampled_from(["components", "connections", "component_id", "component_type", "from", "to", "type", "V_liq"])
JUNK = st.recursive(
    st.none() | st.floats() | st.sampled_from(["a", "digester", "gas", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)


@given(
    st.binary() | JUNK.map(json.dumps) | st.builds(dict, components=st.lists(JUNK), connections=JUNK).map(json.dumps)
)
def test_no_forged_plant_raises_or_succeeds(text):
    assert not grade_plant(text, SMALL).success


def test_deep_nesting_is_a_bad_format():
    assert grade_plant("[" * 100_000, SMALL).outcome == "bad_format"


def tanks(*params, connections=()):
    components = [{"id": f"T{n}", "type": "Digester", "params": own} for n, own in enumerate(params)]
    return read_reference({"components": components, "connections": list(connections)})


def test_same_as_inherits_recursively_and_own_entries_win():
    reference = tanks(
        {"V_liq": {"value": 5}, "T_ad": {"value": 300}}, {"_same_as": "T0", "T_ad": {"value": 310}}, {"_same_as": "T1"}
    )
    assert reference.plant().components[2].values == {"V_liq": 5, "T_ad": 310}


def test_a_number_without_a_band_is_exact_in_the_newer_format_and_within_a_percent_in_the_older():
    newer, older = (
        tanks({"V_liq": {"value": 200, "obligation": name}}).parts[0].measures["V_liq"]
        for name in ("derivable", "derivable_with_assumption")
    )
    assert [newer.admits(value) for value in (200, 200.001)] == [True, False]
    assert [older.admits(value) for value in (198, 202, 202.1)] == [True, True, False]


def test_a_relative_band_is_a_multiple_of_the_reference_value_of_its_sibling():
    gas = {"value": 200, "accept": {"min_rel": 0.1, "max_rel": 0.3, "ref": "V_liq"}}
    measure = tanks({"V_liq": {"value": 1000}, "V_gas": gas, "T_ad": {"value": None}}).parts[0].measures["V_gas"]
    assert [measure.admits(value) for value in (99.9, 100, 300, 300.1)] == [False, True, True, False]


@pytest.mark.parametrize(
    ("fields", "optional"),
    [
        ({"obligation": "given"}, False),
        ({"obligation": "inferred"}, False),
        ({"obligation": "inferred", "confidence": "high"}, False),
        ({"obligation": "inferred", "confidence": "low"}, True),
        ({"obligation": "missing_ask"}, True),
    ],
)
def test_a_connection_is_optional_where_the_format_says_so(fields, optional):
    reference = tanks({"V_liq": {"value": 1}}, {}, connections=[{"from": "T0", "to": "T1", "type": "liquid", **fields}])
    assert grade_plant(serialised(reference.plant()), reference).success
    assert grade_plant(serialised(Plant(reference.plant().components, ())), reference).success == optional


def test_the_grader_imports_without_heavy_libraries():
    code = "import sys, assaygym.graders.plant; print({'scipy', 'matplotlib', 'pydantic'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
