"""Setting a frame synchroniser when random data offer thousands of chances to mimic its marker."""

import math
from dataclasses import dataclass, replace

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    marker_bits: int
    frame_bits: int
    error_rate: float
    allowed_miss: float
    allowed_false: float
    rate_kbit_per_s: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        marker_bits=rng.choice([20, 24, 28, 32]),
        frame_bits=8 * rng.integer(500, 2000),
        error_rate=rng.decimal(0.01, 0.04, digits=3),
        allowed_miss=rng.scientific(1e-4, 5e-3, figures=2),
        allowed_false=rng.scientific(1e-10, 1e-6, figures=1),
        rate_kbit_per_s=rng.choice([64, 256, 512, 2048]),
    )


def at_most(errors: int, bits: int, error_rate: float) -> float:
    return sum(
        math.comb(bits, count) * error_rate**count * (1 - error_rate) ** (bits - count) for count in range(errors + 1)
    )


def solve(case: Case, mimics_need_no_errors: bool = False) -> Answer:
    """Bit errors in the marker are binomial, which sets the least tolerance that meets the miss rate. Then add
    confirming hits until false locks are rare enough.
    """
    misses = [1 - at_most(errors, case.marker_bits, case.error_rate) for errors in range(10)]
    for miss in misses:
        require_margin(miss, case.allowed_miss)
    tolerance = sum(miss > case.allowed_miss for miss in misses)
    mimic = at_most(0 if mimics_need_no_errors else tolerance, case.marker_bits, 0.5)
    false_odds = [(case.frame_bits - 1) * (mimic / (1 - misses[tolerance])) ** hits for hits in range(1, 20)]
    shares = [odds / (1 + odds) for odds in false_odds]
    for share in shares:
        require_margin(share, case.allowed_false)
    hits = 1 + sum(share > case.allowed_false for share in shares)
    return {
        "tolerated_errors": tolerance,
        "miss_probability": misses[tolerance],
        "false_share_of_hits": shares[0],
        "hits_to_lock": hits,
        "false_share_of_locks": shares[hits - 1],
    }


@mistake("Weighs one false position against the true one, although a frame holds thousands.")
def ignores_base_rate(case: Case) -> Answer:
    return solve(replace(case, frame_bits=2))


@mistake("Counts only random data that equal the marker, although the detector tolerates errors.")
def only_exact_mimics(case: Case) -> Answer:
    return solve(case, mimics_need_no_errors=True)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A frame of {case.frame_bits} bits includes a {case.marker_bits}-bit sync marker. The synchroniser tries "
        "every bit position of the frame, and declares a hit where at most E bits differ from the marker. At the one "
        f"true position, bits are in error independently with probability {case.error_rate}. Treat every other "
        "position as showing independent fair bits, afresh in each frame. Choose the smallest E that misses the true "
        f"marker with probability at most {case.allowed_miss}. Lock is declared on a position that hits in each of k "
        "given successive frames; choose the smallest k for which the false share of locks is at most "
        f"{case.allowed_false}. A false share is the expected number of false positions that qualify, over the "
        "expected number of all that do."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe true position hits with probability d = Σ C(n, i)·pⁱ(1 − p)ⁿ⁻ⁱ over i = 0…E, and a "
            "false one with f, the same sum at p = 1/2. For L bits a frame, the false share after k frames is (L − "
            "1)fᵏ/[(L − 1)fᵏ + dᵏ]."
        )
    return f"{problem}\n\nThe link runs at {case.rate_kbit_per_s} kbit/s."


FIELDS = {
    "tolerated_errors": Integer("E", guessable=True),
    "miss_probability": Number("the probability of missing the true marker in one frame"),
    "false_share_of_hits": Number("the false share of one frame's hits, as a fraction"),
    "hits_to_lock": Integer("k", guessable=True),
    "false_share_of_locks": Number("the false share of locks, as a fraction"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ignores_base_rate, only_exact_mimics]
)
