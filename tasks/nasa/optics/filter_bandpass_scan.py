"""A filter's width, centroid and leak from an unevenly stepped monochromator scan."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import data_family

Array = NDArray[Any]


@dataclass(frozen=True)
class Case:
    centre_nm: int
    half_width_nm: int
    band_nm: tuple[int, ...]
    peak: float
    leak: float
    allowed_percent: float
    noise_seed: int
    slit_um: Spare[int]


def draw(rng: Draws) -> Case:
    centre_nm, half_width_nm = rng.integer(480, 760), rng.integer(12, 35)
    return Case(
        centre_nm=centre_nm,
        half_width_nm=half_width_nm,
        band_nm=(centre_nm - 2 * half_width_nm, centre_nm + 2 * half_width_nm),
        peak=rng.decimal(0.6, 0.95),
        leak=rng.decimal(0.002, 0.012, digits=4),
        allowed_percent=rng.decimal(4, 8, digits=1),
        noise_seed=rng.word(),
        slit_um=rng.integer(50, 200, step=25),
    )


def write(case: Case) -> bytes:
    rng = Draws("scan", case.noise_seed)
    wavelength = np.union1d(np.arange(350, 1101, 2.0), np.arange(4 * case.band_nm[0], 4 * case.band_nm[1] + 1) / 4)
    offset = np.square((wavelength - case.centre_nm) / case.half_width_nm)
    transmission = case.peak / (1 + np.square(np.square(offset))) + case.leak * np.square(wavelength / 1100)
    lamp = 12 * (wavelength - 250)
    dark = 180 + wavelength / 10 + 3 * rng.bell_array(len(lamp))
    filtered = dark + lamp * transmission + 0.5 * rng.bell_array(len(lamp))
    rows = [
        f"{nm:.2f},{shut:.1f},{bare:.1f},{through:.1f}"
        for nm, shut, bare, through in zip(wavelength, dark, dark + lamp, filtered, strict=True)
    ]
    data = "\n".join(["wavelength_nm,dark,open_beam,through_filter", *rows, ""]).encode()
    require_margin(analyse(io.BytesIO(data), case.band_nm, case.allowed_percent)["leak_percent"], case.allowed_percent)
    return data


def transmittance(dark: Array, open_beam: Array, filtered: Array) -> Array:
    return (filtered - dark) / (open_beam - dark)


def area(values: Array, wavelength: Array) -> float:
    return float(np.trapezoid(values, wavelength))


def analyse(file: BinaryIO, band_nm: Sequence[int], allowed_percent: float) -> Answer:
    """Form the transmittance from the filtered and open beams, and integrate it over wavelength by the trapezoidal
    rule. The width, centroid and leak are all such integrals.
    """
    wavelength, dark, open_beam, filtered = np.loadtxt(file, delimiter=",", skiprows=1, unpack=True)
    passed = transmittance(dark, open_beam, filtered)
    in_band = (wavelength >= band_nm[0]) & (wavelength <= band_nm[1])
    width_nm = area(passed, wavelength)
    leak_percent = 100 * (1 - area(passed[in_band], wavelength[in_band]) / width_nm)
    return {
        "equivalent_width_nm": width_nm,
        "centroid_nm": area(passed * wavelength, wavelength) / width_nm,
        "leak_percent": leak_percent,
        "filter_passes": leak_percent <= allowed_percent,
    }


@mistake("Divides the raw signals without removing the dark level.", instead_of=transmittance)
def keeps_the_dark(dark: Array, open_beam: Array, filtered: Array) -> Array:
    return filtered / open_beam


@mistake("Integrates with the mean step, although the scan is finer in the band.", instead_of=area)
def assumes_even_steps(values: Array, wavelength: Array) -> float:
    return float(np.trapezoid(values, dx=np.diff(wavelength).mean()))


def pose(case: Case, level: int) -> str:
    problem = (
        "scan.csv is a monochromator scan of a flight filter. At each wavelength it gives a linear detector's signal "
        "with the shutter closed, with the open beam and through the filter. Integrate over wavelength by the "
        "trapezoidal rule on the file's own points, over the whole scan unless told otherwise, with no smoothing or "
        f"clipping. The band runs from {case.band_nm[0]} to {case.band_nm[1]} nm, both ends included. The leak is the "
        f"share of the integrated transmittance that lies outside it, and may be at most {case.allowed_percent}%."
    )
    if level == 1:
        return (
            f"{problem}\n\nT = (through_filter − dark)/(open_beam − dark). The equivalent width is W = ∫T dλ, the "
            "centroid is ∫λT dλ / W, and the leak is 1 − (∫T dλ over the band)/W."
        )
    return f"{problem}\n\nThe exit slit was {case.slit_um} µm wide."


FIELDS = {
    "equivalent_width_nm": Number(
        "the width of a fully transmitting band with the same integrated transmittance, in nm"
    ),
    "centroid_nm": Number("the transmittance-weighted mean wavelength, in nm"),
    "leak_percent": Number("the leak, in percent"),
    "filter_passes": Boolean("whether the leak is allowed"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="scan.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[keeps_the_dark, assumes_even_steps],
)
