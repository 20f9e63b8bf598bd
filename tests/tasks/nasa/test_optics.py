import io
import math

import numpy as np
from pytest import approx

from assaygym.tasks.nasa.optics import (
    filter_bandpass_scan,
    laser_hazard_distance,
    tilted_coating_polarisation,
    vacuum_focus_shift,
    zero_gravity_mirror_figure,
)


def test_laser_hazard_matches_a_hand_calculation():
    case = laser_hazard_distance.Case(math.pi, 1000, 2, math.pi, 2, 400, 0)
    # A 1 mm waist spreads at 1 mrad from 2 MW/m², 10⁵ times the limit: safe from √(10⁵ − 1) m on.
    assert list(laser_hazard_distance.solve(case).values()) == approx([5, 1.25, 316.226, True], rel=1e-5)


def test_focus_shift_matches_the_lensmakers_equation():
    case = vacuum_focus_shift.Case(200, 8, 600, 1.5, 3, 7, 23, 10, 0)
    radius_um = 200_000 * (1.5 / 1.00027 - 1)
    defocus_um = radius_um * (1 - 70e-6) / (0.5 - 30e-6) - 200_000 * (1 - 230e-6)
    answer = vacuum_focus_shift.solve(case)
    assert answer["vacuum_shift_um"] == approx(radius_um / 0.5 - 200_000)
    assert answer["defocus_um"] == approx(defocus_um, rel=1e-4)
    assert not answer["stays_in_focus"]  # 118 µm against 77 µm


def test_bandpass_scan_integrates_over_uneven_steps():
    scan = b"header\n400,10,110,10\n500,10,210,110\n510,20,120,70\n610,10,110,10\n"
    # A symmetric trapezium of height 0.5: 5 nm in the band and 25 nm on either side.
    answer = filter_bandpass_scan.analyse(io.BytesIO(scan), (500, 510), allowed_percent=5)
    assert list(answer.values()) == approx([55, 505, 100 * 50 / 55, False])


def test_coating_matches_airy_sums_of_fresnel_coefficients(cases):
    for case in cases(tilted_coating_polarisation):
        index = np.array([1, case.outer_index, case.inner_index, case.glass_index])
        angle = np.arcsin(math.sin(math.radians(case.incidence_deg)) / index)
        delay = np.exp(
            4j * np.pi * index[1:3] * [case.outer_nm, case.inner_nm] * np.cos(angle[1:3]) / case.wavelength_nm
        )
        for name, law in [("s", np.sin), ("p", np.tan)]:
            *faces, total = law(angle[:-1] - angle[1:]) / law(angle[:-1] + angle[1:])
            for face, turn in zip(faces[::-1], delay[::-1], strict=True):
                total = (face + total * turn) / (1 + face * total * turn)
            assert tilted_coating_polarisation.solve(case)[f"{name}_reflectance_percent"] == approx(
                100 * abs(total) ** 2
            )


def test_mirror_figure_recovers_the_planted_aberrations():
    case = zero_gravity_mirror_figure.Case(
        600, 1200, coma=0.3, astigmatism=0.2, sag=0.5, obscuration=0, noise_seed=1, mass_kg=0
    )
    answer = zero_gravity_mirror_figure.analyse(io.BytesIO(zero_gravity_mirror_figure.write(case)), 600, 1200)
    # Over a full disc, Zernike coma has variance 1/8 and astigmatism 1/6. A wave is 300 nm of surface.
    assert answer["figure_rms_nm"] == approx(300 * math.sqrt(0.09 / 8 + 0.04 / 6), rel=0.03)
    assert answer["gravity_rms_nm"] == approx(300 * 0.5 / math.sqrt(8), rel=0.03)
    assert answer["pixel_count"] == approx(math.pi * 24**2 * 0.96**2, rel=0.03)
    assert answer["strehl_ratio"] == approx(0.838, rel=0.01)
