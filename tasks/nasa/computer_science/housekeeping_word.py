"""Engineering values from a packed, little-endian word with signed and Gray-coded fields."""

from dataclasses import dataclass, replace

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    octets: tuple[int, ...]
    kelvin_per_count: float
    reference_k: int
    kpa_per_count: float
    pressure_bias_kpa: int
    rate_hz: Spare[int]


def draw(rng: Draws) -> Case:
    temperature, pressure, position = rng.integer(-1900, -100), rng.integer(2000, 32000), rng.integer(20, 1023)
    word = rng.integer(0, 7) | (temperature % 4096) << 3 | pressure << 15 | (position ^ position >> 1) << 30
    return Case(
        octets=tuple(word.to_bytes(5, "little")),
        kelvin_per_count=rng.decimal(0.04, 0.09, digits=3),
        reference_k=rng.integer(250, 300),
        kpa_per_count=rng.decimal(0.1, 0.5),
        pressure_bias_kpa=rng.integer(-90, -10),
        rate_hz=rng.choice((1, 5, 10, 50)),
    )


def decode(case: Case, *, signed: bool = True, gray: bool = True) -> Answer:
    word = int.from_bytes(case.octets, "little")
    temperature, pressure, position = word >> 3 & 0xFFF, word >> 15 & 0x7FFF, word >> 30
    if signed and temperature >= 2048:
        temperature -= 4096
    if gray:
        for shift in (1, 2, 4, 8):
            position ^= position >> shift
    return {
        "temperature_counts": temperature,
        "temperature_k": case.reference_k + temperature * case.kelvin_per_count,
        "pressure_kpa": case.pressure_bias_kpa + pressure * case.kpa_per_count,
        "valve_position": position,
    }


def solve(case: Case) -> Answer:
    """Assemble the bytes into one integer, and cut each field out with a shift and a mask. Then decode the fields and
    scale them to engineering units.
    """
    return decode(case)


@mistake("Reads the bytes in the order printed, most significant first.")
def reads_big_endian(case: Case) -> Answer:
    return solve(replace(case, octets=case.octets[::-1]))


@mistake("Does not extend the sign of the 12-bit field.")
def skips_sign_extension(case: Case) -> Answer:
    return decode(case, signed=False)


@mistake("Reads the Gray code as plain binary.")
def reads_gray_as_binary(case: Case) -> Answer:
    return decode(case, gray=False)


def pose(case: Case, level: int) -> str:
    problem = (
        "A cryogenic valve's controller sends a 40-bit little-endian word. In order of increasing address its bytes "
        f"are {bytes(case.octets).hex(' ').upper()} (hexadecimal). Bit 0 is the word's least significant, and the "
        f"fields are:\n\n- bits 0–2: mode\n- bits 3–14: temperature, two's complement, {case.kelvin_per_count} K a "
        f"count, with zero counts at {case.reference_k} K\n- bits 15–29: pressure, unsigned, {case.kpa_per_count} kPa "
        f"a count, with zero counts at {case.pressure_bias_kpa} kPa\n- bits 30–39: valve position, in reflected binary "
        "Gray code\n\nDecode the word."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe word is Σ byteᵢ·256^i, from i = 0. A 12-bit two's-complement field of 2048 or more "
            "stands for its value less 4096. Each binary digit of a Gray-coded number is the XOR of the Gray digits "
            "at and above its place."
        )
    return f"{problem} The controller sends it at {case.rate_hz} Hz."


FIELDS = {
    "temperature_counts": Integer("the temperature field, in signed counts"),
    "temperature_k": Number("the temperature, in K"),
    "pressure_kpa": Number("the pressure, in kPa"),
    "valve_position": Integer("the decoded position, from 0 to 1023"),
}

FAMILY = ground_family(
    "work",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[reads_big_endian, skips_sign_extension, reads_gray_as_binary],
)
