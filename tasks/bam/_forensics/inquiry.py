"""The solution: a program that proves each fault from the files. Its constants restate the prompt of one rig.

It shares no function with the generator. Clocks are found by correlation with the current, and the faults that last
throughout by trying every reading of the first seconds. A stretch that repeats is a fault if the relations fail in it.
Gain steps are then added one by one, wherever the relations' misfit jumps, and fitted together with the clocks.
"""

import json
from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from .incidents import NOISE, SMALLEST_STEP, STEP_S

if TYPE_CHECKING:
    from scipy.optimize import least_squares
    from scipy.signal import correlate

Array = np.ndarray[Any, Any]
Series = dict[str, Array]
Terms = list[tuple[float, dict[str, int]]]
Clocks = dict[str, tuple[float, float]]  # offset in s, drift in percent
Steps = dict[str, tuple[float, float]]  # time in s, factor
Wiring = dict[str, tuple[str, float]]  # the variable that holds a channel, and the factor that is on it
Finding = dict[str, Any]

FILES: dict[str, str] = {}  # by logger, the reference first
UNITS: dict[str, str] = {}
LAGS_S: dict[str, float] = {}
RELATIONS: dict[str, Terms] = {}
WRONG_UNITS: dict[str, dict[str, float]] = {}
RESULTS: dict[str, tuple[Terms, float, float]] = {}

GRID_STEP_S = 0.037  # out of step with every logger, so that interpolation favours no offset
GRID_S = np.arange(5, 85, GRID_STEP_S)
WINDOW = round(2.5 / GRID_STEP_S)


class Records:
    def __init__(self) -> None:
        self.stamps_s: Series = {}
        self.values: Series = {}
        self.logger: dict[str, str] = {}
        for logger, path in FILES.items():
            with h5py.File(path) as file:
                self.stamps_s[logger] = file["time"][()] / 1000
                for name in UNITS.keys() & file.keys():
                    self.values[name], self.logger[name] = file[name][()].astype(float), logger

    def times_s(self, name: str, clocks: Clocks) -> Array:
        offset_s, drift_percent = clocks.get(self.logger[name], (0, 0))
        return (self.stamps_s[self.logger[name]] - offset_s) / (1 + drift_percent / 100)

    def on_grid(self, name: str, clocks: Clocks) -> Array:
        return np.interp(GRID_S + LAGS_S.get(name, 0), self.times_s(name, clocks), self.values[name])


def evaluate(terms: Terms, series: Series) -> list[Array]:
    return [factor * np.prod([series[name] ** power for name, power in powers.items()], 0) for factor, powers in terms]


def misfit(target: str, series: Series) -> tuple[Array, Series]:
    """A relation's residual in standard deviations, and its derivative by the logarithm of each channel."""
    parts = evaluate(RELATIONS[target], series)
    slopes = {target: series[target]}
    for part, (_, powers) in zip(parts, RELATIONS[target], strict=True):
        for name, power in powers.items():
            slopes[name] = slopes.get(name, 0) - power * part
    deviation = NOISE * np.sqrt(sum(slope**2 for slope in slopes.values()))
    residual = (series[target] - sum(parts)) / deviation
    return np.nan_to_num(residual), {name: np.nan_to_num(slope / deviation) for name, slope in slopes.items()}


def flutter(values: Array) -> Array:
    change = np.nan_to_num(values[5:] - values[:-5])
    return np.tanh(change / change.std())


def rough_clock(records: Records, logger: str) -> tuple[float, float]:
    """The clock under which the logger's channels flutter most like the currents, whatever their scale or sign."""
    reference = [name for name, unit in UNITS.items() if unit == "A" and records.logger[name] == "process"]
    currents = [flutter(records.on_grid(name, {}))[60:-60] for name in reference]
    own = [name for name in UNITS if records.logger[name] == logger]
    trials = []
    for drift_percent in np.linspace(-0.8, 0.8, 17):
        flutters = [flutter(records.on_grid(name, {logger: (0, drift_percent)})) for name in own]
        match = np.sum([correlate(one, current, "valid") ** 2 for one in flutters for current in currents], axis=0)
        trials.append((match.max(), (match.argmax() - 60) * GRID_STEP_S, drift_percent))
    return max(trials)[1:]


def simplest_wiring(records: Records, clocks: Clocks) -> Wiring:
    """The wiring with the fewest faults. Rough clocks add to the misfit, so more is allowed until some wiring fits."""
    early = {name: records.on_grid(name, clocks)[GRID_S < 13] for name in UNITS}
    for sigmas in (3, 4, 6, 9):
        if found := list(wirings(records, early, {}, list(RELATIONS), sigmas)):
            break
    return min(found, key=lambda wiring: len(wiring_faults(wiring)))


