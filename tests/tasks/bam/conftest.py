import contextlib
import io

import numpy as np
import pytest
import xarray as xr

from assaygym.tasks.bam._recording import Recording

ELECTRICAL = ("current_leading", "current_trailing", "voltage_leading", "voltage_trailing")


@pytest.fixture(scope="session")
def recording():
    """Builds a recording from lists."""

    def build(ticks, tick_ns=10**6, **channels):
        arrays = {name: np.array(values, dtype=float) for name, values in channels.items()}
        return Recording(np.array(ticks, dtype=np.int64), tick_ns, arrays)

    return build


@pytest.fixture(scope="session")
def dataset():
    """A pass whose results follow by hand: see `test_source.py`."""

    def build(kind, layer=1):
        if kind == "process":
            ticks = np.append(np.arange(400) * 100_000, 40_900_000)
            swing = np.resize([1.0, -1.0], 400)
            levels = (100 * layer + 10 * swing, 50 + 0 * swing, 30 + 2 * swing, 20 + 0 * swing)
            data = {name: ("time", np.append(level, np.nan)) for name, level in zip(ELECTRICAL, levels, strict=True)}
            return xr.Dataset(data, {"time": ("time", ticks, {"units": "nanoseconds since 2025-08-20T08:40:33.98"})})
        ticks = np.arange(1000)
        coords = np.full((1000, 3), np.nan)
        coords[::8] = np.outer(np.arange(125), [0.03, 0.04, 0]) + 5
        data = {
            "arc_on": ("time", ((ticks >= 200) & (ticks < 800)).astype(float)),
            "gas_flow_leading": ("time", np.full(1000, 10.0 * layer)),
            "gas_flow_trailing": ("time", np.full(1000, 20.0)),
            "tcp_coords": (("time", "c"), coords),
        }
        clock = ("time", ticks, {"units": "milliseconds since 2025-08-20 08:39:41.297000"})
        return xr.Dataset(data, {"time": clock, "c": ["x", "y", "z"]})

    return build


@pytest.fixture(scope="session")
def write_workpiece(dataset):
    def write(folder, name, engine="h5netcdf", layers=range(1, 7)):
        for layer in layers:
            (folder / f"layer {layer}").mkdir(parents=True, exist_ok=True)
            for kind in ("process", "robot"):
                data = dataset(kind, layer)
                encoding = {variable: {"zlib": True, "complevel": 4} for variable in data.data_vars}
                path = folder / f"layer {layer}" / f"{name}_L{layer}_T1_{kind}.nc"
                data.to_netcdf(path, engine=engine, encoding=encoding)
        return folder

    return write


@pytest.fixture(scope="session")
def recordings(tmp_path_factory, write_workpiece):
    """A train workpiece written by one of xarray's engines, and the test workpiece by the other."""
    root = tmp_path_factory.mktemp("recordings")
    write_workpiece(root / "raw" / "first", "WID615", "netcdf4")
    write_workpiece(root / "second", "WID632", "h5netcdf")
    return root


@pytest.fixture
def verdict_of(tmp_path_factory, monkeypatch):
    """Runs one of our own programs beside a task's files, without the sandbox's cost, and grades what it prints."""
    staged = {}

    def run(task, program):
        if task.public.files not in staged:
            staged.clear()
            staged[task.public.files] = folder = tmp_path_factory.mktemp("task")
            for name, content in task.public.files.contents.items():
                (folder / name).write_bytes(content if isinstance(content, bytes) else content.read_bytes())
        monkeypatch.chdir(staged[task.public.files])
        with contextlib.redirect_stdout(io.StringIO()) as printed, np.errstate(all="ignore"):
            exec(program, {})
        return task.private.grade(printed.getvalue(), None)

    return run
