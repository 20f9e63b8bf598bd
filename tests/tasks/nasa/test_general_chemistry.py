import io

from pytest import approx

from assaygym.tasks.nasa.general_chemistry import (
    brine_gypsum_recovery,
    condensate_charge_balance,
    iodine_calibration_dates,
    lioh_canister_assay,
    sabatier_water_balance,
)


def test_lioh_canister_counts_moles_of_both_hydroxides():
    # 100 mol of LiOH and 20 of the hydrate, half used, take 30 mol of CO₂ and free 30 + 10 mol of water.
    answer = lioh_canister_assay.solve(lioh_canister_assay.Case(4, 59.875, 20.985, 0.5, 3, 0.8802, 5.2, 0))
    assert list(answer.values()) == approx([1.3203, 0.7208, 12, 11])


def test_sabatier_runs_out_of_hydrogen_and_vents_some_water():
    # 3 mol CO₂ and 10 mol H₂ make 2 mol CH₄ and 4 of water. The vent's 1 + 2 + 2 dry moles carry 0.25 mol of it.
    answer = sabatier_water_balance.solve(sabatier_water_balance.Case(132.03, 20.16, 0.8, 84, 4, 0))
    assert list(answer.values()) == approx(["H2", 32.08, 3.75 * 18.015, 2 / 5.25])


def test_iodine_calibration_starts_on_its_release_date():
    calibrations = (("2024-01-01", "2024-01-10", 0.1, 0.01), ("2024-03-01", "2024-03-10", 0.2, 0.03))
    log = (
        b"sample,collected,analysed,dilution_factor,absorbance\n"
        b"W1,2024-03-02,2024-03-09,1,0.21\nW2,2024-02-20,2024-03-10,5,0.23\n"
    )
    answer = iodine_calibration_dates.analyse(io.BytesIO(log), calibrations, limit_mg_per_l=4)
    # The samples hold 0.2/0.1 = 2 and 5 × 0.2/0.2 = 5 mg/L.
    assert list(answer.values()) == approx([3.5, 5, 1, 1])


def test_condensate_without_solutes_is_rainwater():
    answer = condensate_charge_balance.solve(condensate_charge_balance.Case(0.042, 0, 0, 8.3, 0))
    assert answer["ph"] == approx(5.6, abs=0.01)


def test_condensate_matches_a_charge_balance_worked_backwards_from_ph_7():
    # At pH 7 under 0.5 kPa, in mmol/L: CO₂ 0.165, HCO₃⁻ 0.73425, CO₃²⁻ 0.00034 and acetate 0.99432 of 1.
    # They need 1.72926 of NH₄⁺, beside 0.009684 of NH₃. At pH 8 the anions are 7.3425 + 0.06887 + 0.99943 + 0.001,
    # and NH₄⁺ is 1.64672.
    answer = condensate_charge_balance.solve(condensate_charge_balance.Case(0.5, 1.73894, 1, 8, 0))
    assert list(answer.values()) == approx([7, 0.89959, 9.684, 6.7651], rel=1e-4)


def test_brine_reaches_the_gypsum_limit_at_a_hand_worked_strength():
    # Na⁺ is 38 mmol/L, so I = 0.0625, and 0.25 at four times the feed. Davies gives γ = 0.42754 and 0.29787.
    allowed = 0.29787**2 * 0.020 * 0.032 / 2.6e-5
    feed = 0.42754**2 * 0.005 * 0.008 / 2.6e-5
    answer = brine_gypsum_recovery.solve(brine_gypsum_recovery.Case(5, 8, 33.5, allowed, 200, 0))
    assert answer.pop("limited_by") == "gypsum"
    assert list(answer.values()) == approx([0.0625, feed, 4, 0.75], rel=2e-4)
    tight = brine_gypsum_recovery.solve(brine_gypsum_recovery.Case(5, 8, 33.5, allowed, 67, 0))
    assert (tight["greatest_recovery"], tight["limited_by"]) == (0.5, "chloride")
