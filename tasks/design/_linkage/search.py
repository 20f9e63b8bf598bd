"""Grows, places and refines many linkages at once. The generator, the baseline and the expert all use it.

A batch is two arrays: `starts[mechanism, joint]` holds complex positions, and `links[mechanism, joint]` the two joints
to which the bars lead, or -1 for a fixed pivot. `wanted` is the simulator's `wanted_motion`, at fewer points.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .simulator import LEAST_ANGLE_DEG, REACH_MM, SHORTEST_BAR_MM, Array, clamped_tool, dyad, travelled

Batch = tuple[Array, Array]
Uniform = Callable[[int], Array]


def cranks(count: int) -> Batch:
    return np.tile([0j, 30], (count, 1)), np.tile([[-1, -1], [0, 0]], (count, 1, 1))


def simulate(starts: Array, links: Array, samples: int) -> tuple[Array, Array]:
    """The tracks, and for each joint the largest size of the cosine between its bars."""
    tracks = np.repeat(starts[..., None], samples, axis=-1)
    tracks[:, 1] = starts[:, :1] + (starts[:, 1:2] - starts[:, :1]) * np.exp(2j * np.pi * np.arange(samples) / samples)
    tightness = np.zeros(starts.shape)
    for joint in range(2, starts.shape[1]):
        rows = np.flatnonzero(links[:, joint, 0] >= 0)
        first, second = links[rows, joint].T
        tracks[rows, joint], cosine = dyad(tracks[rows, first], tracks[rows, second], starts[rows, joint, None])
        tightness[rows, joint] = np.abs(cosine).max(axis=1)
    return tracks, tightness


def grow(starts: Array, links: Array, joints: int, samples: int, uniform: Uniform) -> Batch:
    """Adds random joints, each driven by the one before, and drops the mechanisms that would come near locking."""
    tracks, _ = simulate(starts, links, samples)
    for joint in range(starts.shape[1], joints):
        count = len(tracks)
        after_pivot = links[:, -1, 0] < 0
        driver = joint - 1 - after_pivot
        new_links, new_tracks = np.full((count, 2), -1), np.zeros((count, samples), complex)
        crank = np.abs(tracks[:, 1, 0] - tracks[:, 0, 0])
        new_tracks += (tracks[np.arange(count), driver].mean(axis=1) + 4 * crank * scatter(count, uniform))[:, None]
        is_pivot = ~after_pivot & (uniform(count) < (0.9 if joint == 2 else 0.4)) & (joint < joints - 2)
        rows = np.flatnonzero(~is_pivot)
        for _ in range(6):
            other = np.where(after_pivot[rows], joint - 1, (uniform(len(rows)) ** 0.6 * (joint - 1)).astype(int))
            first, second = tracks[rows, driver[rows]], tracks[rows, other]
            start = (first + second)[:, 0] / 2 + np.abs(second - first).max(axis=1) * scatter(len(rows), uniform)
            new_tracks[rows], cosine = dyad(first, second, start[:, None])
            new_links[rows] = np.column_stack([driver[rows], other])
            rows = rows[np.abs(cosine).max(axis=1) > np.cos(np.radians(LEAST_ANGLE_DEG + 5))]
        tracks = np.delete(np.concatenate([tracks, new_tracks[:, None]], axis=1), rows, axis=0)
        links = np.delete(np.concatenate([links, new_links[:, None]], axis=1), rows, axis=0)
    return tracks[..., 0], links


def scatter(count: int, uniform: Uniform) -> Array:
    return 2 * uniform(count) - 1 + 1j * (2 * uniform(count) - 1)


def evenly_spaced(paths: Array) -> Array:
    """Each closed path at equal steps of its length. Laying the paths end to end lets one call do them all."""
    count, samples = paths.shape
    offsets = 2 * np.arange(count)[:, None]
    known = np.column_stack([travelled(paths), np.ones(count)]) + offsets
    return np.interp(np.arange(samples) / samples + offsets, known.ravel(), np.hstack([paths, paths[:, :1]]).ravel())


def breaches(starts: Array, links: Array, tightness: Array) -> Array:
    """How far each joint goes into a safety margin inside the rules, weighted to count as an error in mm."""
    ends = starts[np.arange(len(starts))[:, None, None], links]
    shortest = np.where(links >= 0, np.abs(starts[..., None] - ends), np.inf).min(axis=2)
    return (
        400 * np.maximum(tightness - np.cos(np.radians(LEAST_ANGLE_DEG + 2)), 0)
        + np.maximum(SHORTEST_BAR_MM + 1 - shortest, 0)
        + 0.1 * np.maximum(np.maximum(np.abs(starts.real), np.abs(starts.imag)) - REACH_MM + 10, 0)
    )


def place(starts: Array, links: Array, wanted: Array, timed: bool, keep: int) -> Batch:
    """Gives each mechanism the position, size, rotation and starting crank angle that fit best, and keeps the best."""
    samples, rows = wanted.shape[1], np.arange(len(starts))
    tracks, tightness = simulate(starts, links, samples)
    paths = tracks[:, -1] if timed else evenly_spaced(tracks[:, -1])
    centres, goal = paths.mean(axis=1, keepdims=True), wanted[0] - wanted[0].mean()
    power = np.var(paths, axis=1, keepdims=True) + 1e-9
    overlap = correlation(paths - centres, goal)
    squares = np.var(goal) - np.abs(overlap) ** 2 / power
    if len(wanted) == 2:
        arm = clamped_tool(tracks[:, -1] - tracks[rows, links[:, -1, 0]], wanted[1])
        squares += 2 * (np.abs(wanted[1, 0]) ** 2 - np.abs(correlation(arm, wanted[1])))
    # A circle fits equally well from every angle. The slope settles such ties in the same way on every CPU.
    shift = (squares + 1e-7 * np.arange(samples)).argmin(axis=1)
    step = shift if timed else np.abs(travelled(tracks[:, -1]) - (shift[:, None] + 1e-6) / samples).argmin(axis=1)
    placed = wanted[0].mean() + (tracks[rows, :, step] - centres) * overlap[rows, shift, None].conj() / power
    costs = squares[rows, shift] + (breaches(placed, links, tightness) ** 2).sum(axis=1)
    best = np.argsort(costs + 1e-7 * rows)[:keep]
    return placed[best], links[best]


def correlation(rows: Array, goal: Array) -> Array:
    return np.fft.ifft(np.fft.fft(rows) * np.fft.fft(goal).conj()) / len(goal)


def residuals(starts: Array, links: Array, wanted: Array, timed: bool) -> Array:
    """Their squares add up to the mean square error, and the penalties."""
    samples = wanted.shape[1]
    tracks, tightness = simulate(starts, links, samples)
    errors = (tracks[:, -1] if timed else evenly_spaced(tracks[:, -1])) - wanted[0]
    if len(wanted) == 2:
        bar = tracks[:, -1] - tracks[np.arange(len(starts)), links[:, -1, 0]]
        errors = np.hstack([errors, clamped_tool(bar, wanted[1]) - wanted[1]])
    return np.hstack([errors.view(float) / np.sqrt(samples), breaches(starts, links, tightness)])


def refine(starts: Array, links: Array, wanted: Array, timed: bool, steps: int, keep: int) -> Batch:
    """Levenberg-Marquardt on the starting positions, with three dampings tried at each step. The best come first."""
    count, joints = starts.shape
    rows, damping, identity = np.arange(count), np.full(count, 1e-2), np.eye(2 * joints)

    def tried(moves: Array) -> Array:
        variants = moves.shape[1]
        moved = (starts[:, None] + moves).reshape(-1, joints)
        return residuals(moved, np.repeat(links, variants, axis=0), wanted, timed).reshape(count, variants, -1)

    errors = residuals(starts, links, wanted, timed)
    for _ in range(steps):
        slopes = (tried(1e-3 * identity.view(complex)[None]) - errors[:, None]) / 1e-3
        dampings = damping[:, None] * [0.1, 1, 10]
        normal = (slopes @ slopes.transpose(0, 2, 1))[:, None] + dampings[..., None, None] * identity
        moves = np.linalg.solve(normal, -(slopes @ errors[..., None])[:, None])[..., 0].view(complex)
        trials = tried(moves)
        best = (trials**2).sum(axis=2).argmin(axis=1)
        better = (trials[rows, best] ** 2).sum(axis=1) < (errors**2).sum(axis=1)
        starts = starts + better[:, None] * moves[rows, best]
        errors = np.where(better[:, None], trials[rows, best], errors)
        damping = np.clip(np.where(better, dampings[rows, best], 100 * damping), 1e-8, 1e4)
    order = np.argsort((errors**2).sum(axis=1), kind="stable")[:keep]
    return starts[order], links[order]


def as_design(starts: Array, links: Array) -> dict[str, Any]:
    """One mechanism in the form of an answer."""
    bars = [[], [0], *(ends if ends[0] >= 0 else [] for ends in links[2:].tolist())]
    joints = zip(starts.tolist(), bars, strict=True)
    return {"joints": [{"x": round(at.real, 4), "y": round(at.imag, 4), "bars_to": ends} for at, ends in joints]}
