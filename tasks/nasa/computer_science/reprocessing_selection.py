"""The most valuable set of data products within two budgets, where some need others first."""

from dataclasses import dataclass
from typing import NamedTuple

from ....graders import Integer, ListOf
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import ground_family


class Product(NamedTuple):
    number: int
    worth: int
    core_hours: int
    storage_gb: int
    needs: int | None


Plan = tuple[Product, ...]


@dataclass(frozen=True)
class Case:
    products: Plan
    core_hours: int
    storage_gb: int
    nodes: Spare[int]


def draw(rng: Draws) -> Case:
    products = []
    for number in range(1, 10):
        needs = rng.integer(1, 3) if number > 3 and rng.chance(0.7) else None
        worth = rng.integer(5, 30) if number <= 3 else rng.integer(40, 190)
        products.append(Product(number, worth, rng.integer(20, 160), rng.integer(30, 240), needs))
    return Case(
        products=tuple(products),
        core_hours=round(sum(item.core_hours for item in products) * rng.decimal(0.45, 0.6)),
        storage_gb=round(sum(item.storage_gb for item in products) * rng.decimal(0.45, 0.6)),
        nodes=rng.integer(4, 32),
    )


def worth(plan: Plan) -> int:
    return sum(item.worth for item in plan)


def affordable(case: Case, plan: Plan) -> bool:
    totals = report(plan)
    return bool(totals["core_hours"] <= case.core_hours and totals["storage_gb"] <= case.storage_gb)


def report(plan: Plan) -> Answer:
    return {
        "products": sorted(item.number for item in plan),
        "worth": worth(plan),
        "core_hours": sum(item.core_hours for item in plan),
        "storage_gb": sum(item.storage_gb for item in plan),
    }


def ranked_plans(case: Case, checks_needs: bool = True) -> list[Plan]:
    plans: list[Plan] = [()]
    for product in case.products:  # a prerequisite comes before the products that need it
        ready = plans
        if checks_needs:
            ready = [plan for plan in ready if product.needs in (None, *(item.number for item in plan))]
        plans += [(*plan, product) for plan in ready if affordable(case, (*plan, product))]
    return sorted(plans, key=worth, reverse=True)


def solve(case: Case) -> Answer:
    """This is a small knapsack problem with two budgets. Build up plans product by product within both, and report the
    most valuable one found.
    """
    best, second, *_ = ranked_plans(case)
    require(worth(best) > worth(second), "two plans tie")
    return report(best)


@mistake("Picks the best set without the prerequisites, which are worth little themselves.")
def ignores_prerequisites(case: Case) -> Answer:
    return report(ranked_plans(case, checks_needs=False)[0])


@mistake("Takes products greedily by worth per core-hour, each with the one that it needs.")
def picks_greedily(case: Case) -> Answer:
    plan: Plan = ()
    for product in sorted(case.products, key=lambda item: -item.worth / item.core_hours):
        bundle = [item for item in case.products if item.number in (product.number, product.needs) and item not in plan]
        if affordable(case, (*plan, *bundle)):
            plan = (*plan, *bundle)
    return report(plan)


def pose(case: Case, level: int) -> str:
    table = "\n".join(
        f"- product {item.number}: worth {item.worth}, {item.core_hours} core-hours, {item.storage_gb} GB"
        + (f", needs product {item.needs}" if item.needs else "")
        for item in case.products
    )
    problem = (
        f"A science data centre has {case.core_hours} core-hours and {case.storage_gb} GB for a reprocessing campaign. "
        f"The candidates are:\n\n{table}\n\nEach is made whole, once, or not at all, and all that are made stay in "
        "storage. A product can be made only if the one that it needs is made too. Choose the set of greatest total "
        "worth within both budgets."
    )
    if level == 1:
        return (
            f"{problem}\n\nWith each x either 0 or 1, maximise Σworth·x subject to Σhours·x and ΣGB·x being at most "
            "their budgets, and to xᵢ ≤ xⱼ wherever i needs j. Ranking by a ratio need not give the optimum."
        )
    return f"{problem} The cluster has {case.nodes} nodes."


FIELDS = {
    "products": ListOf("the numbers of the products to make", item=Integer(), ordered=False, guessable=True),
    "worth": Integer("their total worth"),
    "core_hours": Integer("the core-hours that they use"),
    "storage_gb": Integer("the storage that they use, in GB"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ignores_prerequisites, picks_greedily]
)
