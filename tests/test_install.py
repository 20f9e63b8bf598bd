"""The package as a user gets it: outside the checkout, from a wheel or a git URL, beside a suite of their own."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UV = Path(sys.executable).with_name("uv")
PACKAGED = [
    "pyproject.toml",
    "README.md",
    "LICENSE",
    "api",
    "cli",
    "envs",
    "graders",
    "rollouts",
    "sandbox",
    "tasks",
    "trajectories",
]

PROBE = """
import gymnasium as gym, assaygym, my_plant_tasks
env = gym.make("plant/all-v0", max_turns=9)
env.reset(seed=0)
assert "site-packages" in assaygym.__file__
for module in (assaygym, my_plant_tasks):
    assert "ModuleNotFoundError" in env.step(f"```python\\nimport {module.__name__}\\n```")[0]
    refused = env.step(f"```python\\nopen({module.__file__!r}).read()\\n```")[0]
    assert "FileNotFoundError" in refused or "PermissionError" in refused, refused
"""


def run(*command, cwd):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=clean, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def documented_suite(root, folder):
    """The package that the manual describes, from the manual's own code."""
    page = (root / "docs" / "adding-a-family.md").read_text(encoding="utf-8")
    family, entry_point = (re.search(f"```{kind}\n(.*?)```", page, re.DOTALL)[1] for kind in ("python", "toml"))
    (folder / "my_plant_tasks").mkdir(parents=True)
    (folder / "my_plant_tasks" / "__init__.py").touch()
    (folder / "my_plant_tasks" / "pump_power.py").write_text(family, encoding="utf-8")
    (folder / "pyproject.toml").write_text(f'[project]\nname = "my-plant-tasks"\nversion = "1"\n{entry_point}')
    return folder


@pytest.mark.skipif(not UV.exists(), reason="uv is not beside this Python; `make test` installs it")
@pytest.mark.families
@pytest.mark.parametrize("origin", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_installed_elsewhere_the_demo_runs_and_the_sandbox_hides_every_suite(origin, root, tmp_path):
    copy = tmp_path / "copy"
    copy.mkdir()
    for name in PACKAGED:
        (shutil.copytree if (root / name).is_dir() else shutil.copy)(root / name, copy / name)
    if origin == "wheel":
        run(UV, "build", "-q", "--wheel", "--python", sys.executable, "-o", tmp_path, cwd=copy)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for step in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
            run("git", *step, cwd=copy)
        requirement = f"assaygym @ git+{copy.as_uri()}"

    run(UV, "venv", "-q", "--python", sys.executable, "venv", cwd=tmp_path)
    python, assay = (tmp_path / "venv" / "bin" / name for name in ("python", "assay"))
    wanted = ["-c", root / "constraints.txt", requirement, documented_suite(root, tmp_path / "suite")]
    run(UV, "pip", "install", "-q", "--python", python, *wanted, cwd=tmp_path)
    shutil.rmtree(copy)

    assert run(assay, "demo", cwd=tmp_path).count("match") == 14
    assert "1 of 1 rows are clean" in run(assay, "audit", "plant/*", "--seeds", "20", cwd=tmp_path)
    run(python, "-c", PROBE, cwd=tmp_path)
