"""Lost telemetry frames, from a counter that wraps in a stream with repeats and late arrivals."""

import csv
import io
import itertools
from dataclasses import dataclass
from typing import BinaryIO

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import data_family


@dataclass(frozen=True)
class Case:
    frames: int
    outage_chance: float
    repeat_chance: float
    noise_seed: int
    frame_bytes: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        frames=rng.integer(900, 1500),
        outage_chance=rng.decimal(0.008, 0.02, digits=3),
        repeat_chance=rng.decimal(0.02, 0.09),
        noise_seed=rng.word(),
        frame_bytes=rng.choice((223, 892, 1115)),
    )


def write(case: Case) -> bytes:
    rng = Draws("frames", case.noise_seed)
    counts = {channel: rng.integer(0, 255) for channel in (0, 1, 5)}
    longest_outage = rng.integer(15, 80)
    arrivals = []
    for sent in range(case.frames):
        channel = rng.choice((0, 0, 1, 5))
        counts[channel] += 1 + (rng.integer(1, longest_outage) if rng.chance(case.outage_chance) else 0)
        for _ in range(1 + rng.chance(case.repeat_chance)):
            arrivals.append((10 * sent + (rng.integer(5, 90) if rng.chance(0.1) else 0), channel, counts[channel]))
    arrivals.sort()
    for channel in counts:
        received = [count for _, source, count in arrivals if source == channel]
        require(all(abs(new - old) < 128 for old, new in itertools.pairwise(received)), "a step is ambiguous")
    rows = [f"{time_ms},{channel},{count % 256}" for time_ms, channel, count in arrivals]
    return "\n".join(["received_ms,channel,counter", *rows, ""]).encode()


def step(previous: int, counter: int) -> int:
    return (counter - previous + 128) % 256 - 128


def distinct(numbers: list[int]) -> list[int]:
    return sorted(set(numbers))


def analyse(file: BinaryIO) -> Answer:
    channels: dict[str, list[int]] = {}
    for row in csv.DictReader(io.TextIOWrapper(file)):
        numbers, counter = channels.setdefault(row["channel"], []), int(row["counter"])
        numbers.append(numbers[-1] + step(numbers[-1], counter) if numbers else counter)
    frames = [distinct(numbers) for numbers in channels.values()]
    gaps = [new - old - 1 for numbers in frames for old, new in itertools.pairwise(numbers) if new > old]
    received = sum(map(len, frames))
    return {
        "repeat_count": sum(map(len, channels.values())) - received,
        "lost_count": sum(gaps),
        "longest_gap": max(gaps),
        "loss_percent": 100 * sum(gaps) / (sum(gaps) + received),
    }


@mistake("Takes every step as forward, so a late frame looks like a whole wrap of losses.", instead_of=step)
def steps_only_forward(previous: int, counter: int) -> int:
    return (counter - previous) % 256


@mistake("Removes a repeat only if it directly follows its original.", instead_of=distinct)
def removes_adjacent_repeats(numbers: list[int]) -> list[int]:
    return sorted(number for number, _ in itertools.groupby(numbers))


def pose(case: Case, level: int) -> str:
    problem = (
        "frames.csv lists the telemetry frames of one pass in order of arrival. Each channel numbers its own frames "
        "consecutively, and sends the number modulo 256 as the counter. Frames may be lost, repeated or late, but the "
        "true numbers of a channel's successive arrivals always differ by less than 128. A frame is lost if it never "
        "arrives and its number lies between the lowest and the highest received on its channel. Report on all "
        "channels together."
    )
    if level == 1:
        return (
            f"{problem}\n\nWithin a channel, the true number changes from one arrival to the next by ((new − old + "
            "128) mod 256) − 128. Find the gaps among the sorted, distinct true numbers."
        )
    return f"{problem} A frame is {case.frame_bytes} bytes long."


FIELDS = {
    "repeat_count": Integer("how many rows repeat a frame that had already arrived"),
    "lost_count": Integer("how many frames are lost"),
    "longest_gap": Integer("the most consecutive frames lost on one channel"),
    "loss_percent": Number("the lost frames as a percentage of the lost and the distinct received ones together"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="frames.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[steps_only_forward, removes_adjacent_repeats],
)
