"""A case as a data point, in any language, style and modality, and the mistakes that its telling invites."""

from collections.abc import Callable
from dataclasses import replace

from ...graders.plant import Component, Connection, Plant, Reference
from ..family import Options
from ..hashing import digest_of, split_of
from ..mistakes import Mistake, mistake
from ..task import Attachment
from ._datapoint import SPECIFIED, UNDERSPECIFIED, DataPoint, FactValue
from ._plants.case import Case, scored_plant
from ._plants.design import Datum, Design, derived_values, reference_for
from ._routes import route_facts
from ._solving.mistakes import with_connections, with_tank
from ._telling.voice import Voice
from ._telling.words import correction_remark, feed_fields, other_equipment, prose, terse, unknown_routes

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

    from ._telling.documents import as_pdf, as_png  # brings in matplotlib
    from ._telling.sketch import sketch_of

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


@mistake("Keeps a value that a later remark corrects.")
def misses_correction(case: Case) -> Plant | None:
    return reference_for(case.first_told()).plant() if case.correction else None


@mistake("Takes a tank's whole volume for its liquid volume, whatever its fill level.")
def ignores_fill_level(case: Case) -> Plant | None:
    brimful = case.design
    for tank in (item for item in case.design.equipment if "height" in item.numbers):
        brimful = brimful.with_datum(tank.id, Datum("fill_fraction", 1, "%"))
        brimful = brimful.with_datum(tank.id, Datum("freeboard", 0, "m"))
    return reference_for(brimful).plant() if brimful != case.design else None


@mistake("Draws gas from the open store.")
def taps_open_store(case: Case) -> Plant | None:
    if not (stores := [item.id for item in case.design.equipment if item.is_open]):
        return None
    line = Connection(f"{stores[-1]}_storage", case.design.of_role("chp", "upgrading")[0].id, "gas")
    return with_connections(reference_for(case.design).plant(), line)


@mistake("Models a store that is only planned.")
def builds_planned_store(case: Case) -> Plant | None:
    if case.surroundings.absent != "planned_store":
        return None
    last, size = case.design.of_role("store")[-1].id, case.surroundings.absent_size
    plant = with_tank(reference_for(case.design).plant(), last, {"V_liq": size, "V_gas": size // 4, "T_ad": 293.15})
    return with_connections(plant, Connection(last, plant.components[-2].id, "liquid"))


@mistake("Models a CHP unit that is out of service.")
def builds_retired_chp(case: Case) -> Plant | None:
    if case.surroundings.absent != "retired_chp":
        return None
    plant, name = reference_for(case.design).plant(), f"B{len(case.design.of_role('chp')) + 1}"
    unit = Component(name, "chp", {"P_el_nom": case.surroundings.absent_size, "eta_el": 0.36, "eta_th": 0.44})
    flare = Component(f"{name}_flare", "flare", {})
    return Plant((*plant.components, unit, flare), (*plant.connections, Connection(name, flare.id, "gas")))


def own_mistakes(case: Case) -> list[tuple[Mistake, Plant | None]]:
    mistakes = (misses_correction, ignores_fill_level, taps_open_store, builds_planned_store, builds_retired_chp)
    return [(item, item.work(case)) for item in mistakes]
