import hashlib
import io

import h5py
import numpy as np
import pytest
import xarray as xr

from assaygym.tasks.bam._generator.plan import plan_pass
from assaygym.tasks.bam._generator.workpiece import draft_recording
from assaygym.tasks.bam._reader import read_recording
from assaygym.tasks.bam._recording import VARIABLES

MIXED = next(key for key in range(99) if plan_pass(key, 2, full=False).modes == ("pulsed", "short-circuit"))


def middle(kind, layer, key=MIXED):
    channels = draft_recording(key, layer, kind, 1, full=False).recording.channels
    return {name: values[len(values) // 4 : -len(values) // 4] for name, values in channels.items()}


def ratio(current, voltage):
    return (current * voltage).mean() / (current.mean() * voltage.mean())


def test_a_pulsed_arc_has_the_published_levels():
    signals = middle("process", 2)
    current, voltage = signals["current_leading"], signals["voltage_leading"]
    assert (current.mean(), voltage.mean()) == pytest.approx((390, 34), rel=0.06)
    assert 520 < current.max() < 620
    assert ratio(current, voltage) == pytest.approx(1.08, abs=0.025)


def test_a_short_circuiting_arc_has_the_published_statistics():
    signals = middle("process", 2)
    current, voltage = signals["current_trailing"], signals["voltage_trailing"]
    shorted = voltage < 15
    assert (current.mean(), voltage.mean()) == pytest.approx((350, 34), rel=0.06)
    assert (np.diff(shorted.astype(int)) == 1).sum() / (len(voltage) / 10_000) == pytest.approx(137, rel=0.08)
    assert shorted.mean() == pytest.approx(0.18, abs=0.02)
    assert ratio(current, voltage) == pytest.approx(0.976, abs=0.01)


def test_the_first_layer_has_one_wire_and_gas_on_both_sides():
    signals = middle("process", 1)
    assert np.abs(signals["current_trailing"]).max() < 3
    assert np.cov(signals["current_trailing"], signals["voltage_trailing"])[0, 1] > 2e-3  # far above the tolerance
    assert middle("robot", 1)["gas_flow_trailing"].min() > 18


def test_gas_flows_before_the_arc_and_the_torch_weaves_along_the_seam():
    robot = draft_recording(MIXED, 6, "robot", 1, full=True).recording.channels
    burning = np.flatnonzero(robot["arc_on"])
    assert robot["gas_flow_leading"][burning[0] - 150] == pytest.approx(36, rel=0.15)
    x, y, _ = robot["tcp_coords"][burning][np.isfinite(robot["tcp_coords"][burning, 0])].T
    seconds = len(burning) / 1000
    assert (x[-1] - x[0]) / seconds == pytest.approx(7, rel=0.1)
    assert 4.5 < np.ptp(y) / 2 < 5.55
    assert np.abs(np.fft.rfft(y - y.mean())).argmax() / seconds == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(("kind", "shortest_s", "longest_s"), [("process", 29, 41), ("robot", 134, 147)])
def test_full_size_is_as_long_as_a_real_pass(kind, shortest_s, longest_s):
    draft = draft_recording(7, 3, kind, 1, full=True)
    assert shortest_s <= draft.recording.ticks[-1] * draft.recording.tick_ns / 1e9 <= longest_s
    assert len(draft.written()) < 6e6


def test_level_one_has_the_real_layout():
    with h5py.File(io.BytesIO(draft_recording(1, 2, "process", 1, full=False).written())) as file:
        assert set(file) == {"time", "video_frame", "video_recording", *VARIABLES["process"]}
        assert file["time"].attrs["units"] == b"nanoseconds since " + file.attrs["start_time"]
        ticks, current = file["time"][()], file["current_leading"][()]
    assert (ticks[:-1] == (np.arange(len(ticks) - 1) / 10 * 1e6).astype(np.int64)).all()
    assert ticks[-1] - ticks[-2] in (10**6, 4 * 10**6)
    assert np.flatnonzero(np.isnan(current)).tolist() == [len(ticks) - 1]
    assert not (current[:-1] % (1000 / 32768)).any()


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
@pytest.mark.parametrize("kind", ["process", "robot"])
def test_xarray_and_our_reader_decode_every_encoding_to_the_generated_values(kind, engine, tmp_path):
    drafts = {each.storage.encoding: each for each in (draft_recording(k, 2, kind, 3, full=False) for k in range(16))}
    assert set(drafts) == {"plain", "packed", "fill_value", "missing_value", "default_fill"}
    for encoding, draft in drafts.items():
        path = tmp_path / f"{encoding}.nc"
        path.write_bytes(draft.written())
        ours = read_recording(path, VARIABLES[kind])
        with xr.open_dataset(path, engine=engine) as theirs:
            assert (np.diff(theirs.time.values).astype(np.int64) == np.diff(ours.ticks) * ours.tick_ns).all()
            for name, generated in draft.recording.channels.items():
                assert theirs[name].dims[0] == "time"
                for decoded in (ours.channels[name], theirs[name].where(theirs[name] < 1e36).values):
                    present = np.isfinite(generated)
                    assert (np.isfinite(decoded) == present).all()
                    np.testing.assert_allclose(decoded[present], generated[present], rtol=1e-6, atol=1e-9)


def test_recordings_are_the_same_on_every_machine():
    digest = hashlib.sha256()
    for key in range(6):
        for kind, variables in VARIABLES.items():
            recording = read_recording(
                draft_recording(key, key + 1, kind, key % 3 + 1, full=False).written(), variables
            )
            digest.update(recording.ticks.astype("<i8").tobytes())
            for values in recording.channels.values():
                digest.update(np.nan_to_num(values, nan=-1).astype("<f8").tobytes())
    assert digest.hexdigest()[:16] == "9e4bbe578f5a5215"
