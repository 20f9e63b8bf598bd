import math
from dataclasses import replace

import numpy as np
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.linalg import sqrtm, tanhm
from scipy.optimize import fsolve, minimize_scalar

from assaygym.tasks.calculation import tolerances_apart
from assaygym.tasks.stem.chemistry import (
    ammonia_equilibrium,
    conformer_impedance,
    hydrogel_swelling,
    radical_cation_huckel,
    wilkinson_hydrogenation,
)

THERMAL_J_PER_MOL, FARADAY = 8.314462618 * 298.15, 96485.33212


def test_one_conformer_and_a_thick_layer_give_the_randles_cell():
    # 1 cm² with 1 mM of each species: k0 is set for R_ct = 100 Ω, and D for σ = 50 Ω/√s.
    scale = THERMAL_J_PER_MOL / (FARADAY**2 * 1e-4)
    diffusivity = 2 * (scale / 50) ** 2 * 1e10
    case = conformer_impedance.Case(-60, 1, 1, 1, diffusivity, 1e4, scale, 0.5, 1, 20, 10, 50 / math.pi, 25, 0)
    answer = conformer_impedance.solve(case)
    assert [answer["real_ohm"], answer["imaginary_ohm"]] == approx([108.66566, -25.46514], abs=1e-5)


def test_conformer_impedance_agrees_with_the_matrix_solution_of_the_diffusion_layer(cases):
    for case in cases(conformer_impedance):
        case = replace(case, temperature_c=25)
        ratio = math.exp(-1000 * case.opening_kj_per_mol / THERMAL_J_PER_MOL)
        exchange = case.closing_per_s * np.array([[1, -ratio, 0], [-1, ratio, 0], [0, 0, 0]])  # O, Y and Red
        bulk = np.array([case.oxidant_mm * ratio / (1 + ratio), case.reductant_mm])
        diffusivity, area = case.diffusivity * 1e-10, case.area_cm2 * 1e-4
        answer, impedances = conformer_impedance.solve(case), []
        for hertz in (case.frequency_hz, answer["halfway_hz"], 1e-7):
            swing = 2j * math.pi * hertz
            wave = sqrtm((exchange + swing * np.eye(3)) / diffusivity)
            surface = np.linalg.solve(wave, tanhm(wave * case.layer_um * 1e-6)) @ [1, 0, -1] / diffusivity
            nernstian = THERMAL_J_PER_MOL / (FARADAY**2 * area) * (surface[0] / bulk[0] - surface[2] / bulk[1])
            charging = swing * case.capacitance_uf_per_cm2 * 0.01 * area
            impedances.append(case.series_ohm + 1 / (1 / (answer["transfer_ohm"] + nernstian) + charging))
        assert impedances[0] == approx(complex(answer["real_ohm"], answer["imaginary_ohm"]), rel=1e-5)
        assert impedances[1].real == approx((impedances[2].real + case.series_ohm) / 2, rel=1e-5)


def test_neutral_gaussian_gel_swells_as_flory_and_rehner_say():
    case = hydrogel_swelling.Case(0, 1 / 0.018, 0.1, 1e12, 10, 70, 25, 5)
    assert hydrogel_swelling.solve(case)["swelling"] == approx(38.95663, abs=1e-5)


def test_squeezed_hydrogel_agrees_with_minimising_its_free_energy(cases):
    case = replace(cases(hydrogel_swelling, 1)[0], temperature_c=25)

    def energy_kpa(lateral, axial):
        swelling, invariant = lateral**2 * axial, 2 * lateral**2 + axial**2 - 3
        elastic = -case.gent_limit * math.log(1 - invariant / case.gent_limit) - 2 * math.log(swelling)
        mixing = (swelling - 1) * (math.log(1 - 1 / swelling) + case.chi / swelling) / 1.8e-5
        charge, salt = 1000 * case.charge_m, 2 * case.salt_mm * (swelling - 1)
        ionic = charge * math.asinh(charge / salt) - math.hypot(charge, salt) + salt
        return THERMAL_J_PER_MOL / 1000 * (case.chains_mm / 2 * elastic + mixing + ionic)

    def relaxed(axial):
        return minimize_scalar(energy_kpa, bounds=(1.5, 6.5), args=(axial,), options={"xatol": 1e-9})

    answer = hydrogel_swelling.solve(case)
    free = minimize_scalar(lambda stretch: energy_kpa(stretch, stretch), bounds=(1.5, 6), options={"xatol": 1e-9}).x
    axial, step = free * case.height_percent / 100, 2e-3
    force = (relaxed(axial - step).fun - relaxed(axial + step).fun) / (2 * step)
    stiffness = (relaxed(free - step).fun - 2 * relaxed(free).fun + relaxed(free + step).fun) / step**2
    assert answer["swelling"] == approx(free**3, rel=1e-5)
    assert answer["compressed_swelling"] == approx(relaxed(axial).x ** 2 * axial, rel=1e-5)
    assert answer["pressure_kpa"] == approx(force / relaxed(axial).x ** 2, rel=1e-4)
    assert answer["modulus_kpa"] == approx(stiffness / free, rel=1e-4)


