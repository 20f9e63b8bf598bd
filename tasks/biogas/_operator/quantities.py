"""The quantities that describe a plant: their units, and the words by which a question may name them."""

from collections.abc import Mapping
from typing import NamedTuple


class Quantity(NamedTuple):
    unit: str  # the builder's, in which the oracle answers
    words: str  # a regular expression, for lower-case text with umlauts spelled ae, oe and ue


_FRACTION = "(a fraction of 1)"

#: A question is searched in this order, and a word is used once, so the more specific come first.
QUANTITIES: Mapping[str, Quantity] = {
    "heat_loss_coefficient": Quantity(
        "kW/K", r"heat (loss|transfer)\w*( coefficient)?|(waerme)?verlustkoeff\w*|waermeverlust\w*|ua value"
    ),
    "target_temperature": Quantity(
        "K", r"(target|set ?point|set|flow) temp\w*|set ?points?|(soll|ziel|vorlauf)temp\w*|sollwert\w*"
    ),
    "T_ad": Quantity(
        "K", r"\w*temperatur\w*|temps?|(meso|thermo)phil\w*|how (warm|hot|cold)|wie (warm|heiss|kalt)|celsius|kelvin"
    ),
    "roof_volume": Quantity("m³", r"(roof|dome) volumes?|(dach|hauben)volum\w*"),
    "V_gas": Quantity(
        "m³",
        r"(bio)?gas ?(space|stor|holder|dome|volum|head)\w*( (volume|capacit|size)\w*)?|head ?spaces?( volumes?)?|"
        r"(volume|amount) of gas|how much gas|wie ?viel gas|gas(raum|raeum|speicher)\w*|kopfr(au|aeu)m\w*",
    ),
    "freeboard": Quantity("m", r"freeboards?|freibord\w*"),
    "fill_fraction": Quantity(
        _FRACTION,
        r"fill\w*( (level|fraction|height|degree|ratio)s?)?|(liquid|operating) levels?|how full|wie voll|"
        r"fuell(ungs)?(grad|stand|staend|hoehe)\w*|[bg]efuellt",
    ),
    "V_liq": Quantity(
        "m³",
        r"((liquid|working|usable|net|active|effective) )?volumes?|(liquid|working|usable) capacit\w*|"
        r"\w*volum(en|ina)|(nutz)?inhalt|fassungsvermoegen",
    ),
    "diameter": Quantity("m", r"diameters?|\w*durchmesser\w*"),
    "radius": Quantity("m", r"\w*radi(us|i|en)"),
    "circumference": Quantity("m", r"circumferences?|\w*umfang"),
    "length": Quantity("m", r"lengths?|how long|laenge|wie lang"),
    "width": Quantity("m", r"widths?|how wide|breite|wie breit"),
    "height": Quantity("m", r"heights?|how (tall|deep)|\w*hoehen?"),
    "eta_el": Quantity(
        _FRACTION,
        r"(electric\w*|el) efficienc\w*|(elektrisch\w*|el) wirkungsgrad\w*|"
        r"(electric|elektrisch)\w*(?= (and|und) therm)",
    ),
    "eta_th": Quantity(
        _FRACTION, r"(thermal|heat|th) efficienc\w*|(thermisch\w*|th) wirkungsgrad\w*|therm\w*(?= (and|und) ele[ck]tr)"
    ),
    "separation_efficiency": Quantity(
        _FRACTION, r"(separation|capture|removal) (efficienc|rate)\w*|(abscheide|trenn)(grad|leistung)\w*"
    ),
    "heat_output": Quantity("kW", r"(thermal|heat) (output|power)|thermische\w* (nenn)?leistung|waermeleistung"),
    "fuel_input": Quantity("kW", r"(fuel|firing) (input|power|rate)|feuerungs\w*"),
    "P_el_nom": Quantity(
        "kW",
        r"((rated|nominal|electric\w*|installed) )+(power|output|capacity|rating)|power|rating|p el|"
        r"(nenn)?leistung(en)?",
    ),
    "ch4_recovery": Quantity(
        _FRACTION, r"((methane|ch4) )?(recover|yield|slip)\w*|methanschlupf|\w*ausbeute|\w*rueckgewinnung\w*"
    ),
    "ch4_content_in": Quantity(
        _FRACTION,
        r"(raw|inlet|input|feed)( (bio)?gas)? (methane|ch4)( \w+)?|"
        r"(methane|ch4) (\w+ ){1,3}(raw (bio)?gas|inlet|input|feed gas)|"
        r"(methan|ch4 ?)\w+ (\w+ ){0,2}(roh(bio)?gas|eingang|eintritt)\w*",
    ),
    "ch4_content_out": Quantity(
        _FRACTION,
        r"(product|outlet|output|biomethane)( gas)? (methane|ch4)( \w+)?|"
        r"(methane|ch4) (\w+ ){1,3}(product( gas)?|outlet|output|biomethane|upgraded gas)|"
        r"(methan|ch4 ?)\w+ (\w+ ){0,2}(produktgas|biomethan|ausgang|austritt)\w*|purity|\w*reinheit",
    ),
    "capacity_m3h": Quantity(
        "m³/h",
        r"(raw gas )?(throughput|flow rate)|raw gas capacity|\w*durchsatz\w*|"
        r"(rohgas|aufbereitungs)(kapazitaet|leistung)",
    ),
    "separator_type": Quantity(
        "", r"screw press|decanter|belt press|vibrating screen|\w*schnecke\w*|dekanter|bauart\w*|separator(typ|art)\w*"
    ),
    "ts_solid_target": Quantity("kg/m³", r"(dry matter|total solids)( content)?|trockensubstanz\w*|ts gehalt"),
    "n_to_solid": Quantity(_FRACTION, r"nitrogen|stickstoff\w*"),
    "p_to_solid": Quantity(_FRACTION, r"phosph\w*"),
    "capacity_m3": Quantity("m³", r"storage capacity|speicherkapazitaet"),
    "storage_type": Quantity("", r"speicher(typ|art)"),
    "destruction_efficiency": Quantity(_FRACTION, r"(destruction|combustion) efficienc\w*|ausbrand\w*"),
    "substrate_feed": Quantity("", r"\w*substrat\w*( feed)?|feedstocks?|feeding|einsatzstoff\w*|\w*fuetter\w*"),
}

#: Words that stand for several quantities, of which a component has few. They count where no exact word does.
LOOSE_WORDS: Mapping[str, tuple[str, ...]] = {
    r"efficienc\w*|efficient|\w*wirkungsgrad\w*|eta": (
        "eta_el",
        "eta_th",
        "separation_efficiency",
        "ch4_recovery",
        "destruction_efficiency",
    ),
    r"(methane|ch4) (content|concentration|share|fraction)\w*|(methan|ch4 ?)(gehalt|anteil|konzentration)\w*": (
        "ch4_content_in",
        "ch4_content_out",
    ),
    r"capacit\w*|\w*kapazitaet\w*|sizes?|how (big|large)|groessen?|wie gross": (
        "V_liq",
        "capacity_m3h",
        "P_el_nom",
        "capacity_m3",
    ),
    r"dimensions?|geometr\w*|abmessung\w*|masse": ("diameter", "radius", "circumference", "length", "width", "height"),
    r"types?|kinds?|sort|typs?|art|was fuer|welcher(?= separator)": ("separator_type", "storage_type"),
    r"exists?|(is|are) there|present|gibt es|vorhanden|existiert": ("exists",),
}
