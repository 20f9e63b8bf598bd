"""Draws the data of a plant's tanks and units, in the ranges of German farm plants.

At level 3 the same quantities are told in other units, or by way of others from which they follow.
"""

from ...draws import Draws
from .._solving.mistakes import ZERO_CELSIUS_K
from .design import TANK_ROLES, Datum, Design, Equipment, floor_area_m2, liquid_m3
from .topology import Topology

_SEPARATION_PERCENT = {
    "screw_press": (42, 68),
    "decanter": (66, 86),
    "belt_press": (40, 62),
    "vibrating_screen": (22, 44),
}
_RAW_GAS_M3H_PER_KW = 0.47


def size(rng: Draws, topology: Topology, level: int) -> Design:
    mixed = level == 3
    celsius = rng.integer(100, 110) / 2 if rng.chance(0.15) else rng.integer(73, 88) / 2
    built: dict[str, Equipment] = {}
    for name, role in topology.roles.items():
        is_open = name in topology.open_stores
        twins = [item for item in built.values() if (item.role, item.is_open) == (role, is_open)]
        if role in TANK_ROLES:
            data = twins[-1].data if twins and rng.chance(0.5) else _tank(rng, role, is_open, celsius, mixed)
        elif role == "separator":
            kind = rng.choice(("screw_press", *_SEPARATION_PERCENT))
            data = (
                Datum("separator_type", kind, ""),
                _percent("separation_efficiency", rng.integer(*_SEPARATION_PERCENT[kind])),
            )
        elif role == "heating":
            loss = Datum("heat_loss_coefficient", rng.decimal(0.6, 2.8), _unit(rng, mixed, "kW/K", "W/K"))
            data = (_temperature(rng, "target_temperature", celsius + rng.integer(1, 4), mixed), loss)
        else:
            power_kw = round(_supplied_m3(name, topology, built) * rng.decimal(0.06, 0.12))
            data = _chp(rng, max(75, power_kw), mixed) if role == "chp" else _upgrading(rng, max(250, power_kw), mixed)
        built[name] = Equipment(name, role, data, is_open)
    return Design(tuple(built.values()), tuple(topology.routes))


def _tank(rng: Draws, role: str, is_open: bool, celsius: float, mixed: bool) -> tuple[Datum, ...]:
    diameter_m = rng.integer(*((44, 72) if role == "store" else (32, 60))) / 2
    height_m = rng.integer(11, 18) / 2
    shape = _floor(rng, role, diameter_m, mixed)
    area_m2 = floor_area_m2(Equipment("", role, shape).numbers)
    fill = _percent("fill_fraction", rng.integer(80, 95))
    headspace_m = height_m * (1 - float(fill.value))
    if mixed and rng.chance(0.35):
        headspace_m = rng.integer(40, 120, 5) / 100
        fill = Datum("freeboard", headspace_m, "cm")
    data = (*shape, Datum("height", height_m, _unit(rng, mixed, "m", "cm", "mm")), fill)
    roof_m3 = round(area_m2 * rng.decimal(0.7, 1.8))
    gas = Datum("V_gas", roof_m3 + round(area_m2 * headspace_m), "m³")
    if not mixed and rng.chance(0.35):
        data = (Datum("V_liq", round(area_m2 * height_m * 0.09) * 10, "m³"),)
    elif mixed and rng.chance(0.35):
        gas = Datum("roof_volume", roof_m3, "m³")

    if role == "store":
        celsius = rng.integer(8, 16) if is_open else rng.integer(15, 28)
    else:
        celsius += rng.integer(-8, 0) / 2 if role == "post_digester" else rng.integer(-2, 2) / 2
    return (*data, *(() if is_open else (gas,)), _temperature(rng, "T_ad", celsius, mixed))


def _floor(rng: Draws, role: str, diameter_m: float, mixed: bool) -> tuple[Datum, ...]:
    form = rng.choice(("diameter", "diameter", "radius", "circumference", "rectangle")) if mixed else "diameter"
    if form == "radius":
        return (Datum("radius", diameter_m / 2, rng.choice(("m", "cm"))),)
    if form == "circumference":
        return (Datum("circumference", round(diameter_m * 3.14, 1), "m"),)
    if form == "rectangle" and role == "digester":  # a plug-flow digester
        return Datum("length", rng.integer(24, 38), "m"), Datum(
            "width", rng.integer(12, 18) / 2, rng.choice(("m", "cm"))
        )
    return (Datum("diameter", diameter_m, _unit(rng, mixed, "m", "cm", "mm")),)


def _chp(rng: Draws, power_kw: int, mixed: bool) -> tuple[Datum, ...]:
    power = Datum("P_el_nom", power_kw, _unit(rng, mixed, "kW", "MW"))
    electrical, thermal = rng.decimal(35, 43.5, 1), rng.decimal(39, 48, 1)
    if mixed and rng.chance(0.5):
        heat = Datum("heat_output", round(power_kw * thermal / electrical), "kW")
        return power, heat, Datum("fuel_input", round(power_kw * 100 / electrical), rng.choice(("kW", "MW")))
    return power, _percent("eta_el", electrical), _percent("eta_th", thermal)


def _upgrading(rng: Draws, power_kw: int, mixed: bool) -> tuple[Datum, ...]:
    return (
        Datum("capacity_m3h", round(power_kw * _RAW_GAS_M3H_PER_KW / 5) * 5, _unit(rng, mixed, "m³/h", "m³/d")),
        _percent("ch4_recovery", rng.decimal(96, 99.8, 1)),
        _percent("ch4_content_in", rng.integer(100, 124) / 2),
        _percent("ch4_content_out", rng.decimal(95.5, 99, 1)),
    )


def _supplied_m3(consumer: str, topology: Topology, built: dict[str, Equipment]) -> int:
    """The consumer's share of the fermenting volume."""
    gas = [route for route in topology.routes if route.medium == "gas"]
    total = 0
    for tank in (built[route.source] for route in gas if route.target == consumer):
        if tank.role != "store":
            total += liquid_m3(tank) // sum(route.source == tank.id for route in gas)
    return total


def _unit(rng: Draws, mixed: bool, usual: str, *others: str) -> str:
    return rng.choice((usual, *others)) if mixed else usual


def _percent(quantity: str, percent: float) -> Datum:
    return Datum(quantity, round(percent / 100, 3), "%")


def _temperature(rng: Draws, quantity: str, celsius: float, mixed: bool) -> Datum:
    return Datum(quantity, round(celsius + ZERO_CELSIUS_K, 2), _unit(rng, mixed, "°C", "°C", "K"))
