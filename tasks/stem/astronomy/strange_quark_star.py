"""Structure of a bag-model strange star, its dispersion distance, and the thermal flux of its bare surface."""

import math
from dataclasses import dataclass
from functools import lru_cache

from scipy.constants import c, eV, h
from scipy.integrate import odeint, quad
from scipy.optimize import minimize_scalar

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

G, GM_SUN, PARSEC, DISPERSION_MS = 6.6743e-11, 1.3271244e20, 3.085678e16, 4.148806
MEV = 1e6 * eV
BAG_BOUNDS = (50, 95)


@dataclass(frozen=True)
class Case:
    bag_mev_per_fm3: float
    central_mev_per_fm3: int
    surface_mev: float
    plasma_mev: float
    delay_ms: int
    band_mhz: tuple[int, int]
    electrons_per_cm3: float
    rotation_measure: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        bag_mev_per_fm3=rng.decimal(55, 90),
        central_mev_per_fm3=rng.integer(480, 940),
        surface_mev=rng.decimal(2.5, 7),
        plasma_mev=rng.decimal(18, 25, 1),
        delay_ms=rng.integer(200, 1500),
        band_mhz=(rng.integer(500, 800, 10), rng.integer(1200, 1700, 10)),
        electrons_per_cm3=rng.decimal(0.015, 0.04, 3),
        rotation_measure=rng.integer(10, 200),
    )


def structure(central_density: float, rtol: float = 1e-10, pressure_gravitates: bool = True) -> tuple[float, float]:
    """(mass, radius) with G = c = B = 1, integrated in the log-enthalpy ln(1 + p)/4, which is 0 at the surface."""

    def slopes(state: list[float], enthalpy: float) -> list[float]:
        mass, radius = state
        pressure = math.expm1(4 * enthalpy)
        outward = -radius * (radius - 2 * mass) / (mass + pressure_gravitates * 4 * math.pi * radius**3 * pressure)
        return [4 * math.pi * radius**2 * (3 * pressure + 4) * outward, outward]

    pressure, step = (central_density - 4) / 3, 1e-9
    radius = math.sqrt(3 * step / (2 * math.pi * (central_density + pressure_gravitates * 3 * pressure)))
    core = [4 / 3 * math.pi * central_density * radius**3, radius]
    mass, radius = odeint(slopes, core, [math.log1p(pressure) / 4 - step, 0], rtol=rtol, atol=1e-20, mxstep=5000)[-1]
    return mass, radius


@lru_cache(maxsize=4)
def heaviest(rtol: float = 1e-10, pressure_gravitates: bool = True) -> float:
    def lightness(central_density: float) -> float:
        return -structure(central_density, rtol, pressure_gravitates)[0]

    return -minimize_scalar(lightness, bounds=(8, 80), method="bounded").fun


def solve(case: Case, redshifts: int = 2, pressure_gravitates: bool = True, rtol: float = 1e-10) -> Answer:
    """Integrate the stellar structure equations for the bag model from the centre to zero pressure, in units set by the
    bag constant. The dispersion delay gives the distance, and the Planck tail above the plasma frequency gives the
    flux.
    """
    length_m = c**2 / math.sqrt(G * case.bag_mev_per_fm3 * MEV * 1e45)
    mass, radius = structure(case.central_mev_per_fm3 / case.bag_mev_per_fm3, rtol, pressure_gravitates)
    low_ghz, high_ghz = (frequency / 1000 for frequency in case.band_mhz)
    distance_pc = case.delay_ms / (DISPERSION_MS * (low_ghz**-2 - high_ghz**-2)) / case.electrons_per_cm3
    tail = quad(lambda energy: energy**3 / math.expm1(energy), case.plasma_mev / case.surface_mev, 80)[0]
    emitted_w_per_m2 = 2 * math.pi * (case.surface_mev * MEV) ** 4 / (h**3 * c**2) * tail
    dilution = (radius * length_m / (distance_pc * PARSEC)) ** 2 * (1 - 2 * mass / radius) ** (redshifts / 2)
    return {
        "mass_msun": mass * length_m * c**2 / GM_SUN,
        "radius_km": radius * length_m / 1000,
        "maximum_mass_msun": heaviest(rtol, pressure_gravitates) * length_m * c**2 / GM_SUN,
        "distance_kpc": distance_pc / 1000,
        "flux_w_per_m2": emitted_w_per_m2 * dilution,
    }


