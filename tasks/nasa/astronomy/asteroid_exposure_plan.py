"""How many untrailed frames a moving asteroid needs to reach a signal-to-noise ratio."""

import math
from dataclasses import dataclass, replace

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    declination_deg: int
    ra_rate: float
    dec_rate: float
    trail_arcsec: float
    source_e_per_s: int
    pixels: int
    sky_adu_per_s: float
    gain: float
    read_noise_e: float
    readout_s: int
    target_snr: int
    mirror_m: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        declination_deg=rng.integer(25, 65),
        ra_rate=rng.decimal(2, 9),
        dec_rate=rng.decimal(0.5, 3),
        trail_arcsec=rng.decimal(0.8, 1.6, digits=1),
        source_e_per_s=rng.integer(25, 70),
        pixels=rng.integer(20, 60),
        sky_adu_per_s=rng.decimal(2, 9, digits=1),
        gain=rng.decimal(1.4, 3.2),
        read_noise_e=rng.decimal(4, 11, digits=1),
        readout_s=rng.integer(4, 20),
        target_snr=rng.integer(15, 35),
        mirror_m=rng.decimal(0.6, 1.5, digits=1),
    )


def solve(case: Case) -> Answer:
    """The asteroid's rate across the sky limits one frame's length. The CCD equation gives that frame's signal-to-noise
    ratio, which grows as the root of the number of frames.
    """
    eastward_rate = case.ra_rate * math.cos(math.radians(case.declination_deg))
    frame_s = 60 * case.trail_arcsec / math.hypot(eastward_rate, case.dec_rate)
    signal_e = case.source_e_per_s * frame_s
    pixel_variance = case.sky_adu_per_s * case.gain * frame_s + case.read_noise_e**2
    frame_snr = signal_e / math.sqrt(signal_e + case.pixels * pixel_variance)
    exact_frames = (case.target_snr / frame_snr) ** 2
    require_margin(exact_frames, round(exact_frames), share=0.002)
    frames = math.ceil(exact_frames)
    return {
        "frame_s": frame_s,
        "frame_snr": frame_snr,
        "frames": frames,
        "clock_time_s": frames * (frame_s + case.readout_s),
    }


@mistake("Takes the rate of right ascension for a rate on the sky.")
def omits_cos_declination(case: Case) -> Answer:
    return solve(replace(case, declination_deg=0))


@mistake("Applies Poisson statistics to the sky in ADU rather than in electrons.")
def sky_noise_in_adu(case: Case) -> Answer:
    return solve(replace(case, gain=1))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A follow-up telescope tracks the stars while an asteroid at declination {case.declination_deg}° drifts by "
        f"dα/dt = {case.ra_rate} and dδ/dt = {case.dec_rate} arcsec/min (the rates of the coordinates themselves). "
        f"Each frame is as long as a trail of {case.trail_arcsec} arcsec allows, and is followed by a "
        f"{case.readout_s} s readout, the last one too. The asteroid gives {case.source_e_per_s} e⁻/s in an aperture "
        f"of {case.pixels} pixels. The sky gives {case.sky_adu_per_s} ADU/s per pixel, the gain is {case.gain} e⁻/ADU "
        f"and the read noise is {case.read_noise_e} e⁻ rms per pixel. The only noise is shot noise and read noise; "
        "the mean sky level is known exactly. Frames are shifted and summed until the signal-to-noise ratio is at "
        f"least {case.target_snr}."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe rate on the sky is √[(dα/dt·cos δ)² + (dδ/dt)²]. With source rate S and sky rate B in "
            "electrons, n pixels and read noise R, a frame of length t has SNR = St/√[St + n(Bt + R²)]. A sum of N "
            "frames has √N times that."
        )
    return f"{problem}\n\nThe primary mirror is {case.mirror_m} m across."


FIELDS = {
    "frame_s": Number("the exposure of one frame, in s"),
    "frame_snr": Number("the signal-to-noise ratio of one frame"),
    "frames": Integer("the fewest frames that reach the target", guessable=True),
    "clock_time_s": Number("the time that they take with their readouts, in s"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[omits_cos_declination, sky_noise_in_adu]
)