def wirings(records: Records, early: Series, known: Wiring, targets: list[str], sigmas: float) -> Iterator[Wiring]:
    """Every way to swap, invert and rescale channels under which the relations hold in the first seconds."""
    if not targets:
        yield known
        return
    names = dict.fromkeys([targets[0], *(name for _, powers in RELATIONS[targets[0]] for name in powers)])
    for picks in product(*([known[name]] if name in known else readings_of(records, name) for name in names)):
        wiring = known | dict(zip(names, picks, strict=True))
        if any(wiring.get(source, (name, 1))[0] != name for name, (source, _) in wiring.items()):
            continue
        series = {name: early[wiring[name][0]] / wiring[name][1] for name in names}
        is_positive = all(values.min() > 0 for name, values in series.items() if name != "torch_lift")
        if is_positive and np.median(np.abs(misfit(targets[0], series)[0])) < sigmas:
            yield from wirings(records, early, wiring, targets[1:], sigmas)


def readings_of(records: Records, name: str) -> list[tuple[str, float]]:
    alike = [other for other in UNITS if (UNITS[other], records.logger[other]) == (UNITS[name], records.logger[name])]
    factors = [-1, *WRONG_UNITS.get(UNITS[name], {}).values()]
    return [(other, 1.0) for other in alike] + [(name, factor) for factor in factors]


def wiring_faults(wiring: Wiring) -> list[Finding]:
    faults: list[Finding] = []
    for name, (source, factor) in wiring.items():
        if name < source:
            faults.append({"kind": "swapped", "channels": [name, source]})
        elif factor == -1:
            faults.append({"kind": "inverted", "channel": name})
        elif factor != 1:
            unit = next(unit for unit, size in WRONG_UNITS[UNITS[name]].items() if size == factor)
            faults.append({"kind": "wrong_unit", "channel": name, "unit": unit})
    return faults


def corrected(records: Records, wiring: Wiring, clocks: Clocks, steps: Steps) -> Series:
    series = {name: records.on_grid(source, clocks) / factor for name, (source, factor) in wiring.items()}
    for name, (start_s, factor) in steps.items():
        series[name] /= 1 + (factor - 1) * np.clip((GRID_S + LAGS_S.get(name, 0) - start_s) / STEP_S + 0.5, 0, 1)
    return series


def fit(records: Records, wiring: Wiring, clocks: Clocks, steps: Steps, *, local: bool = False) -> tuple[Clocks, Steps]:
    """A `local` fit looks at changes in the misfit alone, so that steps which are yet to be found do not pull on it."""

    def unpack(numbers: Array) -> tuple[Clocks, Steps]:
        pairs: dict[str, Any] = dict(zip(clocks | steps, numbers.reshape(-1, 2).tolist(), strict=True))
        return {name: pairs[name] for name in clocks}, {name: pairs[name] for name in steps}

    def residuals(numbers: Array) -> Array:
        series = corrected(records, wiring, *unpack(numbers))
        rows = np.array([misfit(target, series)[0] for target in RELATIONS])
        return np.ravel(rows[:, WINDOW:] - rows[:, :-WINDOW] if local else rows)

    start = np.ravel(list((clocks | steps).values()))
    return unpack(least_squares(residuals, start, method="lm", ftol=1e-4).x if start.size else start)


def pulls(series: Series) -> tuple[Series, dict[tuple[str, str], Array]]:
    """The normal equations of each moment, for relative errors of the channels."""
    pull: Series = {}
    weight: dict[tuple[str, str], Array] = {}
    for residual, slopes in (misfit(target, series) for target in RELATIONS):
        for name, slope in slopes.items():
            pull[name] = pull.get(name, 0) + slope * residual
            for other in slopes:
                weight[name, other] = weight.get((name, other), 0) + slope * slopes[other]
    return pull, weight


