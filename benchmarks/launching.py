"""Runs `lgan` as a user does, for the benchmarks that count start-up and memory."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from lgan_jax import load_metrics


class Launch(NamedTuple):
    seconds: float
    peak_bytes: int


def start(*arguments: object, cores: int | None = None) -> subprocess.Popen:
    """Starts the command, on only that many cores if given."""
    pin = ["taskset", "--cpu-list", f"0-{cores - 1}"] if cores else []
    return _quietly([*pin, sys.executable, "-m", "lgan_jax", *map(str, arguments)])


def launch(*arguments: object, cores: int | None = None) -> Launch:
    return _to_its_end(start(*arguments, cores=cores))


def run_python(source: str) -> Launch:
    return _to_its_end(_quietly([sys.executable, "-c", source]))


def plies_per_second(*arguments: object, cores: int | None = None) -> float:
    with tempfile.TemporaryDirectory() as run_dir:
        launch(*arguments, f"--run_dir={run_dir}", cores=cores)
        return speed_in(run_dir)


def speed_in(run_dir: str) -> float:
    """The plies a second of each member, from its metrics, after its first tenth."""
    times = sorted({(row.plies, row.seconds) for row in load_metrics(run_dir)})
    (first_plies, first_time), (last_plies, last_time) = times[len(times) // 10], times[-1]
    return (last_plies - first_plies) / (last_time - first_time)


def _quietly(command: list[str]) -> subprocess.Popen:
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _to_its_end(process: subprocess.Popen) -> Launch:
    began = time.perf_counter()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{process.args} failed.")
    return Launch(time.perf_counter() - began, 1024 * usage.ru_maxrss)
