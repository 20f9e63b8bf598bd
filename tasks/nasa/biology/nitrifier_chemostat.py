"""Steady state and capacity of a nitrifying bioreactor limited by both ammonium and oxygen."""

from dataclasses import dataclass, replace

from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

OXYGEN_PER_NITROGEN = 4.33


@dataclass(frozen=True)
class Case:
    volume_l: int
    flow_l_per_day: float
    feed_mg_per_l: int
    growth_per_day: float
    decay_per_day: float
    ammonium_half: float
    oxygen_half: float
    transfer_per_day: int
    saturation_mg_per_l: float
    allowed_mg_per_l: float
    stirrer_rpm: Spare[int]


def draw(rng: Draws) -> Case:
    volume_l = rng.integer(40, 90)
    case = Case(
        volume_l=volume_l,
        flow_l_per_day=round(volume_l * rng.decimal(0.2, 0.38), 1),
        feed_mg_per_l=rng.integer(200, 450, step=5),
        growth_per_day=rng.decimal(0.8, 1.2),
        decay_per_day=rng.decimal(0.05, 0.12),
        ammonium_half=rng.decimal(0.8, 2),
        oxygen_half=rng.decimal(0.4, 1),
        transfer_per_day=rng.integer(90, 170),
        saturation_mg_per_l=rng.decimal(7.5, 9, digits=1),
        allowed_mg_per_l=rng.decimal(0.8, 1.5, digits=1),
        stirrer_rpm=rng.integer(100, 400, step=20),
    )
    require_margin(solve(case)["ammonium_mg_per_l"], case.allowed_mg_per_l)
    return case


def steady_state(case: Case, *, oxygen_falls: bool = True) -> Answer:
    def oxygen(dilution: float, ammonium: float) -> float:
        demand = OXYGEN_PER_NITROGEN * dilution * (case.feed_mg_per_l - ammonium)
        return max(case.saturation_mg_per_l - demand / case.transfer_per_day, 0)

    def net_growth(dilution: float, ammonium: float) -> float:
        dissolved = oxygen(dilution, ammonium) if oxygen_falls else case.saturation_mg_per_l
        limitation = ammonium / (case.ammonium_half + ammonium) * dissolved / (case.oxygen_half + dissolved)
        return case.growth_per_day * limitation - case.decay_per_day - dilution

    dilution = case.flow_l_per_day / case.volume_l
    ammonium = brentq(lambda trial: net_growth(dilution, trial), 0, case.feed_mg_per_l)
    greatest_dilution = brentq(lambda trial: net_growth(trial, case.allowed_mg_per_l), 0, case.growth_per_day)
    return {
        "ammonium_mg_per_l": ammonium,
        "oxygen_mg_per_l": oxygen(dilution, ammonium),
        "greatest_flow_l_per_day": greatest_dilution * case.volume_l,
        "washout_flow_l_per_day": net_growth(0, case.feed_mg_per_l) * case.volume_l,
        "effluent_passes": ammonium <= case.allowed_mg_per_l,
    }


def solve(case: Case) -> Answer:
    """At steady state the net Monod growth rate equals the dilution rate. Solve that balance for the ammonium at the
    given flow, and for the flow at the allowed ammonium.
    """
    return steady_state(case)


@mistake("Finds the growth rate at oxygen saturation, though the culture draws the oxygen down.")
def grows_at_saturation(case: Case) -> Answer:
    return steady_state(case, oxygen_falls=False)


@mistake("Sets growth equal to the dilution rate, leaving out decay.")
def omits_decay(case: Case) -> Answer:
    return solve(replace(case, decay_per_day=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A well-mixed {case.volume_l} L chemostat with no cell retention nitrifies {case.flow_l_per_day} L/day of "
        f"sterile, diluted urine with {case.feed_mg_per_l} mg/L of ammonium nitrogen. Growth has a maximum specific "
        f"rate of {case.growth_per_day} per day, multiplied by Monod terms for ammonium (half-saturation "
        f"{case.ammonium_half} mg N/L) and for dissolved oxygen ({case.oxygen_half} mg/L). Biomass decays at "
        f"{case.decay_per_day} per day, which uses no oxygen and frees no nitrogen. Each mg of nitrogen removed takes "
        f"{OXYGEN_PER_NITROGEN} mg of oxygen. Aeration has kLa = {case.transfer_per_day} per day towards a saturation "
        f"of {case.saturation_mg_per_l} mg/L; neglect the oxygen that the liquid carries in and out. Find the steady "
        f"state with a living culture. The effluent may hold at most {case.allowed_mg_per_l} mg N/L of ammonium."
    )
    if level == 1:
        return (
            f"{problem}\n\nWith D = flow/volume, ammonium S and oxygen O, the steady state has μmax·S/(Ks + S)·O/(Ko + "
            f"O) = D + b and kLa·(O* − O) = {OXYGEN_PER_NITROGEN}·D·(S_feed − S). At washout S = S_feed and O = O*."
        )
    return f"{problem} The stirrer turns at {case.stirrer_rpm} rpm."


FIELDS = {
    "ammonium_mg_per_l": Number("the effluent's ammonium, in mg N/L"),
    "oxygen_mg_per_l": Number("the dissolved oxygen, in mg/L"),
    "greatest_flow_l_per_day": Number("the greatest feed flow whose steady effluent meets the limit, in L/day"),
    "washout_flow_l_per_day": Number("the feed flow above which no culture can persist, in L/day"),
    "effluent_passes": Boolean("whether the effluent meets the limit at the present flow"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[grows_at_saturation, omits_decay]
)
