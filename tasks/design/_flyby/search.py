"""A beam search over a grid of dates, and a polish of the dates. The baseline and the expert both use them.

Each function takes the `simulator` module as an argument, so that in the sandbox it uses the task's own file.
"""

from typing import Any

import numpy as np

from .simulator import Array

#: The guess at what each leg still to come will cost, if there is time to fly it at the tour's average pace.
HASTE_KM_S = 0.4


def beam_search(simulator: Any, requirement: dict[str, Any], width: int, step_days: float) -> tuple[Array, Array]:
    """The orders and days of up to `width` tours, the cheapest first.

    Partial tours are ranked by their delta-v and a guess at the rest, which grows as the time left shrinks.
    """
    elements, grip = simulator.catalogue(requirement)
    star_gm, count = requirement["star_gm_km3_s2"], len(grip)
    last = int(requirement["last_day"] / step_days)
    pace = last / (count - 1)
    legs = np.arange(int(0.3 * pace), int(1.7 * pace))
    position, velocity = simulator.state(elements[:, None], step_days * np.arange(last + legs[-1] + 1), star_gm)
    ticks = np.arange(int(requirement["last_launch_day"] / step_days) + 1)[:, None]
    home = [body["name"] for body in requirement["bodies"]].index(requirement["home"])
    orders, spent, incoming = np.full_like(ticks, home), np.zeros(len(ticks)), np.zeros((len(ticks), 3))
    for left in range(count - 2, -1, -1):
        visited = (1 << orders).sum(1)
        tour, target = np.nonzero(visited[:, None] >> np.arange(count) & 1 == 0)
        departures = np.column_stack([orders[tour, -1], ticks[tour, -1], target])
        distinct, row = np.unique(departures, axis=0, return_inverse=True)
        body, tick, goal = distinct.T[..., None]
        arcs = simulator.lambert(position[body, tick], position[goal, tick + legs], step_days * legs, star_gm)
        allowed = simulator.fixes_a_plane(arcs[2]) & (arcs[3] >= simulator.NEAREST_TO_STAR_AU)
        allowed &= tick + legs + left * 2 * legs[0] <= last
        outgoing, arriving = arcs[0] - velocity[body, tick], arcs[1] - velocity[goal, tick + legs]
        pair, leg = np.nonzero(allowed[row.ravel()])
        tour, target, row = tour[pair], target[pair], row.ravel()[pair]
        if left == count - 2:
            burn = np.maximum(simulator.norm(outgoing[row, leg]) - requirement["launcher_km_s"], 0)
        else:
            burn = np.hypot(*simulator.flyby_burn(incoming[tour], outgoing[row, leg], grip[orders[tour, -1]]))
        total, arrival = spent[tour] + burn, ticks[tour, -1] + legs[leg]
        outlook = total + HASTE_KM_S * left * left * pace / (last + 1 - arrival)
        best = np.argsort(outlook.round(6), kind="stable")[: 20 * width]
        # Tours that have seen the same bodies and end on nearly the same leg have one future, so one is enough.
        last_legs = [orders[tour[best], -1], ticks[tour[best], -1] // 4, target[best], arrival[best] // 2]
        futures = np.column_stack([visited[tour[best]], *last_legs])
        best = best[np.sort(np.unique(futures, axis=0, return_index=True)[1])[:width]]
        orders = np.column_stack([orders[tour[best]], target[best]])
        ticks = np.column_stack([ticks[tour[best]], arrival[best]])
        spent, incoming = total[best], arriving[row[best], leg[best]]
    return orders, step_days * ticks


def polish(simulator: Any, requirement: dict[str, Any], orders: Array, days: Array, steps: int) -> tuple[Array, Array]:
    """Better days for many tours at once, and their delta-v in km/s, by reweighted Levenberg-Marquardt steps."""
    count = days.shape[1]
    latest = np.array([requirement["last_launch_day"]] + [requirement["last_day"]] * (count - 1))
    leg, date = np.ogrid[: count - 1, :count]
    parts = simulator.burns(orders, days, requirement)[0]
    damping = np.full(len(days), 1e-3)
    for step in range(steps):
        # A burn depends on three dates in a row, so every third date can be nudged at once.
        nudged = days + 1e-4 * (date % 3 == np.arange(3)[:, None, None])
        slopes = (simulator.burns(orders, nudged, requirement)[0] - parts) / 1e-4
        jacobian = np.moveaxis(slopes[np.arange(count) % 3], 0, 2) * (abs(leg - date) <= 1)[..., None]
        weight = 1 / (simulator.norm(parts) + 0.1 * 0.85**step)
        gradient = np.einsum("tl,tldp,tlp->td", weight, jacobian, parts)
        free = ~((days <= 0) & (gradient > 0) | (days >= latest) & (gradient < 0))
        jacobian = jacobian * free[:, None, :, None]
        normal = np.einsum("tl,tldp,tlep->tde", weight, jacobian, jacobian) + damping[:, None, None] * np.eye(count)
        trial = np.clip(days - np.linalg.solve(normal, (gradient * free)[..., None])[..., 0], 0, latest).round(3)
        tried, angle, nearest = simulator.burns(orders, trial, requirement)
        allowed = simulator.fixes_a_plane(angle) & (nearest >= simulator.NEAREST_TO_STAR_AU)
        allowed &= np.diff(trial) >= simulator.SHORTEST_LEG_DAYS
        better = allowed.all(1) & (simulator.norm(tried).sum(1) < simulator.norm(parts).sum(1))
        days, parts = np.where(better[:, None], trial, days), np.where(better[:, None, None], tried, parts)
        damping = np.maximum(damping * np.where(better, 0.4, 5), 1e-6)
    return days, simulator.norm(parts).sum(1)


def as_design(order: Array, days: Array, requirement: dict[str, Any]) -> dict[str, Any]:
    return {"bodies": [requirement["bodies"][body]["name"] for body in order], "days": [float(day) for day in days]}
