"""Tells a case in words: as prose, or as terse notes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....graders.plant import Connection
from .._plants.case import Case
from .._plants.design import TANK_ROLES, Datum, Design, Equipment
from .voice import Voice, capitalised

_UNIT_ROLES = ("chp", "upgrading", "heating")


def prose(case: Case, shown: Design, voice: Voice, beside_sketch: bool = False) -> str:
    """Beside a sketch, which shows what there is and how it is joined, the text gives values only."""
    around = case.surroundings
    feeding = voice.sentence("feeding", ids=voice.listed(fed_digesters(case)), **feed_fields(case))
    asides = [voice.sentence(key, size=around.absent_size) for key in (*around.asides, around.absent) if key]

    def described(*roles: str) -> list[str]:
        groups = _alike([item for role in roles for item in shown.of_role(role)])
        return [text for group in groups if group[0].data or not beside_sketch for text in _describe(group, voice)]

    def routed(medium: str) -> list[str]:
        return [] if beside_sketch else list(_route_sentences(case, shown, medium, voice))

    flares = voice.sentence("flares", len(shown.of_role("chp", "upgrading")))
    digestate = [*described("separator"), *routed("liquid")]
    gas = [*described("chp", "upgrading"), *routed("gas"), flares, *described("heating"), *routed("heat")]
    paragraphs = [
        [voice.sentence("opening"), feeding],
        described("digester", "post_digester"),
        described("store"),
        *voice.rng.shuffled([digestate, gas, asides]),
        [*correction_remark(case, voice, "correction")],
    ]
    return "\n\n".join(" ".join(sentences) for sentences in paragraphs if sentences)


def terse(case: Case, shown: Design, voice: Voice, beside_sketch: bool = False) -> str:
    lines = [f"{voice.say('title')}: {voice.say('label:feed', **feed_fields(case))}."]
    for group in _alike([item for role in (*TANK_ROLES, "separator", *_UNIT_ROLES) for item in shown.of_role(role)]):
        notes = "; ".join(equipment_notes(group[0], voice, short=True))
        name = f"{capitalised(voice.thing(group[0].role, len(group)).bare)} {', '.join(item.id for item in group)}"
        if group[0].data or not beside_sketch:
            lines.append(f"{name}{voice.say('each', len(group))}: {notes}." if notes else f"{name}.")
    if not beside_sketch:
        for medium in ("liquid", "gas", "heat"):
            routes = [
                f"{', '.join(sources)} {voice.say('label:to_each' if targets[1:] else 'label:to')} {', '.join(targets)}"
                for sources, targets in _bundles(shown, medium)
            ]
            lines += [f"{voice.sentence(f'label:{medium}')}: {'; '.join(routes)}."] if routes else []
        lines += unknown_routes(case, voice)
    return "\n".join([*lines, other_equipment(case, voice), *correction_remark(case, voice, "label:correction")])


def equipment_notes(item: Equipment, voice: Voice, short: bool) -> list[str]:
    notes = [voice.say("label:open")] * item.is_open + [voice.note(datum, short) for datum in item.data]
    return notes + [voice.say("label:flare")] * (item.role in ("chp", "upgrading"))


def other_equipment(case: Case, voice: Voice) -> str:
    around = case.surroundings
    items = [voice.say(f"label:{key}", size=around.absent_size) for key in (*around.asides, around.absent) if key]
    return f"{voice.sentence('label:other')}: {', '.join(items)}."


def unknown_routes(
    case: Case, voice: Voice, names: Sequence[str] = ("digestate_cascade", "source", "gas_routing")
) -> list[str]:
    """A missing value shows by itself, but a missing pipe must be pointed out."""
    hidden = {key.rpartition(".")[2] for key in case.hidden}
    return [voice.sentence(f"unknown:{name}") for name in names if name in hidden]


def correction_remark(case: Case, voice: Voice, phrase: str) -> Iterator[str]:
    if case.correction:
        name, old = case.correction
        new = next(datum for datum in case.design[name].data if datum.quantity == old.quantity)
        noun = voice.quantity(old.quantity)
        yield voice.sentence(
            phrase, id=name, noun=noun.bare, the_noun=noun.definite, new=voice.value(new), old=voice.value(old)
        )


def fed_digesters(case: Case) -> list[str]:
    """Those that no earlier tank flows into."""
    design = case.design
    downstream = {route.target for route in design.routes if not design.is_return(route)}
    return [item.id for item in design.of_role("digester") if item.id not in downstream]


def feed_fields(case: Case) -> dict[str, int]:
    around = case.surroundings
    return {"silage": around.silage_t_per_day, "slurry": around.slurry_m3_per_day, "pit": around.pit_m3}


def _alike(equipment: Sequence[Equipment]) -> list[list[Equipment]]:
    groups: dict[Equipment, list[Equipment]] = {}
    for item in equipment:
        groups.setdefault(replace(item, id=""), []).append(item)
    return list(groups.values())


def _describe(group: list[Equipment], voice: Voice) -> Iterator[str]:
    """A sentence that names the equipment and its first data, then the other data in short clauses."""
    count, data = len(group), list(group[0].data)
    ids = voice.listed([item.id for item in group])
    name = voice.thing(group[0].role, count)
    subject = f"{name.definite if voice.is_german else name.bare} {ids}"
    if not data:
        yield voice.sentence("exists", count, subject=subject)
    elif isinstance(data[0].value, str):
        kind = voice.thing(str(data.pop(0).value))
        yield voice.sentence("separator_type", subject=subject, ids=ids, type=kind.indefinite)
    else:
        first = voice.rng.integer(2, 3)
        of = "von" if voice.is_german else "of"
        items = [f"{voice.quantity(datum.quantity).as_object} {of} {voice.value(datum)}" for datum in data[:first]]
        yield voice.sentence("has", count, subject=subject, data=voice.listed(items))
        data = data[first:]
    clauses = [_clause(datum, count, voice) for datum in voice.rng.shuffled(data)]
    for start in range(0, len(clauses), 2):
        yield capitalised(f", {voice.say('and')} ".join(clauses[start : start + 2])) + "."
    if group[0].is_open:
        yield voice.sentence("open", count, ids=ids)


def _clause(datum: Datum, count: int, voice: Voice) -> str:
    idiom, noun = f"is:{datum.quantity}", voice.quantity(datum.quantity)
    key = idiom if voice.knows(idiom) and voice.rng.chance(0.5) else "is"
    return voice.say(
        key, count, noun=noun.bare, the_noun=noun.definite, a_noun=noun.indefinite, value=voice.value(datum)
    )


def _bundles(shown: Design, medium: str) -> list[tuple[list[str], list[str]]]:
    """Routes as (sources, targets), where every source leads to every target."""
    routes = [route for route in shown.routes if route.medium == medium]
    groups: dict[tuple[object, ...], tuple[list[str], list[str]]] = {}
    for route in routes:
        targets = (
            [other.target for other in routes if other.source == route.source] if medium == "gas" else [route.target]
        )
        key = (*targets, shown.is_return(route), shown[route.source].role == "separator")
        sources, _ = groups.setdefault(key, ([], targets))
        sources += [route.source] * (route.source not in sources)
    return list(groups.values())


def _route_sentences(case: Case, shown: Design, medium: str, voice: Voice) -> Iterator[str]:
    for sources, targets in _bundles(shown, medium):
        key = "gas_shared" if targets[1:] else medium
        if medium == "liquid":
            key = _pipe_phrase(shown, sources[0], targets[0])
        yield voice.sentence(key, len(sources), sources=voice.listed(sources), target=voice.listed(targets))
    if medium == "liquid":
        piped = {route.source for route in shown.routes}
        yield from (
            voice.sentence("hauled", ids=item.id) for item in shown.of_role("separator") if item.id not in piped
        )
    yield from unknown_routes(
        case, voice, {"liquid": ("digestate_cascade", "source"), "gas": ("gas_routing",)}.get(medium, ())
    )


def _pipe_phrase(shown: Design, source: str, target: str) -> str:
    if shown[target].role == "separator":
        return "separator_in"
    if shown[source].role == "separator":
        return "separator_out"
    return "return" if shown.is_return(Connection(source, target, "liquid")) else "pipe"
