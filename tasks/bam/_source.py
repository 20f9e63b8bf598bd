"""Tasks from a folder of real recordings."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ..family import Entry, Options, Split
from ..hashing import digest_of, split_of
from ..task import Task
from ._question import Evidence, Question, pose
from ._reader import read_recording
from ._recording import KINDS, LAYERS, VARIABLES, Kind, file_name

SOURCE_HELP = (
    "a folder that holds, at any depth, recordings named like WID631_L2_T1_process.nc and WID631_L2_T1_robot.nc, "
    "such as those of doi:10.5281/zenodo.21824586"
)

#: As in BAM Scientific Tool Use.
_PUBLISHED_SPLITS: dict[str, Split] = {
    "WID615": "train",
    "WID617": "train",
    "WID630": "train",
    "WID631": "validation",
    "WID632": "test",
}
_NAME = re.compile(r"([a-z0-9][a-z0-9_-]*)_L([0-9]{1,3})_T[0-9]+_(?:process|robot)\.nc", re.IGNORECASE | re.ASCII)

#: One workpiece's files, by layer and kind.
Passes = dict[int, dict[Kind, Path]]


def _find_workpieces(source: Path) -> dict[str, Passes]:
    workpieces: dict[str, Passes] = {}
    for path in _files_in(source, set()):
        kind = next((kind for kind in KINDS if path.name.lower().endswith(f"_{kind}.nc")), None)
        if kind is None:
            continue
        parts = _NAME.fullmatch(path.name)
        if not parts:
            raise ValueError(f"{path} does not name its workpiece and layer; call it like WID631_L2_T1_{kind}.nc")
        files = workpieces.setdefault(parts[1].upper(), {}).setdefault(int(parts[2]), {})
        if kind in files:
            raise ValueError(f"{files[kind]} and {path} are both the {kind} file of one layer; keep one of them")
        files[kind] = path
    if not workpieces:
        raise ValueError(f"{source} holds no recordings; the source must be {SOURCE_HELP}")
    return {name: dict(sorted(passes.items())) for name, passes in sorted(workpieces.items())}


def load_entries(question: Question, source: Path) -> dict[str, Entry]:
    """Every task that the files allow. Each file is read through now, so that no damage surfaces in training."""
    entries = {}
    for workpiece, passes in _find_workpieces(source).items():
        split = _PUBLISHED_SPLITS.get(workpiece) or split_of(workpiece)
        hashes = {path: _fingerprint_now(path, kind) for files in passes.values() for kind, path in files.items()}
        for name, layers, offered in _tasks_of(question, passes):
            paths = {file_name(workpiece, layer, kind): passes[layer][kind].resolve() for layer, kind in offered}
            contents = [hashes[passes[layer][kind]] for layer, kind in offered]
            build = partial(_build, question, Evidence(workpiece, layers, paths))
            entries[f"{workpiece}_{name}"] = Entry(split, digest_of([*paths], contents), build)
    return entries


def _fingerprint_now(path: Path, kind: Kind) -> str:
    """A hash of the recording, however it is compressed. A ValueError says why the file cannot serve."""
    status = path.stat()
    return _fingerprint(path.absolute(), kind, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=4096)  # a path and a hash each: about 2 MB in all
def _fingerprint(path: Path, kind: Kind, version: tuple[int, ...]) -> str:
    recording = read_recording(path, VARIABLES[kind])
    if absent := [name for name in VARIABLES[kind] if name not in recording.channels]:
        raise ValueError(f"{path} lacks {', '.join(absent)}; a {kind} file must hold {', '.join(VARIABLES[kind])}")
    digest = hashlib.sha256(str(recording.tick_ns).encode() + recording.ticks.tobytes())
    for values in recording.channels.values():
        digest.update(np.where(np.isfinite(values), values, np.nan).tobytes())
    return digest.hexdigest()


def _files_in(path: Path, entered: set[Path]) -> Iterator[Path]:
    """Follows links, each folder once. Hidden names are macOS's `._` companions and download caches, and are left."""
    if not path.is_dir():
        yield path
    elif path.resolve() not in entered:
        entered.add(path.resolve())
        for child in sorted(path.iterdir()):
            if not child.name.startswith("."):
                yield from _files_in(child, entered)


def _tasks_of(question: Question, passes: Passes) -> Iterator[tuple[str, tuple[int, ...], list[tuple[int, Kind]]]]:
    """The name, the layers and the offered files of each task."""
    recorded = [layer for layer, files in passes.items() if question.kind in files]
    if question.ledger:
        if set(LAYERS) <= set(recorded):
            yield question.name, LAYERS, [(layer, question.kind) for layer in LAYERS]
        return
    for layer in recorded:
        yield f"L{layer}_{question.name}", (layer,), [(layer, kind) for kind in KINDS if kind in passes[layer]]
        if question.has_twins and "robot" in passes[layer]:
            yield f"L{layer}_{question.name}-withheld", (layer,), [(layer, "robot")]


def _build(question: Question, evidence: Evidence, options: Options) -> Task:
    return pose(question, evidence)
