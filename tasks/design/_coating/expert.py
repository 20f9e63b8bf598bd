"""Searches for a coating with each layer's index free between the materials, then settles on real ones."""

import json
from typing import Any

import numpy as np

from ...expert import Script, run, submit_printed
from ...programs import assemble
from .simulator import Array, admittances, refractive_index

#: The search's length, in layers times wavelengths times rounds.
EFFORT = 200_000


def linearised(shades: Array, thicknesses: Array, task: dict[str, Any]) -> tuple[Array, Array]:
    """The errors in reflectance, and their derivatives by each thickness and then by each shade.

    A shade is a place in the list of materials; between two of them, the index is interpolated. Every layer's matrix
    has the determinant 1, so a change within a layer reaches the surface as one number, and one pass gives them all.
    """
    wavelengths, angles = np.array(task["wavelengths_nm"]), task["angles_deg"]
    table = np.array([refractive_index(cauchy, wavelengths) for cauchy in task["materials"].values()])
    lower = np.minimum(shades.astype(int), len(table) - 2)
    slope = (table[lower + 1] - table[lower])[:, None]
    index = table[lower, None] + (shades - lower)[:, None, None] * slope
    normal, eta = admittances(index, angles)
    wavenumber = 2 * np.pi / wavelengths
    phase = wavenumber * normal * thicknesses[:, None, None]
    cosine, sine = np.cos(phase), 1j * np.sin(phase)

    e, h = np.ones((2, 2, len(shades) + 1, len(angles), len(wavelengths)), complex)
    h[:, 0] = admittances(refractive_index(task["substrate"], wavelengths), angles)[1]
    over, times = sine / eta, sine * eta
    for j in range(len(shades)):
        e[:, j + 1] = cosine[j] * e[:, j] + over[:, j] * h[:, j]
        h[:, j + 1] = times[:, j] * e[:, j] + cosine[j] * h[:, j]
    air = admittances(np.ones_like(wavelengths), angles)[1]
    incoming = air * e[:, -1] + h[:, -1]
    amplitude = (air * e[:, -1] - h[:, -1]) / incoming

    weight = (2 * air * amplitude.conj() / incoming**2)[:, None]
    by_phase = -(weight * (h[:, 1:] ** 2 / eta - eta * e[:, 1:] ** 2)).imag.sum(0)
    by_eta = -(weight * sine * (h[:, 1:] * h[:, :-1] / eta**2 + e[:, 1:] * e[:, :-1])).real
    tilt = index / normal
    by_index = by_phase * phase * tilt / normal + by_eta[0] * tilt + by_eta[1] * (2 * tilt - tilt**3)
    errors = np.mean(np.abs(amplitude) ** 2, axis=0) - task["target"]
    derivatives = np.concatenate([by_phase * wavenumber * normal, by_index * slope])
    return errors.ravel(), derivatives.reshape(len(derivatives), -1)


def refined(
    shades: Array, thicknesses: Array, task: dict[str, Any], steps: int, free_index: bool = False
) -> tuple[float, Array, Array]:
    """Levenberg-Marquardt steps within the bounds. Returns the RMS error, the shades and the thicknesses."""
    count, (thinnest, thickest) = len(shades), task["layer_nm"]
    scale = np.repeat([30.0, 1.0 if free_index else 0.0], count)
    lowest, highest = np.repeat([[thinnest, 0], [thickest, len(task["materials"]) - 1]], count, axis=1)
    errors, derivatives = linearised(shades, thicknesses, task)
    damping = 0.01 * len(errors) ** 0.5
    for _ in range(steps):
        downhill = -derivatives @ errors
        values = np.concatenate([thicknesses, shades])
        held = np.where(downhill < 0, values <= lowest, values >= highest)  # pressed against a bound
        scaled = derivatives * (scale * ~held)[:, None]
        step = scale * np.linalg.solve(scaled @ scaled.T + damping * np.eye(2 * count), -scaled @ errors)
        new_shades = np.clip(shades + step[count:], 0, len(task["materials"]) - 1)
        spare = np.clip(thicknesses + step[:count], thinnest, thickest) - thinnest
        new_thicknesses = thinnest + spare * min(1, (task["max_total_nm"] - 1 - count * thinnest) / (spare.sum() + 1))
        new_errors, new_derivatives = linearised(new_shades, new_thicknesses, task)
        gain = 1 - new_errors @ new_errors / (errors @ errors)
        if gain > 0:
            shades, thicknesses, errors, derivatives = new_shades, new_thicknesses, new_errors, new_derivatives
            damping /= 4
        else:
            damping *= 6
        if 0 < gain < 0.005 and free_index:
            break
    return float(np.sqrt(np.mean(errors**2))), shades, thicknesses


