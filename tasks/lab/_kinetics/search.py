"""Finds a mechanism from measurements alone: adjoint sensitivities rank every possible change, and a fit tests it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .simulator import NONE, SAMPLE_TIMES, Array, Reaction, integrate, sides, stoichiometry, time_grid

COARSE_SUBSTEPS = 4
#: A reaction has to lower chi-squared by about this much, which the best of thousands of wrong ones seldom does.
PRICE_OF_A_REACTION = 16
TRIALS_PER_MOVE = 8


class Runs(NamedTuple):
    """`charges` are by run and species, `read` gives each run's species numbers, and `values` the readings by time."""

    charges: Array
    read: NDArray[np.int_]
    values: Array


class Model(NamedTuple):
    reactions: list[Reaction]
    rates: Array
    path: Array
    residuals: Array
    cost: float


def evaluate(runs: Runs, reactions: list[Reaction], rates: Array) -> Model:
    rates = np.clip(rates, 0.005, 3)
    path = integrate(reactions, rates, runs.charges, time_grid(SAMPLE_TIMES[-1], COARSE_SUBSTEPS))
    sampled = path[COARSE_SUBSTEPS::COARSE_SUBSTEPS].swapaxes(0, 1)
    residuals = (runs.values - np.take_along_axis(sampled, runs.read[:, None], 2)).ravel()
    cost = len(residuals) * np.log(residuals @ residuals) + PRICE_OF_A_REACTION * len(reactions)
    return Model(reactions, rates, path, residuals, cost)


def responses(runs: Runs, model: Model, pairs: NDArray[np.int_]) -> Array:
    """How each reading would respond if each pair of reactants made each species: by pair, reading and species."""
    (count, species), channels = runs.charges.shape, runs.read.shape[1]
    steps = np.diff(time_grid(SAMPLE_TIMES[-1], COARSE_SUBSTEPS))
    middle, unit = (model.path[1:] + model.path[:-1]) / 2, np.eye(species + 1)
    table = np.reshape(model.reactions, (-1, 4)).astype(int)
    change = model.rates[:, None] * stoichiometry(table, species)
    curvature = np.einsum("ja,js,jb->asb", unit[table[:, 0]], change, unit[table[:, 1]])
    curvature = (curvature + curvature.transpose(2, 1, 0)).reshape(species + 1, -1)
    half = (middle @ curvature).reshape(*middle.shape, -1) * steps[:, None, None, None] / 2
    half_step = unit + half + half @ half / 2

    adjoint = np.zeros((count, len(SAMPLE_TIMES) * channels, species + 1))
    weights = np.empty((len(steps), *adjoint.shape))
    for index in reversed(range(len(steps))):
        if (index + 1) % COARSE_SUBSTEPS == 0:
            start = index // COARSE_SUBSTEPS * channels
            adjoint[:, start : start + channels] = unit[runs.read]
        weights[index] = adjoint @ half_step[index]
        adjoint = weights[index] @ half_step[index]
    fluxes = middle[..., pairs[:, 0]] * middle[..., pairs[:, 1]] * steps[:, None, None]
    summed = fluxes.transpose(1, 2, 0) @ weights.reshape(len(steps), count, -1).swapaxes(0, 1)
    return np.nan_to_num(summed.swapaxes(0, 1).reshape(len(pairs), -1, species + 1)).clip(-1e3, 1e3)


def jacobian(runs: Runs, model: Model) -> Array:
    """The derivatives of the readings by the logarithms of the rate constants."""
    if not model.reactions:
        return np.zeros((len(model.residuals), 0))
    table = np.array(model.reactions)
    change = model.rates[:, None] * stoichiometry(table, runs.charges.shape[1])
    return (responses(runs, model, table[:, :2]) @ change[..., None])[..., 0].T


def fit(runs: Runs, reactions: list[Reaction], rates: Array, to_beat: float = np.inf) -> Model:
    """Damped Gauss-Newton steps, which stop early once they are unlikely to reach the cost `to_beat`."""
    model = evaluate(runs, reactions, rates)
    for _ in range(6):
        slopes, size = jacobian(runs, model), model.residuals @ model.residuals
        normal = slopes.T @ slopes + 0.01 * size * np.eye(len(reactions))
        step = np.linalg.solve(normal, slopes.T @ model.residuals)
        hope = -len(slopes) * np.log(np.sum((model.residuals - slopes @ step) ** 2) / size)
        if hope < 1 or model.cost - 1.5 * hope > to_beat:
            break
        trial = evaluate(runs, reactions, model.rates * np.clip(1 + step, 0.2, 3))
        if trial.cost > model.cost:
            trial = evaluate(runs, reactions, model.rates * np.clip(1 + step / 3, 0.6, 1.5))
        if trial.cost > model.cost:
            break
        model = trial
    return model


def well_formed(table: NDArray[np.int_]) -> NDArray[np.bool_]:
    """Which of these reactions have no species on both sides."""
    reactants, products = table[..., :2, None], table[..., None, 2:]
    return np.all((reactants != products) | (reactants == NONE), axis=(-2, -1))


def without(model: Model, index: int) -> tuple[list[Reaction], Array]:
    return model.reactions[:index] + model.reactions[index + 1 :], np.delete(model.rates, index)


