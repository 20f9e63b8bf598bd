"""The Anaerobic Digestion Model No. 1 at 35 °C, in the form and with the values of Rosen and Jeppsson (2006) for BSM2.

Time is in days. Concentrations are in kg COD/m³, but those of carbon, nitrogen, ions and CO2 are in kmol/m³. The code
has no branches, so any number may be a numpy array, and one call then simulates a batch of digesters.

The model is stiff. `implicit_step` is a backward Euler step, solved in the order in which matter flows, with pH as an
algebraic unknown. `extrapolated_step` raises it to second order.
"""

import math
from collections.abc import Sequence
from operator import mul, sub
from typing import Any, NamedTuple

# fmt: off
#: A state lists the 26 parts of the liquid, the headspace, the gas that has left it (kg COD of methane and kmol of
#: CO2), and the two algebraic unknowns: hydrogen ions and the gas flow in m³/d at the headspace's pressure.
NAMES = (
    "S_su", "S_aa", "S_fa", "S_va", "S_bu", "S_pro", "S_ac", "S_h2", "S_ch4", "S_I", "X_c", "X_ch", "X_pr", "X_li",
    "X_su", "X_aa", "X_fa", "X_c4", "X_pro", "X_ac", "X_h2", "X_I", "S_IC", "S_IN", "S_cat", "S_an",
    "gas_h2", "gas_ch4", "gas_co2", "out_ch4", "out_co2", "S_H", "q_gas",
)
#: In kmol for each kg COD of the first 22 parts.
CARBON = (
    0.0313, 0.03, 0.0217, 0.024, 0.025, 0.0268, 0.0313, 0, 0.0156, 0.03, 0.02786, 0.0313, 0.03, 0.022,
    *[0.0313] * 7, 0.03,
)
NITROGEN = (0, 0.007, 0, 0, 0, 0, 0, 0, 0, 0.06 / 14, 0.0376 / 14, 0, 0.007, 0, *[0.08 / 14] * 7, 0.06 / 14)
# fmt: on

LIQUID_M3, HEADSPACE_M3 = 3400.0, 300.0
RT = 0.083145 * 308.15  # bar m³/kmol
WARMING = 1 / 298.15 - 1 / 308.15  # van 't Hoff's law takes the constants from 25 °C to 35 °C
K_WATER = 1e-14 * math.exp(55900 / 8.3145 * WARMING)
K_CO2 = 10**-6.35 * math.exp(7646 / 8.3145 * WARMING)
K_AMMONIUM = 10**-9.25 * math.exp(51965 / 8.3145 * WARMING)
K_VA, K_BU, K_PRO, K_AC = 10**-4.86, 10**-4.82, 10**-4.88, 10**-4.76
#: Henry's constants, as the ratio of the dissolved concentration to the headspace's.
HENRY_H2 = 7.8e-4 * math.exp(-4180 / 8.3145 * WARMING) * RT
HENRY_CH4 = 1.4e-3 * math.exp(-14240 / 8.3145 * WARMING) * RT
HENRY_CO2 = 0.035 * math.exp(-19410 / 8.3145 * WARMING) * RT
DRY_BAR = 1.013 - 0.0313 * math.exp(5290 * WARMING)  # the atmosphere's pressure, less that of water vapour
KLA_PER_DAY, OUTLET_M3_PER_DAY_BAR, DECAY_PER_DAY = 200.0, 5e4, 0.02


class Kinetics(NamedTuple):
    """Hydrolysis constants and greatest uptake rates, per day. The defaults are BSM2's."""

    k_hyd_ch: Any = 10.0
    k_hyd_pr: Any = 10.0
    k_hyd_li: Any = 10.0
    k_m_fa: Any = 6.0
    k_m_pro: Any = 13.0
    k_m_ac: Any = 8.0


def monod(supply: Any, capacity: Any, half: Any) -> Any:
    """The concentration S that solves S = supply - capacity S / (half + S)."""
    excess = capacity + half - supply
    return 2 * half * supply / (excess + (excess * excess + 4 * half * supply) ** 0.5)


def charge_balance(ions: Any, strong: Any, ammonia: Any, acids: Sequence[tuple[Any, Any]]) -> Any:
    """Improves a guess of the hydrogen ions. `acids` holds each weak acid's amount and dissociation constant.

    Newton's step is taken in the concentration when it rises and in its inverse when it falls, so it never overshoots.
    """
    for _ in range(2):
        charge, slope = strong + ammonia + ions - K_WATER / ions, 1 + K_WATER / (ions * ions)
        for amount, constant in (*acids, (ammonia, K_AMMONIUM)):
            total = constant + ions
            base = amount * constant / total
            charge, slope = charge - base, slope + base / total
        rise = -charge / (slope * ions)
        ions = ions * (2 + abs(rise) + rise) / (2 + abs(rise) - rise)
    return ions


