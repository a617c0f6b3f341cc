"""Whole training runs beside their peers and their limits, start-up time and memory.

Name some of the functions in `ROWS` to run only those.
"""

import itertools
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.launching import launch, plies_per_second
from benchmarks.stepping import ENVS
from benchmarks.timing import Figure, conclude
from benchmarks.workloads import MLP_DQN, ONE_PLAYER_DQN, as_flags
from lgan_jax import Config

ROOT = Path(__file__).parents[1]
PEERS = ROOT / ".venv/peers/bin/python"  # `make bench` installs them there.


def speed_of(module: str, *arguments: Any, python: Path | str = sys.executable) -> float:
    """Each side runs in a process of its own, with all the cores."""
    command = [python, "-m", f"benchmarks.{module}", *map(str, arguments)]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE, cwd=ROOT).stdout)


def beside(name: str, ours: float, theirs: float, target: float, note: str = "") -> Figure:
    detail = f"{ours:,.0f} against {theirs:,.0f} plies/s{note}"
    return Figure(name, ours / theirs, at_least=target, detail=detail)


def openspiel() -> Iterator[Figure]:
    ours = plies_per_second("train", *as_flags(MLP_DQN), "--steps=100000")
    theirs = {name: speed_of("openspiel_dqn", name, python=PEERS) for name in ("pytorch", "jax")}
    note = f" ({', '.join(f'{name} {speed:,.0f}' for name, speed in theirs.items())})"
    yield beside(
        "MLP-DQN on Breakthrough, against OpenSpiel's", ours, max(theirs.values()), 3, note
    )


def printed() -> Iterator[Figure]:
    folded, as_printed = (speed_of("as_printed", which) for which in ("folded", "printed"))
    yield beside("The paper's LGAN-DQN, against its equations as printed", folded, as_printed, 200)


def go() -> Iterator[Figure]:
    ours = plies_per_second("train", "--game=go_7x7", "--steps=2e7")
    yield beside("A2C on Go 7x7, against only stepping Pgx's", ours, speed_of("stepping", "pgx"), 5)


def rejax() -> Iterator[Figure]:
    """Its sampling sorts the whole buffer, so a small one shows the rest of its speed."""
    usual = ONE_PLAYER_DQN["replay_size"]
    buffers = (usual, 2), (usual // 16, -math.inf)
    for (buffer, target), seeds in itertools.product(buffers, (1, 16)):
        plies = 256_000 // seeds
        flags = as_flags(ONE_PLAYER_DQN | {"seeds": seeds, "steps": plies, "replay_size": buffer})
        ours = plies_per_second("sweep", *flags, f"--log_every={plies // 10}", "--eval_games=1")
        theirs = speed_of("rejax_dqn", seeds, plies // 8, buffer, python=PEERS)
        name = f"DQN on Breakout against Rejax: {seeds} x a buffer of {buffer:,}"
        yield beside(name, seeds * ours, seeds * theirs, target)


def breakthrough() -> Iterator[Figure]:
    """The start of a default run. The sides take turns, since a shared host's speed drifts."""

    def speed(cores: int, *flags: str) -> float:
        budget = f"--schedule_steps={Config().schedule_steps}", f"--steps={3_000_000 * cores}"
        return plies_per_second("train", *budget, *flags, cores=cores)

    turns = [(speed(1), speed(2), speed_of("stepping", "breakthrough")) for _ in range(3)]
    on_one, on_two, stepping = map(statistics.median, zip(*turns, strict=True))
    many = speed(2, f"--num_envs={ENVS}")
    yield beside("A2C on Breakthrough, against only stepping it", on_two, stepping, 0.25)
    yield beside(
        f"The same in {ENVS:,} environments, as in the stepping", many, stepping, -math.inf
    )
    yield beside("A2C on Breakthrough, two cores against one", on_two, on_one, 1.5)


def start_up() -> Iterator[Figure]:
    yield Figure("lgan --help", launch("--help").seconds, "s", at_most=1)
    with tempfile.TemporaryDirectory() as folder:
        cold, warm = (
            launch("train", f"--run_dir={folder}/{name}", "--schedule_steps=4e6", "--steps=1")
            for name in ("cold", "warm")
        )
    name, detail = "A run of one update, start to exit", f"{cold.seconds:.1f} s the first time"
    yield Figure(name, warm.seconds, "s", at_most=10, detail=detail)


def flat_memory() -> Iterator[Figure]:
    """Saving every second, so that a leak in the host's loop or in checkpoints would show."""
    game = "tic_tac_toe"
    with tempfile.TemporaryDirectory() as folder:
        flags = "train", f"--game={game}", "--checkpoint_seconds=1"
        plies = Config(game=game).schedule_steps
        _, usual, long = (
            launch(*flags, f"--run_dir={folder}/{n}", f"--schedule_steps={plies}", f"--steps={n}")
            for n in (1, plies, 10 * plies)  # The first fills the cache.
        )
    detail = f"{long.peak_bytes / 1e6:,.0f} against {usual.peak_bytes / 1e6:,.0f} MB"
    ratio = long.peak_bytes / usual.peak_bytes
    yield Figure("Peak memory of a run ten times the usual", ratio, at_most=1.1, detail=detail)


ROWS = {
    row.__name__: row
    for row in (openspiel, printed, go, rejax, breakthrough, start_up, flat_memory)
}

if __name__ == "__main__":
    conclude(figure for name in sys.argv[1:] or ROWS for figure in ROWS[name]())
