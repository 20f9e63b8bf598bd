"""Tells the rig in prose. What is said of faults is the same in every task, so it gives none away."""

from collections.abc import Mapping, Sequence

from .findings import DRIFT, FACTOR, MOMENT, OFFSET, RESULT, RESULTS_SHARE
from .incidents import NOISE, RECORD_S, SMALLEST_STEP, SOUND_UNTIL_S, STEP_S
from .rig import INSTRUMENTS, REFERENCE_LOGGER, WRONG_UNITS, Channel, Rig

_PROMPT = """\
Workpiece {workpiece} was welded by gas metal arc welding with {wires}. Its records cover {record_s} s from the \
middle of a pass, and something is wrong with them. Find each fault of the measuring chain, and give the results that \
sound instruments would have given.

Each logger writes a netCDF4 (HDF5) file. Its variables lie at the root: `time`, in whole milliseconds by the \
logger's own clock, and its channels, as plain floats with none missing. The clock of `{reference}` is right, and \
every time below is by that clock unless it says otherwise.

{loggers}

{free} can each wander, step or run again through an earlier pattern, alone or together, at any time and from any \
level. Such events are real, and are no faults: every channel that depends on the quantity shows them. The relations \
above hold exactly at every moment, and their constants are right. Each reading has independent noise, with a \
standard deviation of {noise:.1%} of its value. \
Every true value is positive{signs}.

There is at least one fault. These are the kinds, each with its entry in the answer:
- {{"kind": "clock", "logger": name, "offset_s": a, "drift_percent": d}}: at time t, that logger's clock shows \
a + (1 + d/100)·t. Each of a and d is either 0 or large: 0.2 to 2 s, and 0.2 to 0.8 percent, of either sign.
- {{"kind": "swapped", "channels": [name, name]}}: two channels of one logger, with the same unit, are stored under \
each other's names throughout.
- {{"kind": "inverted", "channel": name}}: its sign is reversed throughout.
- {{"kind": "wrong_unit", "channel": name, "unit": u}}: it is in the unit u throughout, whatever its label says. The \
possible ones are {units}.
- {{"kind": "gain_step", "channel": name, "start_s": t, "factor": g}}: it reads right at first, and from t on it \
reads g times what it should, where g is at least {smallest_step} away from 1. The gain changes evenly over \
{step_s} s, of which t is the middle.
- {{"kind": "repeated", "channel": name, "start_s": t1, "end_s": t2}}: from t1 to t2, for 3 s or more, its sensor \
replays what it measured up to 12 s earlier. The logger adds fresh noise.
The times of a fault are those at which the logger took the readings. A channel has at most one fault, besides that of \
its logger's clock. No gain step or repeated stretch begins in the first {sound_s} s, but faults may begin together, \
or along with a real event. Where several sets of faults would explain the records, the smallest is the true one.

The results are true values, of the weld as it really ran:
{results}

Answer with one JSON object, {{"faults": [entry, ...], "results": {{{keys}}}}}, with exactly the keys shown and the \
entries in any order. Times must be right to within {moment} s, a factor to {factor}, an offset to {offset} s, a drift \
to {drift} percentage points, and results to {result:.1%}. Success needs every fault, no other entry and every result. \
For partial credit, a fault earns 1, or 0.5 if only its kind and place are right. The sum is divided by the number of \
true faults plus that of your other entries, and wrong results take away up to {share:.0%} of it."""


def prompt(workpiece: str, rig: Rig, files: Mapping[str, str], results: Mapping[str, str]) -> str:
    """`files` gives each logger's file, and `results` says what each result is."""
    free = list(dict.fromkeys(f"`{channel.instrument}`" for channel in rig.channels if channel.is_free))
    wires = "a single wire"
    if len(rig.sides) > 1:
        wires = "two wires in tandem, `leading` and `trailing`, each with its own power source, feeder and nozzle"
    units = [
        f"{_listed([f'`{wrong}`' for wrong in others], 'or')} for {unit}"
        for unit, others in WRONG_UNITS.items()
        if any(channel.unit == unit for channel in rig.channels)
    ]
    return _PROMPT.format(
        workpiece=workpiece,
        wires=wires,
        record_s=RECORD_S,
        reference=REFERENCE_LOGGER,
        loggers="\n\n".join(_logger(rig, logger, rate_hz, files[logger]) for logger, rate_hz in rig.rates_hz),
        free=f"The quantities behind {_listed(free)}",
        noise=NOISE,
        signs=", but for `torch_lift`" if rig.of("torch_lift") else "",
        units="; ".join(units) + (" (hp is the mechanical horsepower, 745.7 W)" if rig.of("mains_power") else ""),
        smallest_step=SMALLEST_STEP,
        step_s=STEP_S,
        sound_s=SOUND_UNTIL_S,
        results="\n".join(f"- `{name}`: {meaning}." for name, meaning in results.items()),
        keys=", ".join(f'"{name}": number' for name in results),
        moment=MOMENT.absolute,
        factor=FACTOR.absolute,
        offset=OFFSET.absolute,
        drift=DRIFT.absolute,
        result=RESULT.relative,
        share=RESULTS_SHARE,
    )


def _logger(rig: Rig, logger: str, rate_hz: int, file: str) -> str:
    instruments = dict.fromkeys(channel.instrument for channel in rig.channels if channel.logger == logger)
    lines = [f"- {_instrument(rig, rig.of(name))}" for name in instruments]
    return "\n".join([f"The logger `{logger}` writes {file} at {rate_hz} Hz.", *lines])


def _instrument(rig: Rig, channels: Sequence[Channel]) -> str:
    first, last = channels[0], channels[-1]
    text = f"`{first.name}` ({first.unit}) {INSTRUMENTS[first.instrument].prose.format(*map(_short, first.constants))}"
    if first.instrument == "wire_feed" and rig.of("torch_lift"):
        text += " plus the torch's lift"
    text += "."
    if last is not first:
        own, others = (_listed([_short(each) for each in channel.constants] or [""]) for channel in (first, last))
        text += f" `{last.name}` is the same for the other wire"
        text += f", with {others} in place of {own}." if own != others else "."
    if first.lag_s:
        subject = "it shows" if last is first else "both show"
        text += f" By design, {subject} the value of {first.lag_s} s earlier; that is no fault."
    return text


def _short(number: float) -> str:
    return f"{number:g}"


def _listed(words: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else words[0]
