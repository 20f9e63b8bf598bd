"""A case as a data point, in any language, style and modality, and the mistakes that its telling invites."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ...graders.plant import Component, Connection, Plant, Reference
from ..family import Options
from ..hashing import digest_of, split_of
from ..task import Attachment
from ._case import Case, scored_plant
from ._datapoint import SPECIFIED, UNDERSPECIFIED, DataPoint, FactValue
from ._design import Datum, Design, derived_values, reference_for
from ._mistakes import Mistake, with_connections, with_tank
from ._routes import route_facts
from ._telling import correction_remark, feed_fields, other_equipment, prose, terse, unknown_routes
from ._voice import Voice

#: In a hybrid, these are in the sketch, and the other values in the text.
_SIZES = ("V_liq", "diameter", "radius", "circumference", "length", "width", "height", "P_el_nom", "capacity_m3h")


def point_for(case: Case, options: Options) -> DataPoint:
    language, style, modality = (str(options[name]) for name in ("language", "style", "modality"))
    content, attachments = _input(case, Voice(language, case.wording), style, modality)
    reference, plant = reference_for(case.design, case.hidden), scored_plant(case)
    plant_name = f"plant-{digest_of(plant)[:12]}"
    return DataPoint(
        id=f"{plant_name}_{modality}_{style}_{language}{'' if case.hidden else '_full'}",
        plant_name=plant_name,
        regime=UNDERSPECIFIED if case.hidden else SPECIFIED,
        language=language,
        modality=modality,
        content=content,
        attachments=attachments,
        reference=reference,
        facts=_facts(case, reference, Voice(language, case.wording)) if case.hidden else {},
        missing=case.hidden,
        split=split_of(plant),
        generated=True,
    )


def _input(case: Case, voice: Voice, style: str, modality: str) -> tuple[str, tuple[Attachment, ...]]:
    shown, short = case.visible(), style == "terse"
    tell = terse if short else prose
    whole = tell(case, shown, voice)
    if modality == "text":
        return whole, ()

    from ._documents import as_pdf, as_png  # brings in matplotlib
    from ._sketch import sketch_of

    notes = unknown_routes(case, voice)
    if modality == "image":
        notes += [other_equipment(case, voice), *correction_remark(case, voice, "label:correction")]
        return "", (as_png(sketch_of(case, shown, voice, short, notes)),)
    if modality == "hybrid":
        sketch = sketch_of(case, _keeping(shown, lambda datum: datum.quantity in _SIZES), voice, short, notes)
        text = tell(case, _keeping(shown, lambda datum: datum.quantity not in _SIZES), voice, beside_sketch=True)
        return text, (as_png(sketch),)
    sketch = sketch_of(case, _keeping(shown, lambda datum: False), voice, short, notes)
    return "", (as_pdf(voice.say("title"), whole, sketch),)


def _keeping(design: Design, keep: Callable[[Datum], bool]) -> Design:
    equipment = tuple(replace(item, data=tuple(filter(keep, item.data))) for item in design.equipment)
    return replace(design, equipment=equipment)


def _facts(case: Case, reference: Reference, voice: Voice) -> dict[str, FactValue]:
    """The operator knows the whole plant, and not only what the description leaves out."""
    design = case.design
    facts: dict[str, FactValue] = {}
    for item in design.equipment:
        facts |= {f"{item.id}.{quantity}": value for quantity, value, _ in item.data}
        facts |= {f"{item.id}.{quantity}": value for quantity, value in derived_values(item).items()}
    facts |= {f"{item.id}.outlet": "none" for item in design.of_role("separator")}
    facts |= {"chp.exists": bool(design.of_role("chp")), "bgaa.exists": bool(design.of_role("upgrading"))}
    return {**facts, **route_facts(reference), "substrate_feed": voice.say("label:feed", **feed_fields(case))}


def own_mistakes(case: Case) -> Iterator[Mistake]:
    design = case.design
    plant = reference_for(design).plant()
    if case.correction:
        explanation = "Keeps a value that a later remark corrects."
        yield Mistake("misses-correction", explanation, reference_for(case.first_told()).plant())

    brimful = design
    for tank in (item for item in design.equipment if "height" in item.numbers):
        brimful = brimful.with_datum(tank.id, Datum("fill_fraction", 1, "%")).with_datum(
            tank.id, Datum("freeboard", 0, "m")
        )
    if brimful != design:
        explanation = "Takes a tank's whole volume for its liquid volume, whatever its fill level."
        yield Mistake("ignores-fill-level", explanation, reference_for(brimful).plant())

    consumer = design.of_role("chp", "upgrading")[0].id
    for store in (item for item in design.equipment if item.is_open):
        line = Connection(f"{store.id}_storage", consumer, "gas")
        yield Mistake("taps-open-store", "Draws gas from the open store.", with_connections(plant, line))

    size = case.surroundings.absent_size
    if case.surroundings.absent == "planned_store":
        last = design.of_role("store")[-1].id
        larger = with_tank(plant, last, {"V_liq": size, "V_gas": size // 4, "T_ad": 293.15})
        piped = with_connections(larger, Connection(last, larger.components[-2].id, "liquid"))
        yield Mistake("builds-planned-store", "Models a store that is only planned.", piped)
    elif case.surroundings.absent == "retired_chp":
        name = f"B{len(design.of_role('chp')) + 1}"
        added = (
            Component(name, "chp", {"P_el_nom": size, "eta_el": 0.36, "eta_th": 0.44}),
            Component(f"{name}_flare", "flare", {}),
        )
        larger = Plant((*plant.components, *added), (*plant.connections, Connection(name, added[1].id, "gas")))
        yield Mistake("builds-retired-chp", "Models a CHP unit that is out of service.", larger)
