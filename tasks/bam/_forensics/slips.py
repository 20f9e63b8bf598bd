"""Wrong versions of the solution's steps. Each applies to tasks with its trait, on which it cannot pass."""

import numpy as np

from ...mistakes import mistake
from .incidents import SMALLEST_STEP
from .inquiry import (
    GRID_S,
    Clocks,
    Finding,
    Records,
    Series,
    Steps,
    Wiring,
    clock_faults,
    cut_repeats,
    gain_faults,
    wiring_faults,
)


@mistake("Looks at each channel alone, and takes a real change of level for a gain step.", instead_of=gain_faults)
def blames_the_process(series: Series, steps: Steps) -> list[Finding]:
    faults = []
    for name, values in series.items():
        means = np.convolve(np.abs(values), np.ones(100), "valid")
        ratios = means[100:] / means[:-100]
        row = np.abs(ratios - 1).argmax()
        if abs(ratios[row] - 1) > 0.02:
            start_s, factor = round(float(GRID_S[row + 100]), 1), round(float(ratios[row]), 3)
            faults.append({"kind": "gain_step", "channel": name, "start_s": start_s, "factor": factor})
    return faults


@mistake("Reports the factor that undoes a gain step, not the step's own.", instead_of=gain_faults, when="gain_step")
def reports_the_correction(series: Series, steps: Steps) -> list[Finding]:
    return [
        {"kind": "gain_step", "channel": name, "start_s": round(start_s, 1), "factor": round(1 / factor, 3)}
        for name, (start_s, factor) in steps.items()
        if abs(factor - 1) > SMALLEST_STEP / 2
    ]


@mistake("Takes a clock that is ahead for one that is behind.", instead_of=clock_faults, when="clock")
def reverses_the_clock(clocks: Clocks) -> list[Finding]:
    return [
        {"kind": "clock", "logger": logger, "offset_s": round(-offset_s, 2), "drift_percent": round(-drift, 2)}
        for logger, (offset_s, drift) in clocks.items()
        if max(abs(offset_s), abs(drift)) > 0.1
    ]


@mistake("Gives a drifting clock one offset, that of the record's middle.", instead_of=clock_faults, when="drift")
def ignores_drift(clocks: Clocks) -> list[Finding]:
    offsets_s = {logger: offset_s + 45 * drift / 100 for logger, (offset_s, drift) in clocks.items()}
    return [
        {"kind": "clock", "logger": logger, "offset_s": round(offset_s, 2), "drift_percent": 0}
        for logger, offset_s in offsets_s.items()
        if abs(offset_s) > 0.1
    ]


@mistake("Takes a replayed stretch for the process repeating itself.", instead_of=cut_repeats, when="repeated")
def trusts_repeats(records: Records, wiring: Wiring, clocks: Clocks) -> list[Finding]:
    return []


@mistake("Calls a wrong unit a gain step at the start.", instead_of=wiring_faults, when="wrong_unit")
def takes_a_unit_for_a_gain(wiring: Wiring) -> list[Finding]:
    faults: list[Finding] = []
    for name, (source, factor) in wiring.items():
        if name < source:
            faults.append({"kind": "swapped", "channels": [name, source]})
        elif factor == -1:
            faults.append({"kind": "inverted", "channel": name})
        elif factor != 1:
            faults.append({"kind": "gain_step", "channel": name, "start_s": 0, "factor": factor})
    return faults