def moves(runs: Runs, model: Model, most_reactions: int) -> Iterator[tuple[list[Reaction], Array]]:
    """Mechanisms with one reaction dropped, added or exchanged, in the order of their promise to first order."""
    species, count, residuals = runs.charges.shape[1], len(model.reactions), model.residuals
    pairs = np.array(sides(species))
    table = np.concatenate(np.broadcast_arrays(pairs[:, None], pairs[None]), axis=2)
    allowed = well_formed(table)
    for reaction in model.reactions:
        allowed &= (table != reaction).any(axis=2)
    change, response, slopes = stoichiometry(table, species), responses(runs, model, pairs), jacobian(runs, model)

    # A new reaction helps only by what the present ones cannot mimic. Dropping one frees the direction `own`.
    size = residuals @ residuals
    inverse = np.linalg.solve(slopes.T @ slopes + 1e-3 * size * np.eye(count), slopes.T)
    novel = response - slopes @ (inverse @ response)
    own = np.vstack([inverse / (np.linalg.norm(inverse, axis=1, keepdims=True) + 1e-12), 0 * residuals])
    loss = np.append(np.sum(own[:-1] * slopes.T, axis=1), 0)
    overlap = change @ (own @ response).swapaxes(1, 2)
    pull = change @ (residuals @ novel)[..., None] + overlap * loss
    stiffness = np.sum(change @ (novel.swapaxes(1, 2) @ novel) * change, axis=2)[..., None] + overlap**2 + 1e-9
    rate = np.clip(pull / stiffness, 0, 2)
    gain = (2 * rate * pull - rate**2 * stiffness - loss**2) * allowed[..., None]
    price = PRICE_OF_A_REACTION * size / len(residuals)
    gain[..., -1] -= price if count < most_reactions else np.inf

    for dropped in np.argsort(np.abs(loss[:-1]))[:2]:
        if loss[dropped] ** 2 < 2 * price:
            yield without(model, dropped)
    gain[rate < 0.01] = -np.inf
    gain[~allowed] = -np.inf
    products = gain.argmax(axis=1)
    best = gain.max(axis=1)
    for flat in np.argsort(-best.round(9), axis=None, kind="stable")[: 4 * TRIALS_PER_MOVE]:
        pair, dropped = divmod(int(flat), count + 1)
        kept, made = [each for each in range(count) if each != dropped], products[pair, dropped]
        if best[pair, dropped] > -np.inf:
            reactions = [*(model.reactions[each] for each in kept), tuple(table[pair, made].tolist())]
            yield reactions, np.append(model.rates[kept], rate[pair, made, dropped])


def shaken(model: Model, hidden: range, rng: np.random.Generator) -> tuple[list[Reaction], Array]:
    """A way out of a local minimum. Most of those give a hidden species the wrong part to play."""
    table, rates = np.array(model.reactions), model.rates.copy()
    chosen, kind = rng.integers(len(table)), rng.integers(4 if hidden else 2)
    kept = np.ones(len(table), bool)
    if kind == 0:  # lose a few reactions
        kept = rng.random(len(table)) > 2 / len(table)
        kept[chosen] = False
    elif kind == 1:  # lose all reactions of one species
        kept = (table != rng.choice(table[table != NONE])).all(axis=1)
    else:
        one = min(hidden, key=lambda each: np.sum(table == each) * rng.random())
        if kind == 2:  # a hidden species starts afresh, as an intermediate
            kept = (table != one).all(axis=1) & (np.arange(len(table)) != chosen)
            table = np.vstack([table, (*table[chosen, :2], one, NONE), (one, NONE, *table[chosen, 2:])])
            rates, kept = np.append(rates, [rates[chosen], 1]), np.append(kept, [True, True])
        else:  # it becomes a by-product of some reactions
            table[(table[:, 3] == NONE) & (rng.random(len(table)) < 0.5), 3] = one
            table[:, 2:] = np.where(table[:, 3:] == NONE, table[:, 2:], np.sort(table[:, 2:]))
    kept &= well_formed(table)
    distinct = dict(zip(map(tuple, table[kept].tolist()), rates[kept], strict=True))
    return list(distinct), np.array(list(distinct.values()))


def search(runs: Runs, hidden: int, reactions: int, noise: float, fits: int) -> Model:
    """Iterated local search. It ends when `reactions` reactions explain the data down to the noise, or after `fits`."""
    rng, species, readings = np.random.default_rng(0), runs.charges.shape[1], runs.values.size
    best = base = model = evaluate(runs, [], np.zeros(0))
    while fits > 0:
        start = model
        for _, move in zip(range(TRIALS_PER_MOVE), moves(runs, start, reactions + 3), strict=False):
            model, fits = fit(runs, *move, to_beat=start.cost), fits - 1
            if model.cost < start.cost - 1:
                break
        else:
            model = start
        best = min(best, model, key=lambda each: each.cost)
        if model is start:
            explained = best.residuals @ best.residuals < noise**2 * (readings + 2 * np.sqrt(2 * readings))
            if not best.reactions or (explained and len(best.reactions) <= reactions):
                break
            # A somewhat worse minimum may be the next to be shaken, so that the search can wander.
            if model.reactions and model.cost < base.cost + 0.1 * readings * rng.exponential():
                base = model
            model, fits = fit(runs, *shaken(base, range(species - hidden, species), rng)), fits - 1
    while len(best.reactions) > reactions:
        pruned = min((fit(runs, *without(best, each)) for each in range(len(best.reactions))), key=lambda m: m.cost)
        if pruned.cost > best.cost + PRICE_OF_A_REACTION:
            break
        best = pruned
    return best