def test_huckel_naphthalene_has_the_textbook_levels_and_spin_densities():
    answer = radical_cation_huckel.solve(radical_cation_huckel.Case("naphthalene", 2, 0, 1, 0, -2.5, -1, 1, 9.5))
    assert answer["levels"][:5] == approx([2.302776, 1.618034, 1.302776, 1, 0.618034], abs=1e-6)
    assert answer["spins"][:3] == approx([0, 0.180902, 0.069098], abs=1e-6)
    assert answer["coupling_mt"] == approx(-0.180902, abs=1e-6)


def test_huckel_skeletons_have_their_textbook_pi_energies():
    energies = {"azulene": 13.364, "anthracene": 19.314, "phenanthrene": 19.448, "tetracene": 24.931}
    for skeleton, energy in energies.items():
        levels = radical_cation_huckel.solve(radical_cation_huckel.Case(skeleton, 2, 0, 1, 0, -1, -1, 1, 9))["levels"]
        assert 2 * levels[levels > 0].sum() == approx(energy, abs=1e-3)


def test_huckel_charges_have_converged(cases):
    for case in cases(radical_cation_huckel):
        usual, finer = radical_cation_huckel.solve(case), radical_cation_huckel.solve(case, tolerance=1e-13)
        assert tolerances_apart(radical_cation_huckel.FIELDS, usual, finer) < 0.1


def test_wilkinson_cycle_without_reservoirs_has_the_exact_turnover():
    case = wilkinson_hydrogenation.Case(1, 1, 1, 1, 1, (10, 1), (5, 2), 2, 20, 1e12, 1e12, 1e12, 50)
    assert wilkinson_hydrogenation.cycle_shares(case, 1) == approx(np.array([14, 40, 50, 5]) / 109)
    assert wilkinson_hydrogenation.solve(case)["turnover_per_s"] == approx(100 / 109)


def test_wilkinson_agrees_with_solving_every_balance_at_once(cases):
    (case,) = cases(wilkinson_hydrogenation, 1)

    def species(alkene):
        def balances(logs):
            bare, dihydride, bound, alkyl, phosphine = np.exp(logs)
            held = phosphine * (bare / case.precatalyst_mm + dihydride / case.dihydride_mm)
            rate = case.elimination_per_s * alkyl
            return [
                case.addition[0] * bare * case.hydrogen_bar * case.solubility_mm_per_bar
                - case.addition[1] * dihydride
                - rate,
                case.coordination[0] * dihydride * alkene - case.coordination[1] * bound - rate,
                case.insertion_per_s * bound - rate,
                bare + dihydride + bound + alkyl + held + 2 * bare**2 / case.dimer_mm - case.rhodium_mm,
                phosphine + held - case.phosphine_mm - case.rhodium_mm,
            ]

        return np.exp(fsolve(balances, [-3, -2, -2, -4, 0], xtol=1e-10))

    answer = wilkinson_hydrogenation.solve(case)
    path = solve_ivp(
        lambda _, alkene: -case.elimination_per_s * species(alkene[0])[3],
        (0, answer["time_s"]),
        [case.alkene_mm],
        rtol=1e-8,
    )
    assert path.y[0, -1] == approx(0.05 * case.alkene_mm, rel=1e-4)
    assert answer["free_phosphine_mm"] == approx(species(case.alkene_mm)[4])
    assert answer["dimer_um"] == approx(1000 * species(case.alkene_mm)[0] ** 2 / case.dimer_mm)


def test_pure_ammonia_has_the_peng_robinson_compressibility_and_fugacity():
    compressibility, coefficients = ammonia_equilibrium.peng_robinson(np.array([0, 0, 1, 0]), 700, 200)
    assert [compressibility, coefficients[2]] == approx([0.948017, 0.936760], abs=1e-6)


def test_ideal_ammonia_synthesis_has_the_closed_form_conversion():
    case = ammonia_equilibrium.Case(700, 200, 3, 0, 0, 50)
    answer = ammonia_equilibrium.equilibrium(case, 1e-4, lambda *_: (1, np.ones(4)))
    assert [answer["conversion"], answer["ammonia_fraction"]] == approx([0.4728128, 0.3095972], abs=1e-7)


def test_ammonia_equilibrium_minimises_the_mixtures_gibbs_energy(cases):
    (case,) = cases(ammonia_equilibrium, 1)
    nitrogen = (100 - case.ammonia_percent - case.methane_percent) / (1 + case.hydrogen_ratio)
    feed = np.array([nitrogen, nitrogen * case.hydrogen_ratio, case.ammonia_percent, case.methane_percent])

    def gibbs_rt(conversion):
        moles = feed + conversion * nitrogen * np.array([-1, -3, 2, 0])
        fractions = moles / moles.sum()
        coefficients = ammonia_equilibrium.peng_robinson(fractions, case.temperature_k, case.pressure_bar)[1]
        standard = conversion * nitrogen * math.log(ammonia_equilibrium.equilibrium_constant(case.temperature_k))
        return moles @ np.log(coefficients * fractions * case.pressure_bar) - standard

    least = minimize_scalar(gibbs_rt, bounds=(0, min(1, case.hydrogen_ratio / 3)), options={"xatol": 1e-8})
    assert ammonia_equilibrium.solve(case)["conversion"] == approx(least.x, rel=1e-5)