def rearranged(shades: Array, thicknesses: Array, highest: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Merges the two neighbours that differ least, and spends the freed layer on splitting a thick one."""
    contrast = np.abs(np.diff(shades)) * np.minimum(thicknesses[1:], thicknesses[:-1])
    at = int(np.argmin((contrast + 1) * rng.lognormal(0, 1, len(contrast))))
    pair, new_shades, new_thicknesses = slice(at, at + 2), list(shades), list(thicknesses)
    new_shades[pair] = [np.average(shades[pair], weights=thicknesses[pair])]
    new_thicknesses[pair] = [thicknesses[pair].sum()]
    if rng.random() < 0.25:
        at = rng.choice([0, len(new_shades)])
        new_thicknesses.insert(at, rng.uniform(20, 120))
    else:
        at = rng.choice(len(new_shades), p=np.array(new_thicknesses) / sum(new_thicknesses))
        new_thicknesses[at : at + 1] = [new_thicknesses[at] / 2] * 2
        at += int(rng.integers(2))
    new_shades.insert(at, rng.uniform(0, highest))
    return np.array(new_shades), np.array(new_thicknesses)


def as_design(shades: Array, thicknesses: Array, task: dict[str, Any]) -> dict[str, Any]:
    names = list(task["materials"])
    layers = zip(shades, thicknesses, strict=True)
    return {"layers": [{"material": names[round(s)], "thickness_nm": round(float(d), 3)} for s, d in layers]}


def search() -> None:
    with open("requirement.json") as file:
        task = json.load(file)
    coarse = {**task, "wavelengths_nm": task["wavelengths_nm"][::3], "target": np.array(task["target"])[:, ::3]}
    count, highest, rng = task["max_layers"], len(task["materials"]) - 1, np.random.default_rng(0)
    rounds = min(max(EFFORT // (count * len(coarse["wavelengths_nm"])), 8), 8 * count**2)

    stacks = []
    for _ in range(rounds // 3):
        thicknesses = rng.dirichlet(np.full(count, 8.0)) * task["max_total_nm"] * rng.uniform(0.7, 0.9)
        stacks.append(refined(rng.uniform(0, highest, count), thicknesses, coarse, 20, free_index=True))
    for _ in range(rounds - len(stacks)):
        stacks = sorted(stacks, key=lambda stack: stack[0])[:4]
        _, shades, thicknesses = stacks[rng.choice([0, int(rng.integers(len(stacks)))])]
        stacks.append(refined(*rearranged(shades, thicknesses, highest, rng), coarse, 25, free_index=True))

    settled = [refined(np.round(shades), thicknesses, task, 25) for _, shades, thicknesses in stacks[:3]]
    error, shades, thicknesses = min(settled, key=lambda stack: stack[0])
    print(f"RMS error {error:.2g}")
    print(json.dumps(as_design(shades, thicknesses, task)))


def expert(prompt: str) -> Script:
    printed = yield run(
        "Choosing materials one by one gets stuck, so I let each layer's index vary between the materials, and refine "
        "indices and thicknesses together with exact derivatives. From the best of several starts I keep moving the "
        "least useful layer elsewhere. At the end I round to real materials and refine the thicknesses again.",
        assemble(search, last_line="search()"),
    )
    yield submit_printed("That is the best stack that the search found.", printed)
