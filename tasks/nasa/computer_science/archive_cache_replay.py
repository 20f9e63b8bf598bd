"""What a disk cache in front of a tape archive would save, from a request log with reprocessed granules."""

import csv
import io
from dataclasses import dataclass
from typing import BinaryIO

from ....graders import Boolean, Integer, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import data_family

Request = dict[str, int]
#: The cached request of each granule, the least recently used first.
Cache = dict[int, Request]


@dataclass(frozen=True)
class Case:
    requests: int
    granules: int
    capacity_mb: int
    target_percent: float
    noise_seed: int
    tape_drives: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        requests=rng.integer(1200, 2000),
        granules=rng.integer(120, 200),
        capacity_mb=rng.integer(9000, 24000, step=100),
        target_percent=rng.decimal(27, 46, digits=1),
        noise_seed=rng.word(),
        tape_drives=rng.integer(4, 12),
    )


def write(case: Case) -> bytes:
    rng = Draws("archive", case.noise_seed)
    sizes_mb = [rng.integer(40, 900) for _ in range(case.granules)]
    versions = [1] * case.granules
    rows = []
    for _ in range(case.requests):
        granule = rng.integer(0, rng.integer(0, case.granules - 1))  # low numbers are the popular ones
        if rng.chance(0.06):
            versions[granule] += 1
            sizes_mb[granule] += rng.integer(0, 30)
        rows.append(f"{1000 + granule},{versions[granule]},{sizes_mb[granule]}")
    data = "\n".join(["granule,version,size_mb", *rows, ""]).encode()
    require_margin(
        analyse(io.BytesIO(data), case.capacity_mb, case.target_percent)["saved_percent"], case.target_percent
    )
    return data


def is_hit(cache: Cache, request: Request) -> bool:
    return cache.get(request["granule"], {}).get("version") == request["version"]


def store(cache: Cache, request: Request) -> None:
    cache.pop(request["granule"], None)
    cache[request["granule"]] = request


def analyse(file: BinaryIO, capacity_mb: int, target_percent: float) -> Answer:
    """Replay the requests in order against a cache kept as an ordered dictionary, evicting whenever it is over
    capacity. Tally the hits and the megabytes.
    """
    cache: Cache = {}
    hits = saved_mb = recalled_mb = 0
    for row in csv.DictReader(io.TextIOWrapper(file)):
        request = {name: int(value) for name, value in row.items()}
        if is_hit(cache, request):
            hits, saved_mb = hits + 1, saved_mb + request["size_mb"]
        else:
            recalled_mb += request["size_mb"]
        store(cache, request)
        excess_mb = sum(held["size_mb"] for held in cache.values()) - capacity_mb
        while excess_mb > 0:
            excess_mb -= cache.pop(next(iter(cache)))["size_mb"]
    saved_percent = 100 * saved_mb / (saved_mb + recalled_mb)
    return {
        "hit_count": hits,
        "recalled_mb": recalled_mb,
        "saved_percent": saved_percent,
        "meets_target": saved_percent >= target_percent,
    }


@mistake("Counts a cached copy as a hit although the granule has been reprocessed since.", instead_of=is_hit)
def serves_stale_versions(cache: Cache, request: Request) -> bool:
    return request["granule"] in cache


@mistake("Evicts in order of arrival, because a hit does not renew its granule.", instead_of=store)
def first_in_first_out(cache: Cache, request: Request) -> None:
    if cache.get(request["granule"]) != request:
        cache.pop(request["granule"], None)
        cache[request["granule"]] = request


def pose(case: Case, level: int) -> str:
    problem = (
        "requests.csv lists, in order, the requests that a tape archive served. Replay them through a disk cache of "
        f"{case.capacity_mb} MB that starts empty, may be exactly full, and evicts whole granules, least recently used "
        "first. A cached copy serves a request only if it is of the version asked for; otherwise it is deleted first. "
        "Every miss is recalled from tape and cached. The cache is worth buying if it serves at least "
        f"{case.target_percent}% of the volume requested."
    )
    if level == 1:
        return (
            f"{problem}\n\nAfter each request, hit or miss, its granule is the most recently used. Then evict from the "
            "other end until the sizes sum to at most the capacity. The share served is Σ size of hits/Σ size of all."
        )
    return f"{problem} The archive has {case.tape_drives} tape drives."


FIELDS = {
    "hit_count": Integer("how many requests the cache serves"),
    "recalled_mb": Integer("the volume recalled from tape, in MB"),
    "saved_percent": Number("the share of the requested volume that the cache serves, in percent"),
    "meets_target": Boolean("whether the cache is worth buying"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="requests.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[serves_stale_versions, first_in_first_out],
)