def echoes(records: Records, name: str, clocks: Clocks) -> Iterator[tuple[float, float]]:
    """The stretches in which a variable reads, to within its noise, what it read some seconds before."""
    values, times_s = records.values[name], records.times_s(name, clocks)
    rate_hz = round(1 / np.diff(records.stamps_s[records.logger[name]]).mean())
    rows = np.arange(13 * rate_hz, 82 * rate_hz, rate_hz // 10)
    alike = np.abs(values[rows - np.arange(3 * rate_hz, 13 * rate_hz)[:, None]] / values[rows] - 1) < 7 * NOISE
    starts, ends = np.nonzero(np.diff(alike, prepend=False, append=False))[1].reshape(-1, 2).T
    starts_s, ends_s = times_s[rows[starts]], times_s[rows[ends - 1]]
    yield from np.column_stack([starts_s, ends_s])[ends_s - starts_s > 2.7].round(2).tolist()


def cut_repeats(records: Records, wiring: Wiring, clocks: Clocks) -> list[Finding]:
    """Blanks each echo in which the channel leaves its relations, the worst first. The other echoes are real."""
    suspects = [(name, *span) for name in UNITS if wiring[name][0] == name for span in echoes(records, name, clocks)]
    faults: list[Finding] = []
    while True:
        pull, weight = pulls(corrected(records, wiring, clocks, {}))
        proven = []
        for name, start_s, end_s in suspects:
            error = pull[name] / (weight[name, name] + 1)
            first, last = np.searchsorted(GRID_S + LAGS_S.get(name, 0), [start_s, end_s])
            levels = np.median(error[first - 20 : first]), np.median(error[last : last + 20])
            excess = np.min([(error - level) ** 2 * weight[name, name] for level in levels], axis=0)[first:last]
            if np.median(excess) > 12:
                proven.append((excess.sum(), name, start_s, end_s))
        if not proven:
            return faults
        _, name, start_s, end_s = max(proven)
        suspects = [suspect for suspect in suspects if suspect[0] != name]
        times_s = records.times_s(name, clocks)
        records.values[name][(times_s > start_s - 0.2) & (times_s < end_s + 0.2)] = np.nan
        faults.append({"kind": "repeated", "channel": name, "start_s": start_s, "end_s": end_s})


def next_steps(series: Series, steps: Steps) -> Steps:
    """The gain step that best explains a jump in the misfit: of one channel, or of one with a witness.

    A pair can be the smallest explanation only for a channel that has at least four witnesses.
    """
    pull, weight = pulls(series)
    groups = [[name] for name in UNITS]
    for name in UNITS:
        witnesses = [target for target, terms in RELATIONS.items() if any(name in powers for _, powers in terms)]
        if len(witnesses) >= 4:
            groups += [[name, witness] for witness in witnesses]
    best: tuple[float, Steps] = (25, {})
    for group in (group for group in groups if not steps.keys() & group):
        totals = sum(pull[name] for name in group), sum(weight[one, other] for one in group for other in group)
        pulled, weighed = (np.convolve(np.asarray(total), np.ones(WINDOW), "valid") for total in totals)
        error, variance = pulled / (weighed + 1), 1 / (weighed + 1)
        jump, variance = error[WINDOW:] - error[:-WINDOW], variance[WINDOW:] + variance[:-WINDOW]
        is_clear = (np.abs(jump) > SMALLEST_STEP / 2) & (variance < NOISE**2)
        evidence = is_clear * jump**2 / variance * 0.9 ** len(group)
        row = evidence.argmax()
        if evidence[row] > best[0]:
            best = evidence[row], {name: (GRID_S[row + WINDOW] + LAGS_S.get(name, 0), 1 + jump[row]) for name in group}
    return best[1]


def retimed(records: Records, wiring: Wiring, clocks: Clocks, steps: Steps) -> Steps:
    """Each step at the moment that fits the whole record best, since the edge of a gap can look like a jump."""

    def squares(trial: Steps) -> Array:
        series = corrected(records, wiring, clocks, steps | trial)
        return np.asarray(sum(misfit(target, series)[0] ** 2 for target in RELATIONS))

    moved = {}
    for name, (_, factor) in steps.items():
        loss = np.cumsum(squares({name: (0, 1)}) - squares({name: (0, factor)}))
        moved[name] = (GRID_S[loss.argmin()] + LAGS_S.get(name, 0), factor)
    return moved


def fill_gaps(series: Series) -> None:
    """Lost readings are those that best satisfy the relations, by Newton's method."""
    gaps = {name: np.isnan(values) for name, values in series.items() if np.isnan(values).any()}
    for name, gap in gaps.items():
        series[name][gap] = np.nanmean(np.abs(series[name]))
    for _ in range(6):
        pull, weight = pulls(series)
        for name, gap in gaps.items():
            series[name][gap] *= 1 - pull[name][gap] / weight[name, name][gap]


def integrate(series: Series) -> dict[str, float]:
    results = {}
    for name, (terms, start_s, end_s) in RESULTS.items():
        rates = np.interp(np.linspace(start_s, end_s, 10_000), GRID_S, np.sum(evaluate(terms, series), axis=0))
        results[name] = round(float(rates.mean() * (end_s - start_s)), 3)
    return results


def clock_faults(clocks: Clocks) -> list[Finding]:
    return [
        {"kind": "clock", "logger": logger, "offset_s": round(offset_s, 2), "drift_percent": round(drift, 2)}
        for logger, (offset_s, drift) in clocks.items()
        if max(abs(offset_s), abs(drift)) > 0.1
    ]


def gain_faults(series: Series, steps: Steps) -> list[Finding]:
    return [
        {"kind": "gain_step", "channel": name, "start_s": round(start_s, 1), "factor": round(factor, 3)}
        for name, (start_s, factor) in steps.items()
        if abs(factor - 1) > SMALLEST_STEP / 2
    ]


def main() -> None:
    records = Records()
    clocks = {logger: rough_clock(records, logger) for logger in list(FILES)[1:]}
    wiring = simplest_wiring(records, clocks)
    repeats = cut_repeats(records, wiring, fit(records, wiring, clocks, {})[0])
    clocks, steps = fit(records, wiring, clocks, {})
    while found := next_steps(corrected(records, wiring, clocks, steps), steps):
        clocks, steps = fit(records, wiring, clocks, steps | found, local=True)
    clocks, steps = fit(records, wiring, clocks, retimed(records, wiring, clocks, steps))
    series = corrected(records, wiring, clocks, steps)
    fill_gaps(series)

    faults = clock_faults(clocks) + wiring_faults(wiring) + repeats + gain_faults(series, steps)
    print(json.dumps({"faults": faults, "results": integrate(series)}))
