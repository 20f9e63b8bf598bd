import io
import math

import h5py
import numpy as np
from pytest import approx
from scipy.integrate import solve_ivp

from assaygym.tasks.nasa.biology import (
    canopy_gas_exchange,
    dry_heat_lethality,
    nitrifier_chemostat,
    protracted_dose_survival,
    spore_plate_count,
)


def test_spore_count_pools_only_the_countable_plates():
    case = spore_plate_count.Case(((500, 510), (300, 301), (70, 30), (29, 15)), 30, 2, 0.5, 0.4, 90_000, 0)
    # 400 colonies in 0.5 + 0.125 + 0.125 mL make 16,000 spores in the extract.
    assert list(spore_plate_count.solve(case).values()) == approx([400, 1600 / 3, 80_000, 4000, True])


def test_dry_heat_lethality_matches_a_summed_profile():
    def equivalent_min(hold_min):
        minutes = np.linspace(0, 200 + hold_min, 20_001)
        celsius = np.interp(minutes, [0, 120, 120 + hold_min, 200 + hold_min], [25, 123, 123, 25])
        return np.trapezoid(10 ** ((celsius - 125) / 21), minutes)

    answer = dry_heat_lethality.solve(dry_heat_lethality.Case(10_000, 30, 21, 126, 3, 120, 200, 80, 0.001, 0))
    assert answer["equivalent_min"] == approx(equivalent_min(200)) == 30 * answer["log_reduction"]
    assert equivalent_min(answer["shortest_hold_min"]) == approx(7 * 30)
    assert not answer["bake_suffices"]


def test_canopy_gaps_take_the_mean_of_their_own_lamp_state():
    file = io.BytesIO()
    with h5py.File(file, "w") as record:
        record["lamps_on"], record["co2_in"], record["co2_out"] = [1, 1, 0, 0], [0, 20, 0, -99], [0, 0, 220, 5]
        record["co2_in"].attrs.update(scale_factor=1.0, add_offset=1000.0, _FillValue=-99)
        record["co2_out"].attrs.update(scale_factor=0.5, add_offset=900.0, _FillValue=-99)
    # The differences are 100, 120, −10 and missing. A mean of 5 µmol/(m²·s) is 0.432 mol/m² a day.
    answer = canopy_gas_exchange.analyse(file, flow_mol_per_s=0.2, area_m2=2)
    assert list(answer.values()) == approx([3, 11, 1, 0.432 * 12.011])


def test_chemostat_settles_where_the_steady_state_says():
    def settle(flow_l_per_day):
        def rates(t, state):
            ammonium, oxygen, biomass = state
            growth = ammonium / (1.2 + ammonium) * oxygen / (0.6 + oxygen) * biomass
            dilution = flow_l_per_day / 50
            uptake = growth / 0.15
            return [
                dilution * (300 - ammonium) - uptake,
                120 * (8 - oxygen) - 4.33 * uptake,
                growth - (dilution + 0.1) * biomass,
            ]

        return solve_ivp(rates, (0, 2000), [5, 8, 20], method="LSODA", rtol=1e-8, atol=1e-10).y[:, -1]

    answer = nitrifier_chemostat.solve(nitrifier_chemostat.Case(50, 15, 300, 1, 0.1, 1.2, 0.6, 120, 8, 1.4, 0))
    assert settle(15)[:2] == approx([answer["ammonium_mg_per_l"], answer["oxygen_mg_per_l"]], rel=1e-5)
    assert settle(answer["greatest_flow_l_per_day"])[0] == approx(1.4, rel=1e-5)
    assert settle(0.99 * answer["washout_flow_l_per_day"])[2] > 0.1
    assert settle(1.01 * answer["washout_flow_l_per_day"])[2] < 1e-3


def test_protracted_survival_matches_a_simulation_of_repair():
    answer = protracted_dose_survival.solve(protracted_dose_survival.Case(0.1, 0.4, 0.05, 0.1, 0.02, 3, 2, 4, 1.5, 0))
    # Unrepaired dose builds up at 0.5 Gy/h, and pairs with the dose that follows.
    run = solve_ivp(
        lambda t, y: [0.5 - y[0] * math.log(2) / 1.5, 2 * 0.5 * y[0]], (0, 4), [0, 0], rtol=1e-9, atol=1e-12
    )
    pairs = run.y[1, -1]
    sensitive, resistant = 0.9 * math.exp(-0.8 - 0.05 * pairs) ** 3, 0.1 * math.exp(-0.2 - 0.02 * pairs) ** 3
    *results, dose = answer.values()
    assert results == approx([pairs / 4, sensitive + resistant, resistant / (sensitive + resistant)])
    acute = 0.9 * math.exp(-0.4 * dose - 0.05 * dose**2) + 0.1 * math.exp(-0.1 * dose - 0.02 * dose**2)
    assert acute == approx(sensitive + resistant)
