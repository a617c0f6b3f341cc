"""The committed package, installed without extras into a new environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
VERSIONS = {
    "pinned": ("python3.11", f"--constraint={ROOT / 'requirements.txt'}"),
    "newest": ("python3.12",),
    "between": ("python3.12", "jax==0.11.2"),  # It crashes on an empty array shared by devices.
}
SHIPPED = {"grammar.lark", "water_tank.mask", "viewer.js", "py.typed"}


def run(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("versions", VERSIONS)
def test_a_clean_install_trains_and_evaluates(versions, source, tmp_path, monkeypatch):
    python, *limits = VERSIONS[versions]
    if not shutil.which(python) or subprocess.run([python, "--version"]).returncode:
        pytest.skip(f"{python} is not on PATH.")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(os.environ, "PYTHONPATH", raising=False)
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", package)
        [package] = tmp_path.glob("*.whl")
    run(python, "-m", "venv", "env")
    run("env/bin/pip", "install", "--no-compile", *limits, package)
    assert {path.name for path in tmp_path.glob("env/lib/*/*/lgan_jax/**/*")} >= SHIPPED

    lgan = "env/bin/lgan"
    run(lgan, "train", "--run_dir=board", "--steps=5e5")
    match = run(lgan, "eval", "--agent=board", "--opponent=mcts:10", "--games=20", "--json")
    assert json.loads(match)["score"] > 0.8
    tank = "--game=water_tank", "--mask=builtin", "--algo=dqn", "--cpu_devices=2"
    run(lgan, "train", "--run_dir=tank", *tank)
    assert json.loads(run(lgan, "eval", "--agent=tank", "--json"))["counters"]["violations"] == 0
    run(lgan, "report", "--run_dir=tank", "--games=2")
    shutil.rmtree("env")  # Pytest keeps its directories, and this one is about a gigabyte.
