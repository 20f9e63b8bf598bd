import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import pytest
from hypothesis import settings

from assaygym.tasks import building, catalogue
from assaygym.tasks.draws import Draws, Redraw

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
#: `make test` holds these quick families to the contract. `make test-families` takes all the others.
SAMPLE = {
    "bam/gas-volume-v0",
    "biogas/underspecified-v0",
    "design/optical-coating-v0",
    "lab/reaction-network-v0",
    "nasa/correlated-replicates-v0",
    "stem/bonnor-ebert-v0",
}
#: These files of the core are left to `make test-families` too, because they take long.
LONG_FILES = {"test_hostile_input.py", "test_lifetime.py", "test_ordinary.py", "test_solid.py", "test_view.py"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks as `families` the suites' own tests, the contract's cases outside the sample, and the long tests."""
    tasks = ROOT / "tests" / "tasks"
    for item in items:
        env_id = item.callspec.params.get("env_id") if hasattr(item, "callspec") else None
        of_a_suite = tasks in item.path.parent.parents
        is_of_another_family = env_id and env_id not in SAMPLE and item.path.parent == tasks
        is_long = item.path.name in LONG_FILES or (env_id and env_id.startswith("cad/"))
        if of_a_suite or is_of_another_family or is_long:
            item.add_marker("families")


# Tests, and the processes that they start, do all their own work and leave the user's disk cache alone.
os.environ["ASSAY_CACHE"] = "off"


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data, which is not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside data in ../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def cases():
    """cases(module, count): drawn cases of a family's module that make fair level-1 tasks."""

    def draw(module, count=3):
        found = []
        for attempt in range(100 * count):
            try:
                case = module.FAMILY.draw(Draws("test", attempt), 1)
                module.FAMILY.build(case, 1, {})
            except Redraw:
                continue
            found.append(case)
            if len(found) == count:
                return found
        pytest.fail(f"{module.__name__} draws again 99 times in 100")

    return draw


@pytest.fixture
def hugging_face(monkeypatch, tmp_path):
    """Their libraries, on one thread, report no usage and cache no dataset. Ask for this before importing them."""
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_UPDATE_CHECK", "1")
    monkeypatch.setenv("HF_UPDATE_DOWNLOAD_COUNTS", "0")
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "datasets"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture
def tiny_model(hugging_face):
    """A small random model's config, and a real tokenizer with a chat template that has tools."""
    from transformers import AutoTokenizer, LlamaConfig
    from trl.chat_template_utils import qwen2_5_chat_template

    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    tokenizer.chat_template = qwen2_5_chat_template
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    tokens = {"pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id}
    return LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=8192, **sizes, **tokens), tokenizer


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """cadquery cannot load on a machine without libGL, so there the tests that need it skip. In CI they must run."""
    report = yield
    if report.failed and call.excinfo and "libGL.so.1" in str(call.excinfo.value) and not os.environ.get("CI"):
        report.outcome, report.longrepr = "skipped", (str(report.fspath), 0, "cadquery needs the system's libGL.so.1")
    return report


@pytest.fixture
def outside_suite(monkeypatch, tmp_path):
    """Installs tests/outside_suite as the suite `bench`, as another package would. Returns the copy's folder."""
    site = tmp_path / "site"
    shutil.copytree(ROOT / "tests" / "outside_suite", site / "bench_tasks")
    (site / "bench_tasks-1.dist-info").mkdir()
    (site / "bench_tasks-1.dist-info" / "METADATA").write_text("Name: bench-tasks\nVersion: 1\n")
    (site / "bench_tasks-1.dist-info" / "entry_points.txt").write_text("[assaygym.suites]\nbench = bench_tasks\n")
    monkeypatch.syspath_prepend(site)
    catalogue._index.cache_clear()
    entry = gym.spec("stem/all-v0")
    monkeypatch.setitem(
        gym.registry, "bench/scales-v0", replace(entry, id="bench/scales-v0", kwargs={"env_id": "bench/scales-v0"})
    )
    yield site / "bench_tasks"
    for name in [name for name in sys.modules if name.startswith("bench_tasks")]:
        del sys.modules[name]
    for cached in (catalogue._index, catalogue.family):
        cached.cache_clear()
    building.CACHE.clear()
