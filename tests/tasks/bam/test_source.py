"""Users' recordings, as xarray writes them."""

import json
import shutil
from collections import Counter

import gymnasium as gym
import h5py
import numpy as np
import pytest
from pytest import approx

import assaygym
from assaygym.tasks.bam import _reader


def names(source, env="bam/all-v0", **options):
    return [task_id.partition("@")[2] for task_id in assaygym.task_ids(env, source=source, **options)]


def task_of(source, name):
    env = gym.make("bam/all-v0", source=source)
    env.reset(options={"task": name})
    return env.unwrapped.task


def answer_of(source, name):
    return task_of(source, name).private.reference["answer"]


def test_a_full_workpiece_gives_32_tasks(recordings):
    kinds = Counter(name.rpartition("_")[2] for name in names(recordings, split="test"))
    single = ["joint-statistics", "joint-statistics-withheld", "gas-volume", "path-geometry", "cadence-audit"]
    assert kinds == dict.fromkeys(single, 6) | {"electrical-ledger": 1, "gas-ledger": 1}
    assert len(names(recordings)) == 64


def test_the_five_published_workpieces_keep_their_split(tmp_path, write_workpiece):
    published = {"train": ["WID615", "WID617", "WID630"], "validation": ["WID631"], "test": ["WID632"]}
    for workpieces in published.values():
        for workpiece in workpieces:
            write_workpiece(tmp_path, workpiece, layers=[2])
    for split, workpieces in published.items():
        assert sorted({name[:6] for name in names(tmp_path, split=split)}) == workpieces


@pytest.mark.parametrize("workpiece", ["WID615", "WID632"])
def test_files_of_both_engines_give_the_results_worked_by_hand(recordings, workpiece):
    # 204 rows lie between 10.225 and 30.675 ms, in which current and voltage swing together by 10 A and 2 V.
    leading = answer_of(recordings, f"{workpiece}_L2_joint-statistics")["leading"]
    assert list(leading.values()) == approx([204, 200, 30, 6020, 6000, 20])
    # The arc burns for 0.6 s, a hundredth of a minute, over 75 positions that are 0.05 mm apart.
    gas = answer_of(recordings, f"{workpiece}_gas-ledger")
    assert [row["total_volume_l"] for row in gas["rows"]] == approx([0.3, 0.4, 0.5, 0.6, 0.7, 0.8])
    assert (gas["workpiece_volume_l"], gas["ranking"]) == (approx(3.3), [6, 5, 4, 3, 2, 1])
    assert list(answer_of(recordings, f"{workpiece}_L1_path-geometry").values()) == approx([75, 74, 0, 3.7, 3.7])
    assert answer_of(recordings, f"{workpiece}_L1_cadence-audit")["largest_interval_ns"] == 1_000_000
    rows = answer_of(recordings, f"{workpiece}_electrical-ledger")["rows"]
    assert [row["leading_minus_trailing_av"] for row in rows] == approx([2020, 5020, 8020, 11020, 14020, 17020])


def test_solutions_pass_and_listed_mistakes_fail_on_a_users_files(recordings, verdict_of):
    for name in names(recordings, split="train"):
        if "_L" not in name or "_L2" in name:
            task = task_of(recordings, name)
            assert verdict_of(task, task.private.solution().program).success, name
            for label, mistake in task.private.mistakes().items():
                assert not verdict_of(task, mistake.program).success, (name, label)


def test_the_sandbox_reads_a_users_files_under_their_plain_names(recordings):
    env = gym.make("bam/gas-ledger-v0", source=recordings, max_turns=1)
    assert env.reset(seed=0)[1]["files"] == [f"WID615_L{layer}_T1_robot.nc" for layer in range(1, 7)]
    assert env.step(env.unwrapped.solution()[0])[1] == 1.0


def test_a_partial_workpiece_gives_the_tasks_that_it_can(tmp_path, recordings):
    shutil.copytree(recordings / "second", tmp_path / "part")
    next(tmp_path.rglob("*_L3_T1_robot.nc")).unlink()
    lost = {"gas-ledger", "L3_gas-volume", "L3_path-geometry", "L3_joint-statistics-withheld"}
    assert set(names(recordings, split="test")) - set(names(tmp_path)) == {f"WID632_{name}" for name in lost}


def test_linked_folders_are_followed_once(tmp_path, recordings):
    (tmp_path / "weld").symlink_to(recordings / "second")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert len(names(tmp_path)) == 32


def test_letter_case_hidden_files_and_recompression_change_nothing(tmp_path, dataset):
    for folder, name, zlib in (("a", "WID7_L1_T1_robot.nc", True), ("b", "wid7_l1_t1_ROBOT.NC", False)):
        (tmp_path / folder).mkdir()
        dataset("robot").to_netcdf(tmp_path / folder / name, encoding={"arc_on": {"zlib": zlib}})
    (tmp_path / "b" / "._WID7_L1_T1_robot.nc").write_bytes(b"resource fork")
    first, second = (gym.make("bam/gas-volume-v0", source=tmp_path / folder) for folder in "ab")
    assert first.reset(seed=0) == second.reset(seed=0)
    assert first.unwrapped.supply.source_fingerprint == second.unwrapped.supply.source_fingerprint


