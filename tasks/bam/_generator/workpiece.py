"""From a workpiece's key to its files, with the faults and the storage of a level."""

from dataclasses import dataclass, replace
from datetime import timedelta

from ...draws import Draws
from .._recording import Kind, Recording
from .faults import draw_faults, spoil
from .plan import Pass, plan_pass
from .process import process_recording, video_channels
from .robot import cell_channels, robot_recording
from .writer import USUAL_TICK_NS, Storage, draw_storage, write_recording


@dataclass(frozen=True)
class Draft:
    """A recording that is yet to be written. `faults` names what is in it, or in its storage, that bears on answers."""

    kind: Kind
    weld: Pass
    recording: Recording
    storage: Storage
    faults: frozenset[str]
    full: bool

    def written(self, without: tuple[str, ...] = ()) -> bytes:
        if self.kind == "process":
            span, unused = self.weld.process, video_channels(self.recording)
        else:
            span, unused = self.weld.robot, cell_channels(self.recording, self.weld)
        kept = {name: values for name, values in self.recording.channels.items() if name not in without}
        start = self.weld.ignition - timedelta(milliseconds=span.before_ms)
        return write_recording(replace(self.recording, channels=kept), unused, start, self.storage, compress=self.full)


def draft_recording(key: int, layer: int, kind: Kind, level: int, *, full: bool) -> Draft:
    weld = plan_pass(key, layer, full=full)
    storage = draw_storage(kind, Draws(key, "storage", layer, kind)) if level >= 3 else Storage(USUAL_TICK_NS[kind])
    generate = process_recording if kind == "process" else robot_recording
    recording = generate(weld, Draws(key, "signals", layer, kind), storage.tick_ns)
    faults: set[str] = set()
    if level >= 2:
        rng = Draws(key, "faults", layer, kind)
        faults = draw_faults(kind, rng)
        spoil(recording, kind, weld, faults, rng)
    if "no_arc" not in faults:  # without an arc, no value is used, however it is stored
        faults |= {"weld", storage.encoding}
        if storage.tick_ns != USUAL_TICK_NS[kind]:
            faults.add("other_time_unit")
        if storage.encoding == "packed":
            faults.discard("infinite")  # integers have no infinity
    return Draft(kind, weld, recording, storage, frozenset(faults), full)
