"""A user's file gives what the netCDF4 library reads from it, or a refusal that names the cause."""

import gymnasium as gym
import netCDF4
import numpy as np
import pytest
from pytest import approx


def recording(folder, dtype, stored, attributes, **options):
    """One second of arc. Both sides' flows take the `stored` values in turn."""
    with netCDF4.Dataset(path := folder / "WID7_L1_T1_robot.nc", "w") as file:
        file.createDimension("time", 1001)
        file.createDimension("c", 3)
        file.createVariable("time", "i8", ["time"])[:] = np.arange(1001)
        file["time"].units = "milliseconds since 2025-01-01"
        file.createVariable("arc_on", "i1", ["time"])[:1000] = 1  # the last row is left at the default fill
        file.createVariable("tcp_coords", "f8", ["time", "c"])[:] = 0
        for side in ("leading", "trailing"):
            flow = file.createVariable(f"gas_flow_{side}", dtype, ["time"], **options)
            flow.set_auto_maskandscale(False)
            flow[:] = np.resize(np.array(stored).astype(dtype), 1001)
            flow.setncatts(attributes)
    return path


@pytest.mark.parametrize(
    ("dtype", "stored", "attributes", "options"),
    [
        ("i2", [18000], {"_Unsigned": "true", "scale_factor": 0.001}, {}),
        ("i2", [18000, -1], {"_Unsigned": "true", "scale_factor": 0.001}, {"fill_value": -1}),
        ("u2", [36000], {"scale_factor": 0.0005, "units": "L min-1"}, {"compression": "zlib", "fletcher32": True}),
        ("f4", [18, -999], {"valid_range": np.float32([0, 50]), "units": "l/min"}, {"fill_value": -999}),
        ("i2", [1800], {"valid_range": np.int16([0, 5000]), "scale_factor": 0.01, "add_offset": 2.0}, {}),
        ("f8", [18, -1, -2], {"missing_value": [-1.0, -2.0], "units": "litres per minute"}, {}),
        ("i2", [18, -999], {"missing_value": np.int16(-999)}, {}),
        (">f4", [18, 9.969209968386869e36], {}, {"endian": "big"}),
    ],
)
def test_a_convention_that_the_rules_agree_with_loads(tmp_path, dtype, stored, attributes, options, verdict_of):
    with netCDF4.Dataset(recording(tmp_path, dtype, stored, attributes, **options)) as file:
        litres = 2 * float(file["gas_flow_leading"][:1000].sum()) / 60_000
    env = gym.make("bam/gas-volume-v0", source=tmp_path).unwrapped
    env.reset(seed=0)
    assert env.task.private.reference["answer"]["total_volume_l"] == approx(litres)
    assert verdict_of(env.task, env.task.private.solution().program).success


@pytest.mark.parametrize(
    ("dtype", "stored", "attributes", "options", "cause"),
    [
        ("i2", [36000], {"_Unsigned": "true", "scale_factor": 0.0005}, {}, "_Unsigned"),
        ("i1", [180], {"_Unsigned": "True", "scale_factor": 0.1}, {}, "_Unsigned"),
        ("u1", [18, 254], {"_Unsigned": "false"}, {}, "_Unsigned"),
        ("f4", [18, 999], {"valid_range": np.float32([0, 50])}, {}, "valid_range"),
        ("f4", [18, -1], {"valid_min": np.float32(0)}, {}, "valid_min"),
        ("i2", [1800, 9000], {"valid_max": np.int16(5000), "scale_factor": 0.01}, {}, "valid_max"),
        ("i2", [1800, 9000], {"valid_range": [0.0, 50.0], "scale_factor": 0.01}, {}, "valid_range"),
        ("i2", [1800, -32767], {"scale_factor": 0.01}, {}, "default fill"),
        ("u2", [1800, 65535], {"scale_factor": 0.01}, {}, "default fill"),
        ("f4", [18, 9.969209968386869e36], {"missing_value": np.float32(-1)}, {}, "default fill"),
        ("i2", [1800, -9990], {"missing_value": -99.9, "scale_factor": 0.01}, {}, "missing_value"),
        ("f8", [1.08], {"units": "m3/h"}, {}, "units 'm3/h'"),
        ("f8", [18000], {"units": "ml/min"}, {}, "units 'ml/min'"),
        ("f8", [18], {}, {"compression": "zstd"}, "zstd"),
        ("f8", [18], {}, {"compression": "bzip2"}, "bzip2"),
    ],
)
def test_a_convention_that_would_change_the_answer_is_refused(tmp_path, dtype, stored, attributes, options, cause):
    recording(tmp_path, dtype, stored, attributes, **options)
    with pytest.raises(ValueError, match=f"WID7_L1_T1_robot.nc: `gas_flow_leading` .*{cause}"):
        gym.make("bam/gas-volume-v0", source=tmp_path)
