"""Searches the grammar for the law that explains some tracks. Its work is bounded by counts, never by the clock."""

import numpy as np

from .fitting import Fit, Paths, Tracks, effects, fit_along, fit_by_flying, ranking, smoothed
from .simulator import DIRECTIONS, FACTORS, FORMS, HIGHEST_K, LOWEST_K, Term, acceleration

BEAM = 12
FITS_PER_MOVE = 3


def promising_terms(paths: Paths, fit: Fit, most_factors: int, hints: list[Term]) -> list[Term]:
    """A beam search, one factor at a time. It starts from each bare direction, and from each hint less one factor."""
    grid = np.linspace(LOWEST_K, HIGHEST_K, 5)
    varied = [(form, variable) for form, variable in FACTORS if np.ptp(paths.state[variable]) > 0]
    choices = [(factor, k) for factor in varied for k in grid]
    values = np.array([FORMS[form](k * paths.state[variable]) for (form, variable), k in choices])
    stems = [Term(direction, (), (1,)) for direction in DIRECTIONS]
    for hint in hints:
        for place in range(len(hint.factors)):
            factors, ks = list(hint.factors), list(hint.constants[1:])
            del factors[place], ks[place]
            stems.append(Term(hint.direction, tuple(factors), (1, *ks)))

    rank, found = ranking(fit), dict[object, tuple[float, Term]]()
    for depth in range(1, most_factors + 1):
        for stem in stems:
            unit = Term(stem.direction, stem.factors, (1, *stem.constants[1:]))
            gains, strengths = rank(effects(paths, values * acceleration(unit, paths.state)))
            used = [variable for _, variable in stem.factors]
            allowed = [place for place in np.argsort(-gains) if choices[place][0][1] not in used]
            for place in allowed[:BEAM]:
                factor, k = choices[place]
                term = Term(stem.direction, (*stem.factors, factor), (strengths[place], *stem.constants[1:], k))
                shape = term.direction, frozenset(term.factors)
                if shape not in found or found[shape][0] < gains[place]:
                    found[shape] = gains[place], term
        ranked = [term for _, term in sorted(found.values(), key=lambda entry: -entry[0])]
        stems = [term for term in ranked if len(term.factors) == depth][:BEAM]
    return ranked[:FITS_PER_MOVE]


def penalised(fit: Fit) -> float:
    """The misfit on a log scale, with a price on each constant, so that a factor has to earn its place."""
    return float(len(fit.residuals) * np.log(fit.misfit / len(fit.residuals)) + 8 * len(fit.slopes))


def search(tracks: Tracks, terms: int, most_factors: int, moves: int) -> Fit:
    """Grows the law past its stated size, exchanges each term in turn, and prunes it. If stuck, it drops terms."""

    def grown(fit: Fit, hints: list[Term]) -> Fit:
        candidates = promising_terms(paths, fit, most_factors, hints)
        return min((fit_along(paths, [*fit.law, term], steps=6) for term in candidates), key=penalised)

    def without(fit: Fit, term: Term) -> Fit:
        return fit_along(paths, [other for other in fit.law if other is not term], steps=2)

    law, finalists, largest = list[Term](), list[Fit](), terms + 1 + terms // 5
    rng, unexplained_m_per_s2 = np.random.default_rng(0), 0.5
    while moves > 0:
        paths = smoothed(tracks, unexplained_m_per_s2)
        fit = fit_along(paths, law)
        while len(fit.law) < largest:
            fit, moves = grown(fit, []), moves - 1
        for _ in range(largest):
            oldest, *others = fit.law
            kept = fit_along(paths, [*others, oldest], steps=2)
            fit, moves = min(kept, grown(without(fit, oldest), [oldest]), key=penalised), moves - 1
        while len(fit.law) > terms:
            fit = min((without(fit, term) for term in fit.law), key=penalised)
        law, flown = fit.law, fit_by_flying(tracks, fit.law, steps=3)
        is_stuck = any(0.8 < flown.misfit / earlier.misfit < 1.25 for earlier in finalists)
        finalists.append(flown)
        excess = np.sqrt(np.mean(flown.residuals**2))
        if excess < 1.08 and len(finalists) > 2:
            break
        if is_stuck:
            law = [term for term in law if rng.random() < 0.4]
        # Until the strong terms are right, the slow modes hold mostly their errors.
        unexplained_m_per_s2 = min(0.01 * excess, 1)
    return fit_by_flying(tracks, min(finalists, key=penalised).law)
