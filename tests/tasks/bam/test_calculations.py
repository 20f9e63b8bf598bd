"""The references, on recordings small enough to work by hand."""

from math import inf, nan

import pytest
from pytest import approx

from assaygym.tasks.bam._ledger import is_firm, rank
from assaygym.tasks.bam.cadence_audit import CHANNELS, cadence_audit
from assaygym.tasks.bam.electrical_ledger import electrical_row
from assaygym.tasks.bam.gas_volume import gas_volume
from assaygym.tasks.bam.joint_statistics import joint_statistics
from assaygym.tasks.bam.path_geometry import path_geometry


@pytest.fixture
def electrical(recording):
    # The clock spans 0..8 although it ends on 7, so the window is 2..6 and holds the four middle rows.
    return recording(
        [0, 2, 4, 4, 6, 8, 7],
        current_leading=[99, 1, 3, nan, 5, 99, 99],
        voltage_leading=[99, 10, 20, 99, -60, 99, 99],
        current_trailing=[1, inf, 1, nan, 1, 1, 1],
        voltage_trailing=[1, 1, nan, 1, nan, 1, 1],
    )


def test_joint_statistics_pair_the_rows_of_the_closed_middle_window(electrical):
    answer = joint_statistics(electrical)
    assert answer["window_rows"] == 4
    assert answer["leading"] == approx(
        {
            "paired_rows": 3,
            "mean_current_a": 3,
            "mean_voltage_v": -10,
            "mean_product_av": -230 / 3,
            "product_of_means_av": -30,
            "difference_av": -140 / 3,
        }
    )


def test_a_side_without_pairs_is_null_and_so_is_the_ledgers_difference(electrical):
    assert list(joint_statistics(electrical)["trailing"].values()) == [0, None, None, None, None, None]
    assert electrical_row(electrical)["leading_minus_trailing_av"] is None


def test_gas_holds_the_left_row_over_positive_active_intervals(recording):
    # Active: rows 1 (2 s), 3 (30 s) and 5 (1 s). Row 2 repeats a tick, and row 4 steps back.
    answer = gas_volume(
        recording(
            [0, 1, 3, 3, 33, 32, 33, 34, 35, 36],
            tick_ns=10**9,
            arc_on=[0, 1, 1, 1, 1, 1, nan, 2, 0, 1],
            gas_flow_leading=[99, 30, 99, 12, 99, -6, 99, 99, 99, 99],
            gas_flow_trailing=[99, 60, 99, nan, 99, 60, 99, 99, 99, 99],
        )
    )
    assert (answer["active_intervals"], answer["active_duration_s"], answer["nonpositive_intervals"]) == (3, 33, 2)
    assert answer["leading"] == approx({"volume_l": 6.9, "covered_duration_s": 33, "coverage_fraction": 1})
    assert answer["trailing"] == approx({"volume_l": 3, "covered_duration_s": 3, "coverage_fraction": 1 / 11})
    assert answer["total_volume_l"] == approx(9.9)


def test_without_an_arc_sums_are_zero_and_coverage_is_null(recording):
    answer = gas_volume(recording([0, 1], arc_on=[0, 1], gas_flow_leading=[5, 5], gas_flow_trailing=[5, 5]))
    assert answer["leading"] == {"volume_l": 0, "covered_duration_s": 0, "coverage_fraction": None}


def test_a_path_bridges_16_ms_and_no_more(recording):
    coords = [[9, 9, 9], [0, 0, 0], [1, nan, 1], [1, 2, 2], [1, 2, 12], [1, 2, 20], [4, 6, 20], [4, 7, 4]]
    answer = path_geometry(recording([0, 8, 16, 24, 41, 41, 49, 45], arc_on=[0, *[1] * 7], tcp_coords=coords))
    assert list(answer.values()) == approx([6, 2, 3, 3 + 5, 9])


@pytest.mark.parametrize(("arc_on", "displacement"), [([0, 0], None), ([0, 1], 0.0)])
def test_displacement_is_null_without_a_vertex_and_zero_with_one(recording, arc_on, displacement):
    answer = path_geometry(recording([0, 8], arc_on=arc_on, tcp_coords=[[1, 2, 3], [4, 5, 6]]))
    assert (answer["polyline_length_mm"], answer["endpoint_displacement_mm"]) == (0, displacement)


def test_the_audit_takes_the_first_of_equal_intervals_and_keeps_every_digit(recording):
    epoch = 1_755_679_233_980_001
    ticks = [epoch + tick for tick in (50, 51, 58, 58, 0, 7)]
    channels = dict.fromkeys(CHANNELS, (0, 0, 0, 0, 0, nan)) | {"voltage_trailing": [inf, nan, 0, 0, 0, 0]}
    assert cadence_audit(recording(ticks, tick_ns=1000, **channels)) == {
        "sample_count": 6,
        "first_tick": 1_755_679_233_980_051,
        "last_tick": 1_755_679_233_980_008,
        "largest_interval_ns": 7000,
        "largest_interval_left_index": 1,
        "largest_interval_is_final": False,
        "nonpositive_intervals": 2,
        "missing_counts": dict(zip(CHANNELS, (1, 1, 1, 2), strict=True)),
        "final_row_all_missing": False,
    }


@pytest.mark.parametrize("ticks", [[5], [5, 5, 4]])
def test_without_a_positive_interval_the_largest_is_null(recording, ticks):
    answer = cadence_audit(recording(ticks, **dict.fromkeys(CHANNELS, ticks)))
    assert [value for name, value in answer.items() if name.startswith("largest")] == [None] * 3


def test_ranking_is_by_rounded_key_then_layer_with_nulls_last():
    assert rank([None, 1.9996, 2.0004, -7.0, None, 2.0006]) == [6, 2, 3, 4, 1, 5]


def test_a_ranking_that_rounding_could_change_is_not_firm():
    assert is_firm([1.0, 1.0004, 3.0005, 4.0, None, 6.0])
    assert not is_firm([1.0, 1.0005, 3.0, 4.0, None, 6.0])
