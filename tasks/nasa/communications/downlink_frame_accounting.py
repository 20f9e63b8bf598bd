"""Lost telemetry frames from wrapping counters, among duplicates, idle frames and bad checksums."""

import csv
import io
from dataclasses import dataclass
from typing import BinaryIO

from ....graders import Boolean, Integer, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import data_family

Frame = dict[str, str]
IDLE_CHANNEL = "63"


@dataclass(frozen=True)
class Case:
    frames: int
    fade_chance: float
    allowed_percent: float
    noise_seed: int
    frame_bytes: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        frames=rng.integer(1400, 2200),
        fade_chance=rng.decimal(0.006, 0.02, digits=3),
        allowed_percent=rng.decimal(12, 22, digits=1),
        noise_seed=rng.word(),
        frame_bytes=rng.choice([892, 1115, 1784]),
    )


def write(case: Case) -> bytes:
    rng = Draws("downlink", case.noise_seed)
    counters = {channel: rng.integer(0, 255) for channel in (0, 1, 5)}
    rows = []
    for _ in range(case.frames):
        channel = rng.choice([0, 1, 1, 5, 5, 5])
        counters[channel] += rng.integer(2, 28) if rng.chance(case.fade_chance) else 1
        if rng.chance(0.03):
            rows.append(f"{channel},{rng.integer(0, 255)},0")
        else:
            rows += [f"{channel},{counters[channel] % 256},1"] * (2 if rng.chance(0.04) else 1)
        if rng.chance(0.1):
            rows.append(f"{IDLE_CHANNEL},0,1")
    data = "\n".join(["channel,counter,crc_ok", *rows, ""]).encode()
    require_margin(analyse(io.BytesIO(data), case.allowed_percent)["loss_percent"], case.allowed_percent)
    return data


def is_usable(frame: Frame) -> bool:
    return frame["crc_ok"] == "1" and frame["channel"] != IDLE_CHANNEL


def advance(previous: int, counter: int) -> int:
    return (counter - previous) % 256


def analyse(file: BinaryIO, allowed_percent: float) -> Answer:
    latest: dict[str, int] = {}
    steps = []
    for frame in filter(is_usable, csv.DictReader(io.TextIOWrapper(file))):
        channel, counter = frame["channel"], int(frame["counter"])
        steps.append(advance(latest[channel], counter) if channel in latest else 1)
        latest[channel] = counter
    received = len(steps) - steps.count(0)
    missing = sum(steps) - received
    loss_percent = 100 * missing / (received + missing)
    return {
        "received_count": received,
        "missing_count": missing,
        "loss_percent": loss_percent,
        "pass_is_accepted": loss_percent <= allowed_percent,
    }


@mistake("Trusts the counters of frames that failed their checksum.", instead_of=is_usable)
def trusts_bad_frames(frame: Frame) -> bool:
    return frame["channel"] != IDLE_CHANNEL


@mistake("Takes each backward step for a clean wrap, and so misses gaps that straddle one.", instead_of=advance)
def wrap_hides_gaps(previous: int, counter: int) -> int:
    return counter - previous if counter >= previous else 1


def pose(case: Case, level: int) -> str:
    problem = (
        "frames.csv lists a pass's telemetry frames in the order received. Each virtual channel has its own 8-bit "
        f"counter, which rises by one per frame sent and wraps from 255 to 0. Channel {IDLE_CHANNEL} is idle fill and "
        "is ignored. A frame with crc_ok = 0 counts as never received, and its header means nothing. Frames are "
        "never reordered and no gap reaches 255 frames, so a good frame that repeats its channel's last good counter "
        "is a duplicate. Account for each channel from its first good frame to its last. The pass is accepted if at "
        f"most {case.allowed_percent}% of the frames sent in those spans are missing."
    )
    if level == 1:
        return (
            f"{problem}\n\nBetween a channel's successive good frames, d = (counter − previous) mod 256. If d = 0 the "
            "frame is a duplicate; otherwise d − 1 frames are missing. The loss is missing/(received + missing)."
        )
    return f"{problem}\n\nA frame is {case.frame_bytes} bytes long."


FIELDS = {
    "received_count": Integer("how many distinct good frames arrived, over all channels but the idle one"),
    "missing_count": Integer("how many are missing"),
    "loss_percent": Number("the share of the frames sent that is missing, in percent"),
    "pass_is_accepted": Boolean("whether the pass is accepted"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="frames.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[trusts_bad_frames, wrap_hides_gaps],
)