@mistake("Redshifts each photon's energy but forgets that photons also arrive at a lower rate.")
def single_redshift(case: Case) -> Answer:
    return solve(case, redshifts=1)


@mistake("Leaves the term 4πr³p, the gravity of pressure, out of the TOV equation.")
def weightless_pressure(case: Case) -> Answer:
    return solve(case, pressure_gravitates=False)


def setting(case: Case, bag: str) -> str:
    low, high = case.band_mhz
    return (
        "A static, bare strange star obeys general relativity and the MIT bag model for massless, non-interacting "
        f"quarks at zero temperature, with a bag constant B {bag} MeV/fm³. Its central energy density is "
        f"{case.central_mev_per_fm3} MeV/fm³. A flare heats a thin skin over the whole star to a local temperature kT "
        f"= {case.surface_mev} MeV. The skin radiates as a black body at local photon energies above the plasma energy "
        f"E_p = {case.plasma_mev} MeV, and emits nothing else. A radio pulse from the star arrives {case.delay_ms} ms "
        f"later at {low} MHz than at {high} MHz, through cold plasma with a mean of {case.electrons_per_cm3} electrons "
        "per cm³. Nothing is absorbed on the way."
    )


def aside(case: Case) -> str:
    return f"The pulse has a rotation measure of {case.rotation_measure} rad/m². Earth is far from the star's gravity."


EQUATIONS = (
    "The equation of state is p = (ε − 4B)/3. With G = c = 1, dm/dr = 4πr²ε and dp/dr = −(ε + p)(m + 4πr³p)/(r(r − "
    "2m)), from m(0) = 0 to the surface R, where p = 0 and m = M. The delay is K·n_e·d·(1/ν_low² − 1/ν_high²). The "
    "surface emits F_s = 2π/(h³c²)·∫E³·dE/(exp(E/kT) − 1), from E_p to infinity, and Earth receives "
    "F_s·(R/d)²·(1 − 2GM/(Rc²))."
)
CONSTANTS = (
    f"Use the dispersion constant K = {DISPERSION_MS} ms·GHz²·cm³/pc, G = {G} m³/(kg·s²), G·M_sun = {GM_SUN} m³/s², "
    f"1 pc = {PARSEC:.6e} m, and the exact SI values of h, c and e."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.bag_mev_per_fm3}')}\n\n{EQUATIONS if level == 1 else aside(case)}\n\n{CONSTANTS}"


def pose_inverse(case: Case, mass_msun: str) -> str:
    unknown = setting(case, "between {} and {}".format(*BAG_BOUNDS))
    return f"{unknown} The star's gravitational mass is {mass_msun} solar masses.\n\n{aside(case)}\n\n{CONSTANTS}"


FIELDS = {
    "mass_msun": Number("the star's gravitational mass, in solar masses", relative=3e-4),
    "radius_km": Number("its circumferential radius, in km", relative=3e-4),
    "maximum_mass_msun": Number(
        "the greatest mass of any static star with this bag constant, in solar masses", relative=3e-4
    ),
    "distance_kpc": Number("the star's distance, in kpc"),
    "flux_w_per_m2": Number("the flare's bolometric flux at Earth, in W/m²"),
}

FAMILY = stem_family(
    "ASTRO3",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[single_redshift, weightless_pressure],
    inverse=Inverse("bag_mev_per_fm3", Number("the bag constant, in MeV/fm³"), BAG_BOUNDS, "mass_msun", pose_inverse),
)
