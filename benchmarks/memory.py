"""The size of replay, and the peak memory of the demo's two commands."""

import tempfile
from collections.abc import Iterator

import jax

from benchmarks.launching import launch
from benchmarks.timing import Figure, conclude
from lgan_jax import Config, make_game
from lgan_jax.learners.replay import Replay
from lgan_jax.task import Task


def figures() -> Iterator[Figure]:
    config = Config(algo="dqn", replay_size=1_000_000)
    ring = jax.jit(Replay(config, Task(make_game("breakthrough")), negamax=True).init)()
    size = sum(array.nbytes for array in ring) / 1e6
    yield Figure("Replay of a million Breakthrough plies", size, "MB", at_most=100)

    with tempfile.TemporaryDirectory() as folder:
        demo = launch("train", f"--run_dir={folder}/demo", "--minutes=3")
        match = launch("eval", f"--agent={folder}/demo", "--opponent=mcts:1000", "--games=50")
    yield Figure("Peak memory of the demo's training", demo.peak_bytes / 1e9, "GB", at_most=2)
    yield Figure("Peak memory of the demo's match", match.peak_bytes / 1e9, "GB", at_most=2)


if __name__ == "__main__":
    conclude(figures())
