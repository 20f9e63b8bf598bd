"""What holds for every family, found from its file."""

import io
import json
import os
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import h5py
import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__

import assaygym
from assaygym.graders import Boolean, Integer, ListOf, Number, Rational, Text
from assaygym.sandbox import Files
from assaygym.tasks import catalogue

GENERATED = [env_id for env_id in catalogue.family_ids() if catalogue.family(env_id).draw]
CALCULATIONS = [*catalogue.members("stem/all-v0"), *catalogue.members("nasa/all-v0")]
WITH_MARKS = [env_id for env_id in GENERATED if env_id.startswith(("lab/", "design/", "control/"))]
PINNED = json.loads(Path(__file__).with_name("digests.json").read_text())
CONTENTS = {row.pop("task_id"): row for row in map(json.loads, Path(__file__).with_name("contents.jsonl").open())}
pins = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("pins.py"))))


@pytest.mark.parametrize("env_id", sorted({task_id.partition(":")[0] for task_id in PINNED}))
def test_a_released_id_keeps_its_tasks(env_id):
    env = gym.make(env_id)
    for task_id in PINNED:
        if task_id.startswith(f"{env_id}:"):
            env.reset(options={"task": task_id})
            assert env.episode.built.digest[:16] == PINNED[task_id], task_id
            assert pins.differences(pins.contents(env.task), CONTENTS[task_id]) == [], task_id


def test_the_pins_notice_one_changed_sample_and_a_reference_that_drifts():
    task_id = "bam/gas-volume-v0:train:1:0"
    env = gym.make("bam/gas-volume-v0")
    env.reset(options={"task": task_id})
    files = dict(env.task.public.files.contents)
    name = next(name for name in files if "robot" in name)
    with h5py.File(stream := io.BytesIO(files[name]), "r+") as file:
        file["gas_flow_leading"][7] += 0.01
    public = replace(env.task.public, files=Files(files | {name: stream.getvalue()}))
    found = pins.contents(replace(env.task, public=public))
    found["reference"]["answer"]["total_volume_l"] *= 1 + 1e-5
    found["reference"]["answer"]["active_duration_s"] *= 1 + 1e-9  # as on another CPU
    paths = [line.partition(":")[0] for line in pins.differences(found, CONTENTS[task_id])]
    assert paths == [f"/files/{name}", "/reference/answer/total_volume_l"]


@pytest.mark.parametrize(
    "env_id", [pytest.param(name, marks=[pytest.mark.slow] * bool(catalogue.family(name).extra)) for name in GENERATED]
)
def test_the_audit_is_clean_at_every_level(env_id):
    assert catalogue.summary(env_id).endswith(".")
    # The families with ten levels have a sweep among the slow tests.
    options = [{"level": 1}, {"level": 4}] if 10 in catalogue.family(env_id).levels else [{}]
    rows = [row for chosen in options for row in assaygym.audit(env_id, 2, workers=1, **chosen)]
    assert [fault for row in rows for fault in row.faults] == []


@pytest.mark.slow
@pytest.mark.parametrize("env_id", WITH_MARKS)
def test_the_audit_is_clean_on_many_seeds_of_a_family_with_marks(env_id):
    counts = {1: 20, 4: 20, 10: 5} if env_id.startswith("design/") else {1: 10, 4: 10, 10: 3}
    rows = [row for level, seeds in counts.items() for row in assaygym.audit(env_id, seeds, level=level)]
    assert [fault for row in rows for fault in row.faults] == []


@pytest.mark.slow
@pytest.mark.parametrize(("level", "share"), [(1, 0.9), (4, 0.5)])
@pytest.mark.parametrize("env_id", WITH_MARKS)
def test_the_expert_reaches_par_often_enough(env_id, level, share, tmp_path):
    summary = assaygym.run(env_id, "expert", level=level, episodes=20, out=tmp_path / "expert.jsonl")
    assert summary.outcomes["success"] >= 20 * share


def altered(shape, value):
    if isinstance(shape, Number):
        return value + 1.5 * shape.allowance(value)
    if isinstance(shape, ListOf):
        return [altered(shape.item, value[0]), *value[1:]] if value else [0]
    if isinstance(shape, Text):
        return next((choice for choice in shape.choices if choice != value), value + "x")
    return {Integer: lambda: value + 1, Boolean: lambda: not value, Rational: lambda: "987/988"}[type(shape)]()


@pytest.mark.parametrize("env_id", CALCULATIONS)
def test_a_calculation_has_two_mistakes_and_altering_any_one_field_fails(env_id):
    env = gym.make(env_id)
    for level in catalogue.family(env_id).levels:
        env.reset(seed=0, options={"level": level})
        fields, right = env.task.public.answer.fields, env.task.private.reference
        assert 3 <= len(fields) <= 6 and len(env.mistakes()) >= 2
        for name, shape in fields.items():
            env.reset(seed=0, options={"level": level})
            info = env.step(right | {name: altered(shape, right[name])})[4]
            assert (info["outcome"], info["checks"][name]) == ("wrong_answer", 0.0)


def test_the_released_mixes_keep_their_members():
    sizes = {"bam": 6, "biogas": 2, "cad": 8, "nasa": 100, "stem": 40, "design": 5, "lab": 4, "control": 2}
    assert {suite: len(catalogue.members(f"{suite}/all-v0")) for suite in sizes} == sizes
    later = {"bam": 7, "cad": 10, "nasa": 101}
    assert {suite: len(catalogue.members(f"{suite}/all-v1")) for suite in later} == later


def test_the_suites_cover_their_sources_topics():
    ground = [catalogue.family(env_id).tags for env_id in catalogue.members("nasa/all-v0")]
    topics = [tags["topic"] for tags in ground]
    assert [topics.count(topic) for topic in set(topics)] == [5] * 20
    assert sum(tags["collection"] == "work" for tags in ground) == 58
    titles = {catalogue.family(env_id).tags["source_task"] for env_id in catalogue.members("stem/all-v0")}
    domains = ("ASTRO", "BIO", "CHEM", "EARTH", "ENG", "MATH", "MED", "PHYS")
    assert titles == {f"{domain}{number}" for domain in domains for number in range(1, 6)}


@pytest.mark.slow
def test_pins_hold_under_another_hash_seed_and_without_cpu_features():
    plain = {"NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__), "OPENBLAS_CORETYPE": "Nehalem"}
    plain |= {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA", "PYTHONHASHSEED": "4242"}
    command = [sys.executable, "-m", "pytest", "-q", f"{__file__}::test_a_released_id_keeps_its_tasks"]
    result = subprocess.run(command, env=os.environ | plain, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["bam", "biogas", "cad", "nasa", "stem"])
def test_length_alone_does_not_tell_authored_pairs_apart(suite, tmp_path):
    assaygym.run(f"{suite}/all-v0", "mistakes", episodes=24 if suite == "cad" else 200, out=tmp_path / "wrong.jsonl")
    exported = assaygym.export(tmp_path / "wrong.jsonl", "dpo", tmp_path / "pairs.jsonl")
    assert 0.4 <= exported.length_baseline[suite] <= 0.6
