import itertools
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx
from scipy.special import eval_genlaguerre, roots_genlaguerre

from assaygym.tasks.calculation import tolerances_apart
from assaygym.tasks.stem.mathematics import (
    _cusp_forms,
    gaussian_singular_values,
    genus_two_frobenius,
    hyperelastic_annulus,
    pretzel_signatures,
    ramanujan_l_function,
)


@pytest.mark.parametrize(
    ("family", "finer"), [(hyperelastic_annulus, {"intervals": 48}), (ramanujan_l_function, {"intervals": 200})]
)
def test_the_solver_has_converged(cases, family, finer):
    for case in cases(family):
        assert tolerances_apart(family.FIELDS, family.solve(case), family.solve(case, **finer)) < 0.1


@pytest.mark.parametrize(
    ("polynomial", "frobenius", "matrix", "slopes"),
    [
        ((1, 0, 1, 0, 0, 1), [1, 3, 10, 21, 49], [[1, 3], [0, 3]], "0 0 1 1"),
        ((3, 1, 0, 0, 0, 1), [1, 3, 7, 21, 49], [[4, 6], [0, 0]], "0 1/2 1/2 1"),
        ((1, 0, 0, 0, 0, 1), [1, 0, 0, 0, 49], [[0, 3], [0, 0]], "1/2 1/2 1/2 1/2"),
        ((0, 6, 0, 0, 0, 1), [1, 0, 14, 0, 49], [[0, 0], [0, 0]], "1/2 1/2 1/2 1/2"),
    ],
)
def test_curves_over_f7_have_the_frobenius_polynomials_that_pari_finds(polynomial, frobenius, matrix, slopes):
    answer = genus_two_frobenius.solve(genus_two_frobenius.Case(7, polynomial[0], polynomial[1:], 3, 37))
    assert answer["frobenius_polynomial"] == frobenius
    assert answer["hasse_witt"] == matrix
    assert list(answer["slopes"]) == slopes.split()


def test_a_sextic_has_its_points_at_infinity():
    assert genus_two_frobenius.solve(genus_two_frobenius.Case(7, 1, (1, 0, 0, 0, 0, 1), 3, 37))["point_counts"] == (
        9,
        67,
    )


def test_point_counts_agree_with_manins_congruence_and_weils_theorem(cases):
    for case in cases(genus_two_frobenius, 20):
        answer = genus_two_frobenius.solve(case)
        (w11, w12), (w21, w22) = answer["hasse_witt"]
        _, first, second, _, _ = answer["frobenius_polynomial"]
        assert (first + w11 + w22) % case.prime == (second - w11 * w22 + w12 * w21) % case.prime == 0
        roots = np.roots(answer["frobenius_polynomial"])
        assert abs(roots) == approx(math.sqrt(case.prime), rel=1e-3)
        assert answer["extended_jacobian_order"] == approx(np.prod(1 - roots**case.extension).real, rel=1e-9)


def test_squarefree_polynomials_are_as_many_as_theory_counts():
    monic_quintics = ((*lower, 1) for lower in itertools.product(range(5), repeat=5))
    assert sum(genus_two_frobenius.is_squarefree(quintic, 5) for quintic in monic_quintics) == 5**5 - 5**4


def test_the_annulus_matches_shooting_and_ritz_minimisation():
    answer = hyperelastic_annulus.solve(hyperelastic_annulus.Case(2, 1.5, 2.5, 2, 1, 1))
    assert (answer["inner_radial_stretch"], answer["middle_radius"]) == approx((0.880256, 1.977830), abs=1e-6)
    assert answer["energy"] == approx(11.42702703, abs=1e-8)


def test_the_outer_traction_is_the_derivative_of_the_energy(cases):
    for case in cases(hyperelastic_annulus):
        below, at, above = (
            hyperelastic_annulus.solve(replace(case, deformed_outer=case.deformed_outer + step))
            for step in (-1e-4, 0, 1e-4)
        )
        force = 2 * math.pi * case.deformed_outer * at["outer_radial_stress"]
        assert force == approx((above["energy"] - below["energy"]) / 2e-4, rel=1e-6)


@pytest.mark.parametrize(("size", "mean"), [(1, 0.88622693), (2, 0.86165347), (3, 0.85543717), (4, 0.85290687)])
def test_square_matrices_have_the_known_mean_singular_value(size, mean):
    answer = gaussian_singular_values.solve(gaussian_singular_values.Case(size, size, 1, 3, 200))
    assert answer["normalised_sum"] == approx(mean, abs=1e-8)
    assert answer["sum_over_sqrt_pi"] * math.sqrt(math.pi) / size**1.5 == approx(mean, abs=1e-8)


