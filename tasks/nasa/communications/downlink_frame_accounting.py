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


@dataclass(frozen=True)
class Case:
    frames: int
    fade_chance: float
    allowed_percent: float
    noise_seed: int
    idle_channel: int
    data_bytes: int
    pass_min: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        frames=rng.integer(1200, 1800),
        fade_chance=rng.decimal(0.006, 0.02, digits=3),
        allowed_percent=rng.decimal(12, 22, digits=1),
        noise_seed=rng.word(),
        idle_channel=rng.integer(8, 63),
        data_bytes=rng.integer(400, 2040),
        pass_min=rng.integer(6, 12),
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
            rows.append(f"{case.idle_channel},0,1")
    data = "\n".join(["channel,counter,crc_ok", *rows, ""]).encode()
    answer = analyse(io.BytesIO(data), case.idle_channel, case.data_bytes, case.allowed_percent)
    require_margin(answer["loss_percent"], case.allowed_percent)
    return data


def is_usable(frame: Frame, idle_channel: int) -> bool:
    return frame["crc_ok"] == "1" and int(frame["channel"]) != idle_channel


def advance(previous: int, counter: int) -> int:
    return (counter - previous) % 256


def analyse(file: BinaryIO, idle_channel: int, data_bytes: int, allowed_percent: float) -> Answer:
    """Follow each virtual channel's frame counter through the log. A step of 0 is a duplicate, and a step of more than
    1 counts the missing frames.
    """
    latest: dict[str, int] = {}
    steps = []
    for frame in csv.DictReader(io.TextIOWrapper(file)):
        if not is_usable(frame, idle_channel):
            continue
        channel, counter = frame["channel"], int(frame["counter"])
        steps.append(advance(latest[channel], counter) if channel in latest else 1)
        latest[channel] = counter
    received = len(steps) - steps.count(0)
    missing = sum(steps) - received
    loss_percent = 100 * missing / (received + missing)
    return {
        "received_bytes": received * data_bytes,
        "missing_count": missing,
        "loss_percent": loss_percent,
        "pass_is_accepted": loss_percent <= allowed_percent,
    }


@mistake("Trusts the counters of frames that failed their checksum.", instead_of=is_usable)
def trusts_bad_frames(frame: Frame, idle_channel: int) -> bool:
    return int(frame["channel"]) != idle_channel


@mistake("Takes each backward step for a clean wrap, and so misses gaps that straddle one.", instead_of=advance)
def wrap_hides_gaps(previous: int, counter: int) -> int:
    return counter - previous if counter >= previous else 1


def pose(case: Case, level: int) -> str:
    problem = (
        "frames.csv lists a pass's telemetry frames in the order received. Each virtual channel has its own 8-bit "
        f"counter, which rises by one per frame sent and wraps from 255 to 0. Channel {case.idle_channel} is idle "
        f"fill and is ignored; every other frame carries {case.data_bytes} bytes of data. A frame with crc_ok = 0 "
        "counts as never received, and its header means nothing. Frames are never reordered and no gap reaches 255 "
        "frames, so a good frame that repeats its channel's last good counter is a duplicate. Account for each "
        f"channel from its first good frame to its last. The pass is accepted if at most {case.allowed_percent}% of "
        "the frames sent in those spans are missing."
    )
    if level == 1:
        return (
            f"{problem}\n\nBetween a channel's successive good frames, d = (counter − previous) mod 256. If d = 0 the "
            "frame is a duplicate; otherwise d − 1 frames are missing. The loss is missing/(received + missing)."
        )
    return f"{problem}\n\nThe pass lasted {case.pass_min} min."


FIELDS = {
    "received_bytes": Integer("the bytes of data in the distinct good frames, over all channels but the idle one"),
    "missing_count": Integer("how many frames are missing"),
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