@pytest.mark.parametrize(
    "encoding",
    [
        {"dtype": "int16", "scale_factor": 0.5, "add_offset": 3.0, "_FillValue": -32768},
        {"dtype": "float32", "_FillValue": -999.9},
        {"_FillValue": None, "missing_value": -1.0},
    ],
)
def test_packed_and_filled_values_give_the_plain_files_answer(tmp_path, dataset, encoding, verdict_of):
    data = dataset("robot")
    data["gas_flow_leading"][300:400] = np.nan
    data["arc_on"] = data["arc_on"].astype(bool)
    data["time"] = np.datetime64("2025-08-20T08:39:41.297", "ns") + data.time.values * 10**6
    clock = {"units": "microseconds since 1970-01-01", "dtype": "uint64"}
    data.to_netcdf(tmp_path / "WID7_L1_T1_robot.nc", encoding={"gas_flow_leading": encoding, "time": clock})
    task = task_of(tmp_path, "WID7_L1_gas-volume")
    assert list(task.private.reference["answer"]["leading"].values()) == approx([5 / 60, 0.5, 5 / 6])
    assert verdict_of(task, task.private.solution().program).success


@pytest.mark.parametrize("honest", [0.0, 4.5e-13, -9e-13])
def test_a_difference_that_is_pure_rounding_fails_no_honest_answer(tmp_path, dataset, honest):
    data = dataset("process")
    data["current_trailing"][:], data["voltage_trailing"][:] = 350.1, 33.3
    data.to_netcdf(tmp_path / "WID7_L1_T1_process.nc")
    task = task_of(tmp_path, "WID7_L1_joint-statistics")
    reply = json.loads(json.dumps(task.private.reference))
    reply["answer"]["trailing"]["difference_av"] = honest
    assert task.private.grade(json.dumps(reply), None).success


def with_ticks(data, ticks, **attributes):
    return data.assign_coords(time=("time", ticks, data.time.attrs | attributes))


def truncated(data, path):
    data.to_netcdf(path)
    path.write_bytes(path.read_bytes()[:9000])


def with_a_bad_chunk(data, path):
    data.to_netcdf(path, encoding={"tcp_coords": {"zlib": True}})
    with h5py.File(path) as file:
        offset = file["tcp_coords"].id.get_chunk_info(0).byte_offset
    with path.open("r+b") as file:
        file.seek(offset + 20)
        file.write(b"\xff" * 40)


def linked(data, path):
    data.to_netcdf(path.with_name("other.nc"))
    data.drop_vars("arc_on").to_netcdf(path)
    with h5py.File(path, "a") as file:
        file["arc_on"] = h5py.ExternalLink("other.nc", "arc_on")


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (truncated, "damaged"),
        (with_a_bad_chunk, "damaged"),
        (linked, "`arc_on` must be a variable stored in the file itself"),
        (lambda data, path: path.write_bytes(b""), "not netCDF4"),
        (lambda data, path: path.write_text("version https://git-lfs.github.com/spec/v1"), "not netCDF4"),
        (lambda data, path: data.to_netcdf(path, format="NETCDF3_64BIT"), "netCDF-3"),
        (lambda data, path: data.to_netcdf(path, group="robot"), "no variable `time` at the root"),
        (lambda data, path: data.drop_vars("arc_on").to_netcdf(path), "lacks arc_on"),
        (lambda data, path: data.drop_vars("time").to_netcdf(path), "dimension without timestamps"),
        (lambda data, path: data.transpose().to_netcdf(path), r"`tcp_coords` has the shape \(3, 1000\)"),
        (lambda data, path: data.isel(time=slice(0)).to_netcdf(path), "list of 1 to"),
        (lambda data, path: data.assign(arc_on=data.arc_on.astype(str)).to_netcdf(path), "must hold numbers"),
        (lambda data, path: with_ticks(data, np.arange(1000) / 1000).to_netcdf(path), "integer ticks"),
        (lambda data, path: with_ticks(data, np.arange(1000), units="days since 2025").to_netcdf(path), "'days"),
        (lambda data, path: with_ticks(data, np.arange(1000), missing_value=7).to_netcdf(path), "timestamp in row 7"),
    ],
)
def test_a_file_that_cannot_serve_is_named_with_the_cause(tmp_path, dataset, write, cause):
    write(dataset("robot"), tmp_path / "WID7_L1_T1_robot.nc")
    with pytest.raises(ValueError, match=f"WID7_L1_T1_robot.nc.*{cause}"):
        gym.make("bam/gas-volume-v0", source=tmp_path)


def test_a_glob_does_not_hide_a_damaged_file_by_leaving_its_families_out(tmp_path, write_workpiece):
    write_workpiece(tmp_path, "WID7")
    next(tmp_path.rglob("*_L2_T1_process.nc")).write_bytes(b"")
    with pytest.raises(ValueError, match=r"WID7_L2_T1_process\.nc"):
        names(tmp_path, "bam/*")


def test_a_recording_past_the_row_limit_is_refused_unread(tmp_path):
    with h5py.File(tmp_path / "WID7_L1_T1_robot.nc", "w") as file:
        file.create_dataset("time", (10**4 * _reader.MAX_ROWS,), "i8", chunks=True)
    with pytest.raises(ValueError, match="1 to 5,000,000 ticks"):
        names(tmp_path)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["notes.txt"], "holds no recordings"),
        (["weld_robot.nc"], "weld_robot.nc does not name its workpiece and layer"),
        (["WID7_L1_T1_robot.nc", "WID7_L1_T2_robot.nc"], "both the robot file of one layer"),
    ],
)
def test_a_folder_that_cannot_serve_says_why(tmp_path, files, message):
    for name in files:
        (tmp_path / name).touch()
    with pytest.raises(ValueError, match=message):
        names(tmp_path)