def test_singular_value_sums_agree_with_gauss_laguerre_quadrature(cases):
    for case in cases(gaussian_singular_values, 5):
        count, excess = min(case.rows, case.columns), abs(case.rows - case.columns)
        nodes, weights = roots_genlaguerre(40, excess + 0.5)
        basis = np.array(
            [eval_genlaguerre(j, excess, nodes) / math.sqrt(math.perm(j + excess, excess)) for j in range(count)]
        )
        overlaps = basis * weights @ basis.T
        power_sum = case.scale**case.power * np.sum(basis**2 * weights * nodes ** (case.power // 2))
        answer = gaussian_singular_values.solve(case)
        assert answer["sum_over_sqrt_pi"] * math.sqrt(math.pi) == approx(case.scale * overlaps.trace(), rel=1e-9)
        assert answer["power_sum_over_sqrt_pi"] * math.sqrt(math.pi) == approx(power_sum, rel=1e-9)
        assert answer["variance"] == approx(case.scale**2 * (case.rows * case.columns - np.sum(overlaps**2)), rel=1e-7)


def test_the_nuclear_norm_varies_as_it_does_in_sampled_matrices():
    parts = np.random.default_rng(0).normal(scale=math.sqrt(0.5), size=(2, 20000, 3, 5))
    norms = np.linalg.svd(parts[0] + 1j * parts[1], compute_uv=False).sum(axis=1)
    answer = gaussian_singular_values.solve(gaussian_singular_values.Case(3, 5, 1, 3, 200))
    assert answer["variance"] == approx(norms.var(), rel=0.04)


def test_ramanujans_delta_has_its_published_values_and_first_zero():
    assert _cusp_forms.coefficients(12)[1:8] == (1, -24, 252, -1472, 4830, -6048, -16744)
    answer = ramanujan_l_function.solve(ramanujan_l_function.Case(12, 1, 6.5, 2, 3, (2, 4), 12))
    assert answer["coefficient"] == -370944
    assert answer["critical_ratio"] == Fraction(48, 25)
    assert answer["l_value"] == approx(0.83934551203194, abs=1e-6)
    assert answer["leading_coefficient"] == approx(0.79212283864603, abs=1e-11)
    assert answer["first_zero"] == approx(9.22237939992110, abs=1e-9)


@pytest.mark.parametrize("weight", _cusp_forms.EISENSTEIN_FACTORS)
def test_exact_periods_and_hecke_relations_agree_with_the_series(weight):
    series, untwisted = _cusp_forms.coefficients(weight), _cusp_forms.TwistedL(weight, 1)
    answer = ramanujan_l_function.solve(ramanujan_l_function.Case(weight, 1, weight / 2 + 0.5, 5, 31, (2, 4), 12))
    assert answer["coefficient"] == series[775]
    exact = _cusp_forms.even_critical_values(weight)
    completed = {s: untwisted.value(s) * math.gamma(s) / (2 * math.pi) ** s for s in exact}
    assert [completed[s] / completed[2] for s in exact] == approx([float(exact[s] / exact[2]) for s in exact], rel=1e-9)


@pytest.mark.parametrize("weight", [12, 18, 26])
def test_every_twist_continues_its_own_dirichlet_series(weight):
    discriminants = list(filter(_cusp_forms.is_fundamental, range(-60, 61)))
    assert discriminants[14:26] == [-19, -15, -11, -8, -7, -4, -3, 1, 5, 8, 12, 13]
    for discriminant in discriminants:
        twisted, s = _cusp_forms.TwistedL(weight, discriminant), weight / 2 + 3
        assert twisted.value(s) == approx(twisted.terms @ np.arange(1.0, 801) ** -s, rel=1e-7)


def test_an_odd_twist_reports_its_slope_at_the_centre():
    twisted = _cusp_forms.TwistedL(12, -7)
    assert twisted.leading_coefficient() == approx((twisted.value(6.0001) - twisted.value(5.9999)) / 2e-4, rel=1e-6)


def pretzel(*twists, root_order=53, cover_degree=3):
    return pretzel_signatures.solve(pretzel_signatures.Case(twists[:-1], twists[-1], root_order, cover_degree, 50))


@pytest.mark.parametrize(
    ("twists", "determinant", "signature"),
    [
        ((1, 1, 1), 3, 2),
        ((3, 1, 1), 7, 2),
        ((3, 3, 1), 15, 2),
        ((3, 3, 3), 27, 2),
        ((3, 3, -3), 9, 0),
        ((1,) * 5, 5, 4),
    ],
)
def test_small_pretzels_have_their_tabulated_invariants(twists, determinant, signature):
    answer = pretzel(*twists)
    assert (answer["determinant"], answer["signature"]) == (determinant, signature)


def test_tristram_levine_signatures_jump_at_the_alexander_roots():
    assert pretzel(1, 1, 1, root_order=7)["tristram_levine"] == [0, 2, 2, 2, 2, 0]
    assert pretzel(3, 3, 3, root_order=16)["tristram_levine"][0] == 2
    assert pretzel(3, 3, 3, root_order=17)["tristram_levine"][0] == 0


def test_branched_covers_of_the_trefoil_have_their_known_homology():
    assert [pretzel(1, 1, 1, cover_degree=degree)["cover_homology_order"] for degree in (3, 4, 5)] == [4, 3, 1]


def test_the_alexander_polynomial_matches_the_closed_form_for_odd_pretzels(cases):
    for case in cases(pretzel_signatures, 10):
        answer, twists = pretzel_signatures.solve(case), (*case.twists, case.last_twist)
        assert answer["determinant"] == abs(sum(math.prod(twists) // twist for twist in twists))
        for t in (2, 3, 5):
            products = [math.prod(Fraction(p * (t - 1) + sign * (t + 1), 2) for p in twists) for sign in (1, -1)]
            value = sum(term * t**power for power, term in enumerate(answer["alexander_polynomial"]))
            assert value == (products[0] - products[1]) / (t + 1)