def implicit_step(state: Sequence[Any], load: Sequence[Any], dilution: Any, rates: Kinetics, days: float) -> list[Any]:
    """`load` is what enters each of the liquid's 26 parts in a day, per m³. `dilution` is the flow over the volume."""
    kept = 1 / (1 + days * dilution)
    h = days * kept
    mixed = [old * kept + added * h for old, added in zip(state, load, strict=False)]
    su, aa, fa, va, bu, pro, ac, h2, ch4, s_i, x_c, x_ch, x_pr, x_li = mixed[:14]
    x_i, carbon, nitrogen, cations, anions = mixed[21:]
    biomass = x_su, x_aa, x_fa, x_c4, x_pro, x_ac, x_h2 = state[14:21]
    old_va, old_bu, old_h2, old_nitrogen = state[3], state[4], state[7], state[23]
    gas_h2, gas_ch4, gas_co2, out_ch4, out_co2, ions, flow = state[26:]

    # Disintegration and hydrolysis.
    dying = h * DECAY_PER_DAY
    x_c = (x_c + dying * sum(biomass)) / (1 + 0.5 * h)
    broken = 0.5 * h * x_c
    x_ch = (x_ch + 0.2 * broken) / (1 + h * rates.k_hyd_ch)
    x_pr = (x_pr + 0.2 * broken) / (1 + h * rates.k_hyd_pr)
    x_li = (x_li + 0.3 * broken) / (1 + h * rates.k_hyd_li)
    fat = h * rates.k_hyd_li * x_li
    su, aa, fa = su + h * rates.k_hyd_ch * x_ch + 0.05 * fat, aa + h * rates.k_hyd_pr * x_pr, fa + 0.95 * fat

    # Inhibition by want of nitrogen, by pH (Hill's form) and by free ammonia, each times the step.
    fed = h * old_nitrogen / (old_nitrogen + 1e-4)
    acidogens = fed / (1 + (ions * 10**4.75) ** 2)
    free_ammonia = old_nitrogen * K_AMMONIUM / (K_AMMONIUM + ions)
    acetoclasts = fed / (1 + (ions * 10**6.5) ** 3) / (1 + free_ammonia / 0.0018)
    hydrogenotrophs = fed / (1 + (ions * 10**5.5) ** 3)

    # Uptake. Each `_used` is what was taken up, less the share that became biomass.
    s_su, s_aa = monod(su, 30 * x_su * acidogens, 0.5), monod(aa, 50 * x_aa * acidogens, 0.3)
    s_fa = monod(fa, rates.k_m_fa * x_fa * acidogens / (1 + old_h2 / 5e-6), 0.4)
    su_used, aa_used, fa_used = 0.9 * (su - s_su), 0.92 * (aa - s_aa), 0.94 * (fa - s_fa)
    va, bu = va + 0.23 * aa_used, bu + 0.13 * su_used + 0.26 * aa_used
    shared = 20 * x_c4 * acidogens / (1 + old_h2 / 1e-5) / (old_va + old_bu + 1e-6)
    s_va = va / (0.5 + (0.25 + va * shared / (0.2 + old_va)) ** 0.5)
    s_bu = bu / (0.5 + (0.25 + bu * shared / (0.2 + old_bu)) ** 0.5)
    va_used, bu_used = 0.94 * (va - s_va), 0.94 * (bu - s_bu)
    pro = pro + 0.27 * su_used + 0.05 * aa_used + 0.54 * va_used
    s_pro = monod(pro, rates.k_m_pro * x_pro * acidogens / (1 + old_h2 / 3.5e-6), 0.1)
    pro_used = 0.96 * (pro - s_pro)
    ac = ac + 0.41 * su_used + 0.4 * aa_used + 0.7 * fa_used + 0.31 * va_used + 0.8 * bu_used + 0.57 * pro_used
    s_ac = monod(ac, rates.k_m_ac * x_ac * acetoclasts, 0.15)
    h2 = h2 + 0.19 * su_used + 0.06 * aa_used + 0.3 * fa_used + 0.15 * va_used + 0.2 * bu_used + 0.43 * pro_used
    exchange = h * KLA_PER_DAY
    stays = 1 / (1 + exchange)
    h2 = h2 + exchange * HENRY_H2 * gas_h2
    s_h2 = monod(h2 * stays, 35 * x_h2 * hydrogenotrophs * stays, 7e-6)
    ac_used, h2_used = 0.95 * (ac - s_ac), 0.94 * (h2 - s_h2 / stays)
    ch4 = ch4 + ac_used + h2_used
    growth = (
        *(su_used * (0.1 / 0.9), aa_used * (0.08 / 0.92), fa_used * (0.06 / 0.94), (va_used + bu_used) * (0.06 / 0.94)),
        *(pro_used * (0.04 / 0.96), ac_used * (0.05 / 0.95), h2_used * (0.06 / 0.94)),
    )
    new = [s_su, s_aa, s_fa, s_va, s_bu, s_pro, s_ac, s_h2, ch4, s_i + 0.1 * broken, x_c, x_ch, x_pr, x_li]
    new += [x + grown - dying * old for x, grown, old in zip(mixed[14:21], growth, biomass, strict=True)]
    new.append(x_i + 0.2 * broken)

    # The inorganic pools close the balances of carbon and nitrogen.
    changes = list(map(sub, new, mixed))
    carbon, nitrogen = carbon - sum(map(mul, CARBON, changes)), nitrogen - sum(map(mul, NITROGEN, changes))
    carbon, nitrogen = (carbon + abs(carbon)) / 2, (nitrogen + abs(nitrogen)) / 2

    # Each gas ends at `amount / (hold + vented)`. CO2 that leaves in the step makes carbonic acid seem weaker.
    transfer = days * KLA_PER_DAY * LIQUID_M3 / HEADSPACE_M3
    stripped, vented = transfer * stays, flow * days / HEADSPACE_M3
    hold_h2, hold_ch4, hold_co2 = 1 + transfer * HENRY_H2, 1 + stripped * HENRY_CH4, 1 + stripped * HENRY_CO2
    returned = exchange * HENRY_CO2 / (hold_co2 + vented)
    pool, constant = carbon + returned * gas_co2 / (1 + returned * stripped), K_CO2 * stays * (1 + returned * stripped)
    acids = ((s_va / 208, K_VA), (s_bu / 160, K_BU), (s_pro / 112, K_PRO), (s_ac / 64, K_AC), (pool, constant))
    ions = charge_balance(ions, cations - anions, nitrogen, acids)
    bicarbonate = pool * constant / (constant + ions)
    co2 = carbon - bicarbonate
    amount_h2, amount_ch4, amount_co2 = gas_h2 + transfer * s_h2, gas_ch4 + stripped * ch4, gas_co2 + stripped * co2
    resistance = HEADSPACE_M3 / (days * OUTLET_M3_PER_DAY_BAR * RT)
    for _ in range(2):  # Newton's method for the flow that the pressure drives through the outlet
        a, b, c = hold_h2 + vented, hold_ch4 + vented, hold_co2 + vented
        n_h2, n_ch4, n_co2 = amount_h2 / (16 * a), amount_ch4 / (64 * b), amount_co2 / c
        surplus = n_h2 + n_ch4 + n_co2 - DRY_BAR / RT - resistance * vented
        vented = vented + surplus / (n_h2 / a + n_ch4 / b + n_co2 / c + resistance)
        vented = (vented + abs(vented)) / 2
    gas_ch4, gas_co2 = amount_ch4 / (hold_ch4 + vented), amount_co2 / (hold_co2 + vented)
    new[8] = (ch4 + exchange * HENRY_CH4 * gas_ch4) * stays
    carbon = bicarbonate + (co2 + exchange * HENRY_CO2 * gas_co2) * stays
    left_m3 = vented * HEADSPACE_M3
    new += [carbon, nitrogen, cations, anions, amount_h2 / (hold_h2 + vented), gas_ch4, gas_co2]
    return [*new, out_ch4 + left_m3 * gas_ch4, out_co2 + left_m3 * gas_co2, ions, left_m3 / days]


def extrapolated_step(
    state: Sequence[Any], load: Sequence[Any], dilution: Any, rates: Kinetics, days: float
) -> list[Any]:
    """Richardson's extrapolation from one whole step and two halves, cut off at zero."""
    whole = implicit_step(state, load, dilution, rates, days)
    halves = implicit_step(implicit_step(state, load, dilution, rates, days / 2), load, dilution, rates, days / 2)
    new = [(part := fine - 0.5 * coarse) + abs(part) for fine, coarse in zip(halves, whole, strict=True)]
    return [*new[:-2], *halves[-2:]]
