"""The form of an answer, and its grade: the share of the faults that it finds, less for each one that it makes up."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ....graders import ListOf, Number, OneOf, Record, Shape, Text, Verdict
from ....graders.answer import FORMAT_PENALTY, find_answer
from .incidents import Fault

MOMENT = Number(relative=0, absolute=1)
FACTOR = Number(relative=0, absolute=0.005)
OFFSET = Number(relative=0, absolute=0.05)
DRIFT = Number(relative=0, absolute=0.05)
RESULT = Number(relative=0.003)

#: The share of the score that hangs on the results. They earn nothing alone, since sound channels may give them.
RESULTS_SHARE = 0.3

#: The keys of each kind of fault. The first says where it is, and the others give its size.
_KEYS: dict[str, dict[str, Shape]] = {
    "clock": {"logger": Text(), "offset_s": OFFSET, "drift_percent": DRIFT},
    "swapped": {"channels": ListOf(item=Text(), ordered=False)},
    "inverted": {"channel": Text()},
    "wrong_unit": {"channel": Text(), "unit": Text()},
    "gain_step": {"channel": Text(), "start_s": MOMENT, "factor": FACTOR},
    "repeated": {"channel": Text(), "start_s": MOMENT, "end_s": MOMENT},
}

Finding = dict[str, Any]


def answer_shape(results: Iterable[str]) -> Record:
    kinds = tuple(Record(fields={"kind": Text(choices=(kind,)), **keys}) for kind, keys in _KEYS.items())
    faults = ListOf(item=OneOf(alternatives=kinds), ordered=False)
    return Record(fields={"faults": faults, "results": Record(fields=dict.fromkeys(results, RESULT))})


def finding_of(fault: Fault) -> Finding:
    where, *sizes = _KEYS[fault.kind]
    subject = list(fault.subjects) if where == "channels" else fault.subjects[0]
    return {"kind": fault.kind, where: subject} | {name: asdict(fault)[name] for name in sizes}


def grade(reply: str, reference: dict[str, Any]) -> Verdict:
    try:
        answer, _ = find_answer(reply, merge_identical=True)
    except ValueError as error:
        return Verdict("bad_format", 0.0, {"format_ok": 0.0}, f"No answer was read: {error}.")
    claims, given = answer.get("faults"), answer.get("results")
    claims, given = claims if isinstance(claims, list) else [], given if isinstance(given, dict) else {}

    credits = [max((_credit(claim, fault) for claim in claims), default=0.0) for fault in reference["faults"]]
    made_up = len(claims) - sum(credit > 0 for credit in credits)
    found = sum(credits) / (len(credits) + made_up)
    wrong = {name: value for name, value in reference["results"].items() if not RESULT.matches(given.get(name), value)}
    results = 1 - len(wrong) / len(reference["results"])
    fits = answer_shape(reference["results"]).fits(answer)

    checks = {"format_ok": float(fits), "faults": found, "results": results}
    if fits and found == 1 and not wrong:
        return Verdict("success", 1.0, checks, "Every fault and every result is right.")
    remarks = [] if fits else ["The object's keys or types differ from the schema."]
    remarks += [f"Missed or mismeasured: {f}." for f, c in zip(reference["faults"], credits, strict=True) if c < 1]
    if made_up:
        remarks.append(f"Entries that are no fault, or repeat one: {made_up}.")
    remarks += [f"{name} is {value}." for name, value in wrong.items()]
    score = found * (1 - RESULTS_SHARE * (1 - results)) * (1 if fits else FORMAT_PENALTY)
    return Verdict("wrong_answer" if fits else "bad_format", score, checks, " ".join(remarks))


def _credit(claim: Any, fault: Finding) -> float:
    """Half for the kind and the place, and all if its sizes are right too."""
    if not isinstance(claim, dict) or claim.get("kind") != fault["kind"]:
        return 0.0
    is_there, *sizes = (shape.matches(claim.get(name), fault[name]) for name, shape in _KEYS[fault["kind"]].items())
    return 0.0 if not is_there else 1.0 if all(sizes) else 0.5
