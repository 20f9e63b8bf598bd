"""The instruments that a rig may have, and the rig that is drawn from them.

A free quantity varies as the process likes. Every other channel is a polynomial in channels before it, and so bears
witness to them. A free quantity always has two witnesses on its own wire, so that a fault in it breaks two relations,
and a fault in a witness breaks others.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ...draws import Draws, require
from .._recording import SIDES

#: A sum of terms, each a coefficient and the power of each channel in it.
Polynomial = list[tuple[float, dict[str, int]]]

REFERENCE_LOGGER = "process"
ARC_POWER = {"voltage": 1, "current": 1}


@dataclass(frozen=True)
class Instrument:
    """`prose` follows the name and unit. It and `law` take one constant from each range of (low, high, digits)."""

    unit: str
    prose: str
    ranges: tuple[tuple[float, float, int], ...] = ()
    law: Callable[..., Polynomial] | None = None
    per_wire: bool = True  # otherwise, a term that names a wire's channel is summed over the wires
    witnesses: tuple[str, ...] = ()  # the free quantities to which it answers strongly
    needs: tuple[str, ...] = ()
    may_lag: bool = False  # only one whose unit is its own, so that swapped channels lag alike


INSTRUMENTS = {
    "current": Instrument("A", "is the welding current"),
    "voltage": Instrument("V", "is the arc voltage"),
    "gas_flow": Instrument("L/min", "is the flow of shielding gas at the nozzle"),
    "travel_speed": Instrument("mm/s", "is the speed of the torch along the seam", per_wire=False),
    "torch_lift": Instrument("mm", "is how far the torch stands above its nominal height", per_wire=False),
    "shunt": Instrument(
        "mV",
        "is the drop across a shunt of {} mΩ that carries the wire's current",
        ((0.1, 0.3, 3),),
        lambda milliohm: [(milliohm, {"current": 1})],
        witnesses=("current",),
    ),
    "divider": Instrument(
        "V",
        "is the output of a divider that passes on {} of the arc voltage",
        ((0.1, 0.25, 3),),
        lambda share: [(share, {"voltage": 1})],
        witnesses=("voltage",),
    ),
    "terminal_voltage": Instrument(
        "V",
        "is taken at the power source, and exceeds the arc voltage by the drop in the wire's own cable of {} mΩ",
        ((9, 16, 1),),
        lambda milliohm: [(1, {"voltage": 1}), (milliohm / 1000, {"current": 1})],
        witnesses=("voltage",),
    ),
    "mains_power": Instrument(
        "kW",
        "is what the power source draws: {} kW for itself, plus the arc's power divided by an efficiency of {}",
        ((0.2, 0.8, 2), (0.78, 0.92, 2)),
        lambda idle_kw, efficiency: [(idle_kw, {}), (0.001 / efficiency, ARC_POWER)],
        witnesses=("current", "voltage"),
        may_lag=True,
    ),
    "arc_resistance": Instrument(
        "mΩ",
        "is the arc voltage over the current, from a weld monitor with sensors of its own",
        law=lambda: [(1000, {"voltage": 1, "current": -1})],
        witnesses=("current", "voltage"),
        may_lag=True,
    ),
    "wire_feed": Instrument(
        "m/min",
        "equals the burn-off rate a·I + b·L·I², with the current I in A, a = {}, b = {}, and a stick-out L of {} mm",
        ((0.014, 0.022, 4), (2e-6, 3.5e-6, 8), (15, 22, 0)),
        lambda a, b, stick_out_mm: [
            (a, {"current": 1}),
            (b * stick_out_mm, {"current": 2}),
            (b, {"current": 2, "torch_lift": 1}),
        ],
        witnesses=("current", "torch_lift"),
    ),
    "roll_speed": Instrument(
        "rpm",
        "is the speed of the drive roll, which feeds {} mm of wire a turn",
        ((90, 160, 0),),
        lambda turn_mm: [(1000 / turn_mm, {"wire_feed": 1})],
        needs=("wire_feed",),
        may_lag=True,
    ),
    "return_current": Instrument(
        "A",
        "is the current in the work lead, through which all welding current returns",
        law=lambda: [(1, {"current": 1})],
        per_wire=False,
    ),
    "water_rise": Instrument(
        "K",
        "is the warming of the torch's cooling water, {} K for each kW of arc power in all",
        ((0.3, 0.9, 2),),
        lambda k_per_kw: [(k_per_kw / 1000, ARC_POWER)],
        per_wire=False,
        may_lag=True,
    ),
    "orifice_drop": Instrument(
        "kPa",
        "is the drop across an orifice in the nozzle's hose, which goes as the square of the flow and is {} kPa at "
        "20 L/min",
        ((4, 15, 1),),
        lambda drop_kpa: [(drop_kpa / 400, {"gas_flow": 2})],
        witnesses=("gas_flow",),
        needs=("gas_flow",),
        may_lag=True,
    ),
    "turbine": Instrument(
        "Hz",
        "is the pulse rate of a turbine meter in the nozzle's hose, which gives {} pulses a litre",
        ((200, 900, 0),),
        lambda pulses_per_l: [(pulses_per_l / 60, {"gas_flow": 1})],
        witnesses=("gas_flow",),
        needs=("gas_flow",),
        may_lag=True,
    ),
    "gas_supply": Instrument(
        "L/min",
        "is the flow at the regulator, which gives all the shielding gas and a steady {} L/min for purging the root",
        ((4, 9, 1),),
        lambda purge: [(purge, {}), (1, {"gas_flow": 1})],
        per_wire=False,
        needs=("gas_flow",),
    ),
    "tachometer": Instrument(
        "V",
        "is the signal of the carriage's tachometer, {} V for each mm/s of travel",
        ((0.3, 0.8, 2),),
        lambda volts: [(volts, {"travel_speed": 1})],
        per_wire=False,
        witnesses=("travel_speed",),
        needs=("travel_speed",),
    ),
    "bead_area": Instrument(
        "mm²",
        "is the cross-section of the bead, which takes up all the wire that is fed; wire has a section of {} mm²",
        ((0.8, 2, 2),),
        lambda wire_mm2: [(wire_mm2 * 1000 / 60, {"wire_feed": 1, "travel_speed": -1})],
        per_wire=False,
        witnesses=("travel_speed",),
        needs=("wire_feed", "travel_speed"),
        may_lag=True,
    ),
    "laser_range": Instrument(
        "mm",
        "is the distance straight down to the plate from a sensor on the torch, {} mm at the nominal height",
        ((18, 28, 1),),
        lambda nominal_mm: [(nominal_mm, {}), (1, {"torch_lift": 1})],
        per_wire=False,
        witnesses=("torch_lift",),
        needs=("torch_lift",),
    ),
}

#: For a unit, those that a channel may be in by mistake, and how many of them make one of it.
WRONG_UNITS = {
    "A": {"kA": 0.001},
    "mV": {"V": 0.001},
    "kW": {"hp": 1.341},
    "m/min": {"ft/min": 3.2808, "in/min": 39.37, "mm/s": 16.667},
    "mm/s": {"in/min": 2.3622, "cm/min": 6.0},
    "L/min": {"ft3/h": 2.1189},
    "kPa": {"psi": 0.14504, "inH2O": 4.0146},
    "K": {"degF": 1.8},
    "mm": {"in": 0.03937},
}

#: These follow the current closely. Each logger has one, which ties its clock to that of the current's logger.
_TIMEKEEPERS = ("shunt", "mains_power", "arc_resistance", "wire_feed", "roll_speed", "return_current", "water_rise")


@dataclass(frozen=True)
class Channel:
    instrument: str
    side: str  # empty if the rig has only one such channel
    logger: str
    constants: tuple[float, ...]
    lag_s: float

    @property
    def name(self) -> str:
        return f"{self.instrument}_{self.side}" if self.side else self.instrument

    @property
    def unit(self) -> str:
        return INSTRUMENTS[self.instrument].unit

    @property
    def is_free(self) -> bool:
        return INSTRUMENTS[self.instrument].law is None


@dataclass(frozen=True)
class Rig:
    sides: tuple[str, ...]  # one empty name for a single wire
    rates_hz: tuple[tuple[str, int], ...]  # by logger, the reference first
    channels: tuple[Channel, ...]

    def of(self, instrument: str) -> list[Channel]:
        return [channel for channel in self.channels if channel.instrument == instrument]

    def witnesses(self, free: Channel) -> list[Channel]:
        near = [channel for channel in self.channels if not free.side or channel.side == free.side]
        return [channel for channel in near if free.instrument in INSTRUMENTS[channel.instrument].witnesses]

    def relations(self) -> dict[str, Polynomial]:
        """What each channel that is not free must read."""
        laws = ((channel, INSTRUMENTS[channel.instrument].law) for channel in self.channels)
        return {channel.name: self.spelled(law(*channel.constants), channel.side) for channel, law in laws if law}

    def spelled(self, law: Polynomial, side: str) -> Polynomial:
        """A law in this rig's channels, for one wire or for all. A rig without `torch_lift` keeps its torch level."""
        terms = []
        for coefficient, powers in law:
            if all(map(self.of, powers)):
                by_wire = any(INSTRUMENTS[name].per_wire for name in powers)
                for each in self.sides if by_wire and not side else (side,):
                    terms.append((float(f"{coefficient:.6g}"), self._named(powers, each)))
        return terms

    def _named(self, powers: Mapping[str, int], side: str) -> dict[str, int]:
        return {next(each.name for each in self.of(name) if each.side in (side, "")): powers[name] for name in powers}


