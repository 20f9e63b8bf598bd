import cmath
import io
import itertools
import math

import numpy as np
from pytest import approx
from scipy.optimize import brentq

from assaygym.tasks.nasa.communications import (
    downlink_frame_accounting,
    frame_sync_false_lock,
    rain_fade_data_rate,
    station_clock_stability,
    station_noise_budget,
)


def test_noise_budget_matches_noise_carried_forward_to_the_output():
    case = station_noise_budget.Case(50, 30, 10 * math.log10(1.25), 300, 40, 30, 10, 10, 28, 0)
    # 24 + 60 K enter the amplifier, 124000 K leave it, 12400 + 261 K leave the cable, and the receiver adds 2610 K.
    system_k = (12661 + 2610) / 100
    expected = [system_k - 84, system_k, 10 * math.log10(80000 / system_k), False]
    assert list(station_noise_budget.solve(case).values()) == approx(expected)


def test_frame_accounting_counts_a_gap_across_the_wrap():
    frames = b"channel,counter,crc_ok\n0,253,1\n1,7,1\n0,254,1\n0,254,1\n63,0,1\n0,90,0\n0,2,1\n1,8,1\n"
    # Channel 0 lacks 255, 0 and 1.
    assert list(downlink_frame_accounting.analyse(io.BytesIO(frames), 63, 100, 30).values()) == [500, 3, 37.5, False]


def test_rain_fade_matches_a_decibel_link_budget():
    case = rain_fade_data_rate.Case(600, 30, 26, 12, 4, 0.6, 1.50515, 25, 150, 3, 200, 0)
    answer = rain_fade_data_rate.solve(case)
    range_km = brentq(lambda km: abs(6378j + cmath.rect(km, math.pi / 6)) - 6978, 0, 3000)
    path_db = 92.4478 + 20 * math.log10(range_km * 26)
    gain_db = 10 * math.log10(0.6 * (math.pi * 4 / 0.01153048) ** 2)
    density_db = 12 - path_db - 3.0103 + gain_db + 228.5992 - 10 * math.log10(300)
    # That is 90.0 dBHz: enough for 8PSK at 212 Mbit/s, while the channel holds QPSK to 200.
    assert answer.pop("mode") == "8PSK"
    expected = [range_km, 300, 10 ** (density_db / 10 - 6), 10 ** ((density_db - 6.7) / 10 - 6)]
    assert list(answer.values()) == approx(expected, rel=1e-4)


def test_frame_sync_matches_a_count_of_all_patterns():
    wrong_bits = np.array(list(itertools.product([0, 1], repeat=8)))
    hit = wrong_bits.sum(axis=1) <= 1
    found = np.where(wrong_bits, 0.02, 0.98).prod(axis=1)[hit].sum()
    shares = [100 * hit.mean() ** hits / (100 * hit.mean() ** hits + found**hits) for hits in (1, 3, 4)]
    assert shares[1] > 1e-3 > shares[2]
    answer = frame_sync_false_lock.solve(frame_sync_false_lock.Case(8, 101, 0.02, 0.05, 1e-3, 0))
    assert list(answer.values()) == approx([1, 1 - found, shares[0], 4, shares[2]])


def test_clock_stability_recovers_planted_drift_and_white_frequency_noise():
    case = station_clock_stability.Case(20000, 4, 25, 50, 0.005, 2, 1, 0)
    answer = station_clock_stability.analyse(io.BytesIO(station_clock_stability.write(case)), 4, 25)
    # White frequency noise falls as 1/√τ.
    assert list(answer.values())[:3] == approx([0.005e-12 * 86400, 1e-12, 0.4e-12], rel=0.04, abs=0)


def test_clock_stability_uses_only_complete_triples():
    log = b"header\n0,1,1\n1,5,1\n2,2,1\n4,7,1\n5,99,0\n6,3,1\n7,8,1\n"
    assert station_clock_stability.analyse(io.BytesIO(log), 1, 2)["long_term_count"] == 2  # from 0 s and from 2 s
