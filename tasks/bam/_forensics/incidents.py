"""What happens in a recording: faults of the measuring chain, and real events that look like them."""

from dataclasses import dataclass
from itertools import combinations

from ...draws import Draws, require
from .rig import WRONG_UNITS, Channel, Rig

RECORD_S = 90
SOUND_UNTIL_S = 15  # no gain step or repeated stretch begins before this
STEP_S = 0.4  # what a step takes, real or not, so that its sharpness tells nothing
NOISE = 0.004  # of the reading
SMALLEST_STEP = 0.015  # of a gain

#: Each gain step and repeated stretch has one of these moments to itself, so that none hides the proof of another.
_MOMENTS_S = range(20, 78, 7)


@dataclass(frozen=True)
class Fault:
    """`subjects` are its channels, or for a clock its logger. The other fields serve the kinds that have them."""

    kind: str
    subjects: tuple[str, ...]
    start_s: float = 0.0
    end_s: float = 0.0
    factor: float = 1.0
    unit: str = ""
    offset_s: float = 0.0
    drift_percent: float = 0.0


@dataclass(frozen=True)
class Event:
    """A free quantity really steps by `factor`, or really runs again through what it did from `echo_of_s` on."""

    channel: str
    start_s: float
    factor: float = 1.0
    echo_of_s: float | None = None


def draw_faults(rng: Draws, rig: Rig, count: int, step_sizes: tuple[float, float], *, drifts: bool) -> list[Fault]:
    """No channel has two. There is at most one swap and one inversion, since two of either can cancel."""
    kinds = ["swapped", "inverted", *["wrong_unit", "repeated"] * 2, *["gain_step"] * max(3, count // 2 + 1)]
    loggers = rng.shuffled([logger for logger, _ in rig.rates_hz[1:]])
    moments_s = rng.shuffled(_MOMENTS_S)
    faults: list[Fault] = []
    for kind in rng.shuffled(kinds + ["clock"] * min(2 * len(loggers), 3)):
        taken = {name for fault in faults for name in fault.subjects}
        sound = [channel for channel in rig.channels if channel.name not in taken]
        sound += [channel for channel in sound if channel.is_free]  # these decide the results, so they count twice
        positive = [channel for channel in sound if channel.instrument != "torch_lift"]  # which is often near zero
        if kind == "clock":
            faults += [_clock(rng, loggers.pop(), drifts)] if loggers else []
        elif kind == "swapped":
            faults += rng.sample(_swaps(sound), 1)
        elif kind == "inverted":
            faults.append(Fault(kind, (rng.choice(sound).name,), factor=-1))
        elif kind == "wrong_unit":
            faults += rng.sample(_wrong_units(rng, sound), 1)
        elif kind == "repeated":
            faults.append(_repeat(rng, rng.choice(positive), moments_s.pop()))
        else:
            moment_s = moments_s.pop()
            start_s = rng.decimal(moment_s - 1, moment_s + 1, digits=1)
            faults.append(Fault(kind, (rng.choice(positive).name,), start_s, factor=_step(rng, step_sizes)))
        if len(faults) == count:
            break
    require(len(faults) == count, "the rig has no room for so many faults")
    return faults


def accomplices(rng: Draws, rig: Rig, faults: list[Fault]) -> list[Fault]:
    """A gain step that a free quantity's channel shares with one witness, so that the two bear each other out.

    The quantity has three more witnesses, so any other explanation takes three faults to this one's two.
    """
    taken = {name for fault in faults for name in fault.subjects}
    steps = {fault.subjects[0]: fault for fault in faults if fault.kind == "gain_step"}
    return [
        Fault("gain_step", (witness.name,), steps[channel.name].start_s, factor=steps[channel.name].factor)
        for channel in rig.channels
        if channel.name in steps and len(rig.witnesses(channel)) >= 4
        for witness in rng.shuffled(rig.witnesses(channel))
        if witness.name not in taken
    ][:1]


def draw_events(
    rng: Draws, rig: Rig, faults: list[Fault], count: int, step_sizes: tuple[float, float], *, masking: bool
) -> list[Event]:
    """With `masking`, a real step may come with a gain step and cancel it, so that only the sound channels move."""
    free = [channel.name for channel in rig.channels if channel.is_free and channel.instrument != "torch_lift"]
    events = []
    for index in range(count):
        channel, start_s = rng.choice(free), rng.decimal(_MOMENTS_S[0] - 1, _MOMENTS_S[-1] + 1, digits=1)
        if index % 3 == 1:
            events.append(Event(channel, start_s, echo_of_s=round(start_s - rng.decimal(5, 12, digits=1), 1)))
        else:
            events.append(Event(channel, start_s, _step(rng, step_sizes)))
    for fault in faults:
        if masking and fault.kind == "gain_step" and rng.chance(0.6):
            channel = fault.subjects[0] if fault.subjects[0] in free else rng.choice(free)
            events.append(Event(channel, fault.start_s, round(1 / fault.factor, 4)))
    return events


def _step(rng: Draws, sizes: tuple[float, float]) -> float:
    return round(1 + rng.choice((-1, 1)) * rng.decimal(*sizes, digits=3), 3)


def _clock(rng: Draws, logger: str, drifts: bool) -> Fault:
    offset_s = rng.choice((-1, 1)) * rng.decimal(0.2, 2)
    if not (drifts and rng.chance(0.75)):
        return Fault("clock", (logger,), offset_s=offset_s)
    drift_percent = rng.choice((-1, 1)) * rng.decimal(0.2, 0.8)
    return Fault("clock", (logger,), offset_s=offset_s if rng.chance(0.7) else 0.0, drift_percent=drift_percent)


def _swaps(sound: list[Channel]) -> list[Fault]:
    """A single wire's current equals its return current, so a swap of the two would leave no trace."""
    return [
        Fault("swapped", (one.name, other.name))
        for one, other in combinations(dict.fromkeys(sound), 2)
        if (one.logger, one.unit) == (other.logger, other.unit) and one.name != "current"
    ]


def _wrong_units(rng: Draws, sound: list[Channel]) -> list[Fault]:
    options = [(channel, list(WRONG_UNITS[channel.unit].items())) for channel in sound if channel.unit in WRONG_UNITS]
    picks = [(channel, *rng.choice(units)) for channel, units in options]
    return [Fault("wrong_unit", (channel.name,), factor=factor, unit=unit) for channel, unit, factor in picks]


def _repeat(rng: Draws, channel: Channel, moment_s: int) -> Fault:
    start_s = rng.decimal(moment_s - 2, moment_s - 1.6, digits=1)
    return Fault("repeated", (channel.name,), start_s, rng.decimal(moment_s + 1.6, moment_s + 2, digits=1))