def draw_rig(rng: Draws, *, wires: int, loggers: int, quantities: int, spares: int, lagging: int) -> Rig:
    """Besides current and voltage it has `quantities` free quantities, and `spares` more witnesses than they need."""
    free = ["current", "voltage", *rng.sample(("gas_flow", "travel_speed", "torch_lift"), quantities)]
    chosen = set(free)
    for quantity in reversed(free):
        options = rng.shuffled([name for name, each in INSTRUMENTS.items() if quantity in each.witnesses])
        for name in sorted(options, key=lambda name: name not in chosen)[:2]:
            chosen |= {name, *INSTRUMENTS[name].needs}
    for _ in range(spares):
        options = [name for name, each in INSTRUMENTS.items() if each.law and chosen.issuperset(each.needs)]
        chosen.update(rng.sample([name for name in options if name not in chosen], 1))
    names = [name for name in INSTRUMENTS if name in chosen]

    others = rng.sample(("robot", "cell", "monitor", "feeder"), loggers - 1)
    timekeepers = rng.sample([name for name in names if name in _TIMEKEEPERS], len(others))
    require(len(timekeepers) == len(others), "a logger would have nothing to set its clock by")
    homes = {name: rng.choice((REFERENCE_LOGGER, *others)) for name in names}
    homes |= {"current": REFERENCE_LOGGER, **dict(zip(timekeepers, others, strict=True))}
    may_lag = [name for name in names if INSTRUMENTS[name].may_lag]
    lags_s = {name: rng.decimal(0.3, 1.5, digits=1) for name in rng.sample(may_lag, lagging)}

    sides = SIDES if wires == 2 else ("",)
    channels = []
    for name in names:
        for side in sides if INSTRUMENTS[name].per_wire else ("",):
            constants = tuple(rng.decimal(*limits) for limits in INSTRUMENTS[name].ranges)
            channels.append(Channel(name, side, homes[name], constants, lags_s.get(name, 0.0)))
    rates_hz = tuple((logger, rng.choice((25, 40, 50, 100))) for logger in (REFERENCE_LOGGER, *others))
    return Rig(sides, rates_hz, tuple(channels))
