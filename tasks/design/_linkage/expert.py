"""The expert grows mechanisms a few joints at a time, and refines only those that already resemble the target."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...expert import Script, run, submit_printed
from ...programs import assemble
from .search import Batch, as_design, cranks, grow, place, refine, scatter
from .simulator import Array, wanted_motion

if TYPE_CHECKING:
    from design_rules import Infeasible
    from simulator import evaluate

SAMPLES = 30


def expert(prompt: str) -> Script:
    observation = yield run(
        "Local refinement cannot change a topology, so I will screen thousands of random mechanisms, each moved, "
        "scaled and turned onto the path in closed form, and refine the best by Levenberg-Marquardt. Each round "
        "regrows or rewires the winners, and the simulator has the last word.",
        assemble(synthesise, last_line="synthesise()"),
    )
    yield submit_printed("This is the best design that the simulator accepted.", observation)


def synthesise() -> None:
    requirement = json.loads(Path("requirement.json").read_text())
    wanted, timed, most = wanted_motion(requirement), requirement["timed"], requirement["max_joints"]
    coarse, fine = wanted[:, :: 360 // SAMPLES], wanted[:, :: 3 if timed else 1]
    rng = np.random.default_rng(0)
    winners, results = cranks(1), []
    effort = 1.5 * min(1.0, (9 / most) ** 2) if timed else 0.5
    for joints in [*np.linspace(5, most, 4).round().astype(int), *[most] * (4 if timed else 1)]:
        starts, links = candidates(winners, joints, coarse, timed, effort, rng)
        for steps, keep in [(4, 40), (8, 12), (20, 8)]:
            starts, links = refine(starts, links, coarse, timed, steps, max(4, int(keep * effort)))
        winners = starts, links
        for design in map(as_design, *refine(starts[:2], links[:2], fine, timed, 20, 2)):
            try:
                results.append((evaluate(design, requirement), design))
            except Infeasible as rule:
                print(f"Dropped a design: {rule}.")
        error, best = min(results, key=lambda result: result[0], default=(np.inf, {}))
        print(f"Up to {joints} joints: RMS error {error:.2g} mm")
    print(json.dumps(best))


def candidates(
    winners: Batch, joints: int, wanted: Array, timed: bool, effort: float, rng: np.random.Generator
) -> Batch:
    """The most promising of many new mechanisms, and of the last round's winners, regrown or rewired."""
    stocks = [(cranks(int(6000 * effort)), 70)]
    for cut in range(max(4, joints - 4), min(joints - 1, winners[0].shape[1]) + 1):
        picks = rng.integers(len(winners[0]), size=int(1000 * effort))
        stocks.append(((winners[0][picks, :cut], winners[1][picks, :cut]), 15))
    batches = [
        place(*grow(*stock, joints, SAMPLES, rng.random), wanted, timed, int(keep * effort)) for stock, keep in stocks
    ]
    if winners[0].shape[1] == joints:
        batches += [winners, place(*rewired(*winners, int(2000 * effort), rng), wanted, timed, int(40 * effort))]
    return np.concatenate([starts for starts, _ in batches]), np.concatenate([links for _, links in batches])


def rewired(starts: Array, links: Array, count: int, rng: np.random.Generator) -> Batch:
    """Copies in which one joint is moved, and one of its bars leads to another earlier joint."""
    picks, rows = rng.integers(len(starts), size=count), np.arange(count)
    starts, links = starts[picks], links[picks]
    joint, bar = rng.integers(3, starts.shape[1], size=count), rng.integers(2, size=count)
    end, other_end = rng.integers(joint), links[rows, joint, 1 - bar]
    starts[rows, joint] += 30 * scatter(count, rng.random)
    links[rows, joint, bar] = end
    is_dyad = (other_end >= 0) & (other_end != end)
    return starts[is_dyad], links[is_dyad]
