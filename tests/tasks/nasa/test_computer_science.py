import io
import itertools

from pytest import approx

from assaygym.tasks.nasa.computer_science import (
    archive_cache_replay,
    controller_response_time,
    housekeeping_word,
    quality_mask,
    reprocessing_selection,
)
from assaygym.tasks.nasa.computer_science.controller_response_time import Job
from assaygym.tasks.nasa.computer_science.reprocessing_selection import Product


def test_quality_mask_reproduces_the_sources_worked_example():
    case = quality_mask.Case(
        values=(10, -9999, 20, 30, 40), flags=(0, 0, 1, 2, 0), weights=(1, 2, 3, 4, 2), cadence_s=0
    )
    expected = {"retained_count": 3, "retained_weight_sum": 7, "weighted_mean": 30.0, "retained_index_sum": 7}
    assert quality_mask.solve(case) == expected
    assert list(quality_mask.FIELDS) == list(expected)


def test_cache_replay_renews_on_a_hit_and_misses_on_a_new_version():
    # In 10 MB: 7 and 8 miss, 7 hits, 9 evicts 8, 7 hits, 8 misses and evicts 9, and the new 7 misses.
    log = b"granule,version,size_mb\n7,1,4\n8,1,6\n7,1,4\n9,1,3\n7,1,4\n8,1,6\n7,2,5\n"
    assert list(archive_cache_replay.analyse(io.BytesIO(log), 10, 26).values()) == [2, 24, 25.0, False]


def test_housekeeping_word_decodes_bits_written_out_by_hand():
    # Position 13 in Gray code, 1000 counts of pressure, −100 of temperature and mode 5.
    bits = "".join(["0000001011", "000001111101000", "111110011100", "101"])
    octets = tuple(int(bits[start : start + 8], 2) for start in (32, 24, 16, 8, 0))
    answer = housekeeping_word.solve(housekeeping_word.Case(octets, 0.05, 270, 0.2, -50, 0))
    assert list(answer.values()) == approx([-100, 265, 150, 13])


def test_response_times_match_a_simulated_worst_case():
    tasks = [Job(10, 2, 3, 1), Job(25, 4, 6, 3), Job(60, 9, 10, 1), Job(200, 20, 15, 2)]

    def response(rank, work):
        """The higher tasks' first jobs are released late at time 0, and all the others on time."""
        backlog = 0
        for tick in itertools.count():
            backlog += sum(
                job.cost_us for job in tasks[:rank] if tick == 0 or (tick + job.jitter_us) % job.period_us == 0
            )
            backlog, work = (backlog - 1, work) if backlog else (0, work - 1)
            if work == 0:
                return tasks[rank].jitter_us + tick + 1
        return None

    answer = controller_response_time.solve(controller_response_time.Case(tuple(reversed(tasks)), 88, 0))
    assert answer["control_responses_us"] == [response(0, 2 + 3), response(1, 4 + 2), response(2, 9 + 2)]
    assert answer["logger_response_us"] == response(3, 20)
    assert response(3, answer["largest_cost_us"]) <= 88 < response(3, answer["largest_cost_us"] + 1)


def test_selection_pays_for_a_prerequisite_and_keeps_both_budgets():
    products = (
        Product(1, 1, 2, 2, None),
        Product(2, 50, 4, 3, 1),
        Product(3, 40, 4, 3, 1),
        Product(4, 70, 1, 9, None),
        Product(5, 30, 3, 1, None),
    )
    # The rivals are {4, 5}, worth 100 but 10 GB; {2, 3} without 1; and {1, 2, 5}, worth 81.
    answer = reprocessing_selection.solve(reprocessing_selection.Case(products, 10, 9, 0))
    assert answer == {"products": [1, 2, 3], "worth": 91, "core_hours": 10, "storage_gb": 8}
