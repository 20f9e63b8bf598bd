"""Reads a question, in English or German, as the keys of the facts that it asks for."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ....graders.plant import Part
from .quantities import LOOSE_WORDS, QUANTITIES

#: Words for a class of components: a kind, or the first letter of a tank's id. The more specific come first.
_CLASSES = {
    "N": r"(post|secondary|second stage) ?(digest|ferment)[eo]rs?|nachgaer\w*",
    "G": r"(digestate|residue|final|open) (stores?|storages?( tanks?)?|tanks?)|storage tanks?|stores|"
    r"(?<!it )store(?! gas)|\w*lager(n|s|behaelter\w*)?",
    "F": r"((main|primary) )?(digest|ferment)[eo]rs?|(haupt)?fermenter\w*",
    "digester": r"tanks?|vessels?|reactors?|behaelter\w*",
    "chp": r"chps?( units?)?|bhkws?|engines?|cogeneration|blockheizkraftwerk\w*|motor(s|en)?",
    "upgrading": r"bgaa|((bio)?gas )?upgrad(ing|er)\w*( (unit|plant))?|\w*aufbereitung\w*",
    "separator": r"sep|separator(s|en)?",
    "heating": r"heating( (circuit|system|loop)s?)?|heaters?|heiz(ung|kreis|system)\w*",
    "flare": r"flares?|\w*fackel\w*",
}
_ROUTE = (
    r"where|flows?|fed|feeds?|goes|go|drains?|draws?|suppl(y|ie[sd])|receives?|\w*connect\w*|rout\w*|pip\w+|cascade|"
    r"sources?|outlet|inlet|recircul\w*|topology|layout|order|sequence|gas ?tight|wohin|woher|\w*fliess\w*|geht|"
    r"gelangt|\w*speist|beschickt|versorg\w*|erhaelt|bezieht|\w*verb[iu]nd\w*|\w*geschlossen|\w*leitung\w*|"
    r"\w*fuehr(ung|t)|\w*kaskade|quelle|[za][ub]lauf|rezirk\w*|reihenfolge|\w*verschalt\w*|"
    r"(gaerrest|digestat)(strom|fluss|weg)\w*"
)
_GAS = r"(bio)?gas\w*"
_HEAT = r"heat|\w*waerme\w*"
_EVERYTHING = r"everything|parameters?|data|details|values|specs|specifications?|about|alles|\w*daten|\w*werte|angaben"
#: Words that name a quantity only to explain the one that is asked for.
_ASIDES = (
    r"\b((volume|size|capacity) of (the |its )?(?=gas (space|stor|hold)|head)|volumen de[sr] (?=gas|kopf)|"
    r"(fraction|share|percent\w*) of (the |its )?(wall )?height|der wandhoehe)"
)
_ID = r"(?!(?:n?m[23]|ch4|co2|h2s|adm1)\b)[a-z]{1,4}\d+"
_SPELLING = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class _Mention(NamedTuple):
    position: int
    is_subject: bool
    names: tuple[str, ...]  # ids of components, or quantities


def _plain(text: str) -> str:
    """Lower-case words with one space between them. "CHP1" is "chp 1", but "F1" stays whole."""
    words = " ".join(re.findall(r"[a-z0-9]+", text.casefold().translate(_SPELLING)))
    return re.sub(r"([a-z]{5}|chp|bhkw|bgaa|sep|tank)(\d)", r"\1 \2", words)


def _has(pattern: str, text: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", text) is not None


class Interpreter:
    """Keys are `<id>.<quantity>`, or a bare name for a fact about the whole plant."""

    def __init__(self, keys: Collection[str], parts: Sequence[Part]) -> None:
        self._keys = {key: key.rpartition(".") for key in keys}
        self._exact = {_plain(key): key for key in keys}
        self._kinds = {part.id: part.kind for part in parts}
        self._kinds |= {"chp": "chp", "bgaa": "upgrading", "sep": "separator"}  # as in `chp.exists`
        self._classes = {part.id: _tank_class(part) for part in parts if part.kind == "digester"}
        owners = {owner for owner, _, _ in self._keys.values()} | {part.id for part in parts}
        self._ids = {_plain(name): name for name in sorted(owners, key=lambda name: (-len(name), name)) if _plain(name)}
        names = {*QUANTITIES, *(name for _, _, name in self._keys.values())} - {"source", "outlet"}
        self._spelled = {
            _plain(name): name for name in sorted(names, key=lambda name: (-len(name), name)) if "_" in name
        }

    def keys_for(self, field: str, question: str = "") -> list[str]:
        """The field decides. The question supplies what it leaves open: the quantity, or the component."""
        for text in (field, question):
            if _plain(text) in self._exact:
                return [self._exact[_plain(text)]]
        mentions, rest = self._mentions(field)
        if not self._routes(mentions, field, rest) and question:
            further, more = self._mentions(question)
            settled = {mention.is_subject for mention in mentions}
            mentions += [mention for mention in further if mention.is_subject not in settled]
            if False not in settled:
                field, rest = f"{field} {question}", f"{rest} {more}"

        routes = self._routes(mentions, field, rest)
        if routes:  # "Which unit does the gas storage of F1 feed?" asks for no volume
            mentions = [item for item in mentions if item.names not in (("V_gas",), ("exists",))]
        found = [key for group in _pairings(mentions) for key in self._facts(group)]
        asks_nothing_else = not rest.strip() or _has(_EVERYTHING, rest)
        if not routes and asks_nothing_else and all(mention.is_subject for mention in mentions):
            owners = _names(mentions, True)
            found = [key for key, (owner, _, name) in self._keys.items() if owner in owners and name != "exists"]
        return list(dict.fromkeys([*found, *routes]))

    def _mentions(self, text: str) -> tuple[list[_Mention], str]:
        """The components and quantities that the text names, in its order, and the words left over."""
        rest = re.sub(_ASIDES, "", _plain(text).replace("combined heat and power", "chp"))
        mentions: list[_Mention] = []

        def take(pattern: str) -> list[re.Match[str]]:
            nonlocal rest
            matches = list(re.finditer(rf"\b(?:{pattern})\b", rest))
            for match in matches:
                rest = rest[: match.start()] + " " * len(match[0]) + rest[match.end() :]
            return matches

        exact = [(spelling, (name,)) for spelling, name in self._spelled.items() if spelling in rest]
        for pattern, names in [*exact, *((item.words, (name,)) for name, item in QUANTITIES.items())]:
            mentions += [_Mention(match.start(), False, names) for match in take(pattern)]
        for name, words in _CLASSES.items():
            for match in take(rf"(?:{words})(?: (?P<id>{_ID})| (?P<number>\d+))?"):
                mentions.append(_Mention(match.start(), True, self._members(name, match["id"], match["number"])))
        for spelling, name in self._ids.items():
            mentions += [_Mention(match.start(), True, (name,)) for match in take(spelling)]
        mentions += [_Mention(match.start(), True, ()) for match in take(_ID)]
        has_exact_word = not all(mention.is_subject for mention in mentions)
        for pattern, quantities in LOOSE_WORDS.items():
            for match in take(pattern):
                if not has_exact_word or _has("and|und|sowie", rest) or "," in text:
                    mentions.append(_Mention(match.start(), False, quantities))
        return sorted(mentions), rest

    def _members(self, class_name: str, spelled_id: str | None, number: str | None) -> tuple[str, ...]:
        if spelled_id in self._ids:
            return (self._ids[spelled_id],)
        members = [name for name, kind in self._kinds.items() if class_name in (kind, self._classes.get(name))]
        if wanted := number or (spelled_id and re.sub(r"\D", "", spelled_id)):
            numbered = [name for name in members if (re.sub(r"\D", "", name) or "1") == wanted]
            return tuple(numbered if numbered or spelled_id or len(wanted) == 1 else members)
        return tuple(members)

    def _facts(self, mentions: Sequence[_Mention]) -> list[str]:
        subjects, quantities = _names(mentions, True), _names(mentions, False)
        anyone = not any(mention.is_subject for mention in mentions)
        if "T_ad" in quantities and not anyone:  # a heating circuit has one temperature, and so has a tank
            quantities.add("target_temperature")
        if "target_temperature" in quantities and not anyone:
            quantities.add("T_ad")
        if "P_el_nom" in quantities and not anyone:  # an upgrading unit's "Leistung" is its throughput
            quantities.add("capacity_m3h")
        return [
            key
            for key, (owner, _, name) in self._keys.items()
            if name in quantities and (anyone or not owner or owner in subjects)
        ]

    def _routes(self, mentions: Sequence[_Mention], text: str, rest: str) -> list[str]:
        """The facts about pipes, if the words left over ask where something goes."""
        kinds = {self._kinds.get(name) for name in _names(mentions, True)}
        quantities = _names(mentions, False) - {"V_gas", "exists"}
        if not _has(_ROUTE, rest) or (quantities and not _has("and|und|sowie", rest)):
            return []
        if "separator" in kinds:
            ends = [key for key, (_, _, name) in self._keys.items() if name in ("source", "outlet")]
            return [key for key in ends if _has(self._keys[key][2], rest)] or ends
        media = {
            "heat_routing": "heating" in kinds or _has(_HEAT, rest),
            "gas_routing": _has(_GAS, _plain(text)),
            "digestate_cascade": _has(r"digestat\w*|liquid|gaerrest\w*|fluessig\w*", rest),
        }
        if not any(media.values()):
            media["gas_routing"] = bool(kinds & {"chp", "upgrading"})
            media["digestate_cascade"] = not media["gas_routing"]
        return [key for key, asked in media.items() if asked and key in self._keys]


def _tank_class(tank: Part) -> str:
    """By the tank's label, or else by the first letter of its id."""
    return next((name for name in "NGF" if _has(_CLASSES[name], _plain(tank.label))), tank.id[0].upper())


def _names(mentions: Iterable[_Mention], of_subjects: bool) -> set[str]:
    return {name for mention in mentions if mention.is_subject == of_subjects for name in mention.names}


def _pairings(mentions: list[_Mention]) -> list[list[_Mention]]:
    """In "the temperature of F1 and the volume of N1", each quantity goes with its own component only."""
    runs = [list(run) for _, run in groupby(mentions, key=lambda mention: mention.is_subject)]
    if len(runs) % 2:
        return [mentions]
    return [first + second for first, second in zip(runs[::2], runs[1::2], strict=True)]
