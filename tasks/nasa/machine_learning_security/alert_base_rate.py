"""What an intrusion detector validated on a balanced set will do where attacks are rare."""

from dataclasses import dataclass

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    caught: int
    missed: int
    false_alarms: int
    cleared: int
    connections_per_day: int
    attacks_per_million: int
    wanted_precision: float
    reviews_per_day: int
    features: Spare[int]


def draw(rng: Draws) -> Case:
    case = Case(
        caught=rng.integer(1500, 2400),
        missed=rng.integer(60, 400),
        false_alarms=rng.integer(6, 40),
        cleared=rng.integer(1900, 2800),
        connections_per_day=rng.integer(20_000, 90_000, step=1000),
        attacks_per_million=rng.integer(50, 900, step=5),
        wanted_precision=rng.decimal(0.2, 0.6),
        reviews_per_day=rng.integer(300, 700, step=10),
        features=rng.integer(30, 200),
    )
    require_margin(solve(case)["alerts_per_day"], case.reviews_per_day)
    return case


def operation(case: Case, false_alarm_rate: float) -> Answer:
    attacks = case.connections_per_day * case.attacks_per_million / 1e6
    benign = case.connections_per_day - attacks
    caught = attacks * case.caught / (case.caught + case.missed)
    alerts = caught + benign * false_alarm_rate
    return {
        "alerts_per_day": alerts,
        "precision": caught / alerts,
        "missed_per_day": attacks - caught,
        "needed_false_positive_rate": caught * (1 / case.wanted_precision - 1) / benign,
        "team_keeps_up": alerts <= case.reviews_per_day,
    }


def solve(case: Case) -> Answer:
    """Take the detector's rates from the validation counts, and apply them to a day's mix of connections."""
    return operation(case, case.false_alarms / (case.false_alarms + case.cleared))


@mistake("Carries the validation set's precision over to traffic in which attacks are rare.")
def keeps_validation_precision(case: Case) -> Answer:
    return {**solve(case), "precision": case.caught / (case.caught + case.false_alarms)}


@mistake("Takes the false share of the alerts as the false-positive rate.")
def divides_by_alerts(case: Case) -> Answer:
    return operation(case, case.false_alarms / (case.false_alarms + case.caught))


def pose(case: Case, level: int) -> str:
    problem = (
        f"In validation, an intrusion detector for a ground network flagged {case.caught} attacks and missed "
        f"{case.missed}; it flagged {case.false_alarms} benign connections and cleared {case.cleared}. In service it "
        f"will see {case.connections_per_day} connections a day, of which {case.attacks_per_million} in a million are "
        "attacks. Its observed rates of error within each class carry over. The security team can review "
        f"{case.reviews_per_day} alerts a day, and would like a precision of {case.wanted_precision}. Give expected "
        "values, unrounded."
    )
    if level == 1:
        return (
            f"{problem}\n\nRecall is TP/(TP + FN) and the false-positive rate is FP/(FP + TN). In service, alerts = "
            "attacks × recall + benign connections × false-positive rate, and precision is the share of alerts that "
            "are attacks."
        )
    return f"{problem} The model uses {case.features} features."


FIELDS = {
    "alerts_per_day": Number("the alerts a day in service"),
    "precision": Number("the probability that such an alert is an attack"),
    "missed_per_day": Number("the attacks a day that raise no alert"),
    "needed_false_positive_rate": Number("the false-positive rate that would give the wanted precision at this recall"),
    "team_keeps_up": Boolean("whether the expected alerts are within the team's capacity"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[keeps_validation_precision, divides_by_alerts]
)
