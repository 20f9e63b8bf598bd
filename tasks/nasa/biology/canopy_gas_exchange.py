"""A crop's daily carbon gain from packed HDF5 analyser records with dropouts at night."""

import io
from dataclasses import dataclass
from typing import BinaryIO

import h5py
import numpy as np
from numpy.typing import NDArray

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

RECORDS = 8640
FILL = -32768
Array = NDArray[np.float64]


@dataclass(frozen=True)
class Case:
    flow_mol_per_s: float
    area_m2: float
    light_hours: int
    drawdown_ppm: int
    night_rise_ppm: int
    noise_seed: int
    plants: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        flow_mol_per_s=rng.decimal(0.15, 0.4, digits=3),
        area_m2=rng.decimal(0.8, 1.8),
        light_hours=rng.integer(12, 18),
        drawdown_ppm=rng.integer(60, 130),
        night_rise_ppm=rng.integer(10, 25),
        noise_seed=rng.word(),
        plants=rng.integer(16, 48),
    )


def write(case: Case) -> bytes:
    rng = Draws("canopy", case.noise_seed)
    lit = np.roll(np.arange(RECORDS) < case.light_hours * 360, rng.integer(0, 2000))
    inlet = rng.integer(900, 1200) + 3 * rng.bell_array(RECORDS)
    outlet = inlet + np.where(lit, -case.drawdown_ppm, case.night_rise_ppm) + 2 * rng.bell_array(RECORDS)
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as record:
        record.create_dataset("lamps_on", data=lit.astype("u1"), track_times=False)
        for name, ppm, scale, offset in (("co2_in", inlet, 0.02, 1000.0), ("co2_out", outlet, 0.025, 950.0)):
            lost = rng.uniform_array(RECORDS) < np.where(lit, 0.02, rng.decimal(0.15, 0.35))
            packed = np.where(lost, FILL, np.rint((ppm - offset) / scale)).astype("<i2")
            dataset = record.create_dataset(name, data=packed, track_times=False)
            dataset.attrs.update(scale_factor=scale, add_offset=offset, _FillValue=np.int16(FILL))
    return buffer.getvalue()


def unpack(dataset: h5py.Dataset) -> Array:
    stored = np.where(dataset[:] == dataset.attrs["_FillValue"], np.nan, dataset[:])
    return stored * dataset.attrs["scale_factor"] + dataset.attrs["add_offset"]


def daily_mean(uptake: Array, lit: NDArray[np.bool_]) -> float:
    return float(np.where(lit, np.nanmean(uptake[lit]), np.nanmean(uptake[~lit])).mean())


def analyse(file: BinaryIO, flow_mol_per_s: float, area_m2: float) -> Answer:
    """Unpack the analyser's records, and turn the drop in CO₂ across the chamber into uptake per area. Average the
    light and the dark records, and combine them into a day's carbon.
    """
    with h5py.File(file, "r") as record:
        uptake = (unpack(record["co2_in"]) - unpack(record["co2_out"])) * flow_mol_per_s / area_m2
        lit = record["lamps_on"][:] == 1
    return {
        "valid_count": int(np.isfinite(uptake).sum()),
        "light_uptake": float(np.nanmean(uptake[lit])),
        "dark_respiration": float(-np.nanmean(uptake[~lit])),
        "carbon_g_per_m2": daily_mean(uptake, lit) * 86400 * 12.011e-6,
    }


@mistake("Leaves out the offsets as if they cancelled, though the two channels' differ.", instead_of=unpack)
def drops_offset(dataset: h5py.Dataset) -> Array:
    stored = np.where(dataset[:] == dataset.attrs["_FillValue"], np.nan, dataset[:])
    return stored * dataset.attrs["scale_factor"]


@mistake("Weights day and night by their valid records, though most gaps are at night.", instead_of=daily_mean)
def weights_by_valid_records(uptake: Array, lit: NDArray[np.bool_]) -> float:
    light_share = lit[np.isfinite(uptake)].mean()
    return float(light_share * np.nanmean(uptake[lit]) + (1 - light_share) * np.nanmean(uptake[~lit]))


def pose(case: Case, level: int) -> str:
    problem = (
        f"canopy.h5 holds 24 h of records, one every 10 s, from a flow-through plant chamber with {case.area_m2} m² of "
        "canopy. The dataset `lamps_on` is 1 in the light and 0 in the dark. `co2_in` and `co2_out` are the CO₂ of "
        "the dry air entering and leaving, in µmol/mol, packed by the CF convention with the attributes "
        "`scale_factor`, `add_offset` and `_FillValue`. A record is valid if neither is missing. Dry air flows in and "
        f"out at {case.flow_mol_per_s} mol/s; neglect storage in the chamber. For the day's total, give each invalid "
        "record the mean uptake of the valid records with the same lamp state. Carbon is 12.011 g/mol."
    )
    if level == 1:
        return (
            f"{problem}\n\nA stored value equal to _FillValue is missing; any other means stored × scale_factor + "
            "add_offset. The net uptake is flow × (CO₂ in − CO₂ out)/area, and respiration is its negative in the "
            "dark."
        )
    return f"{problem} The tray holds {case.plants} lettuce plants."


FIELDS = {
    "valid_count": Integer("how many records are valid"),
    "light_uptake": Number("the mean net CO₂ uptake in the light, in µmol/(m²·s)"),
    "dark_respiration": Number("the mean CO₂ release in the dark, as a positive number, in µmol/(m²·s)"),
    "carbon_g_per_m2": Number("the net carbon gained in the 24 h, in g of carbon per m²"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="canopy.h5",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[drops_offset, weights_by_valid_records],
)
