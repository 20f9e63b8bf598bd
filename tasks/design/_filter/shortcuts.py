"""The cheap approaches. The best of them is the baseline, so each takes a few well-damped steps, or discrete ones."""

from itertools import combinations
from typing import Any

import numpy as np

from .fitting import POWER, Fit, value_for
from .simulator import GROUND, INPUT, OUTPUT, PORT_OHM, Part, nearest_value


def attenuator(requirement: dict[str, Any]) -> list[Part]:
    """One resistor in series, which gives the mean gain."""
    gain = 10 ** (np.mean(requirement["gain_db"]) / 20)
    return [("R", INPUT, OUTPUT, max(2 * PORT_OHM * (1 / gain - 1), 1.0))]


def ladder(requirement: dict[str, Any]) -> list[Part]:
    """The best of some low-pass, high-pass and band-pass ladders, each after one short local fit."""
    fit, most = Fit(requirement, 2), requirement["max_parts"]
    fitted = []
    for series, shunt, frequency_mhz in [("L", "C", 10.0), ("C", "L", 3.0), ("C", "LC", 6.0), ("LC", "C", 9.0)]:
        longest = (most - len(shunt)) // len(series + shunt)
        for sections in sorted({max(longest * thirds // 3, 1) for thirds in (1, 2, 3)}):
            chain = [INPUT, *range(3, sections + 2), OUTPUT]
            branches = [(kind, chain[place], chain[place + 1]) for place in range(sections) for kind in series]
            branches += [(kind, node, GROUND) for node in chain for kind in shunt]
            # A taper keeps the start off the ridge between a ladder and its mirror image, where rounding would decide.
            start = [
                (k, a, b, value_for(k, 45 + 3 * (i % 5) + i, frequency_mhz)) for i, (k, a, b) in enumerate(branches)
            ]
            fitted.append(fit.tune(start, 15))
    return min(fitted, key=lambda found: round(found[0], 6))[1]


def greedy(requirement: dict[str, Any]) -> list[Part]:
    """From a short chain, adds the one part that helps most, again and again, and never changes a value."""
    fit, most = Fit(requirement, 2), requirement["max_parts"]
    chain = [INPUT, *range(3, 2 + min(most // 3, 6)), OUTPUT]
    parts: list[Part] = [("L", chain[i], chain[i + 1], nearest_value("L", 400 + 90 * i)) for i in range(len(chain) - 1)]
    pairs = list(combinations(range(len(chain) + 1), 2))
    choices = [(kind, nearest_value(kind, value_for(kind, 10 * 1.6**step))) for kind in POWER for step in range(14)]
    added = np.array([[fit.unit[kind] * value ** POWER[kind] for kind, value in choices]])
    while len(parts) < most:
        pair, choice = divmod(int(fit.errors_with(parts, np.array(pairs), added).round(7).argmin()), len(choices))
        parts.append((choices[choice][0], *pairs[pair], choices[choice][1]))
    return parts
