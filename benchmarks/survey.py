"""Every job on small and large inputs, from start to exit, as a command and from Python.

Give some words to run only the jobs whose names have one of them.
"""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.launching import launch, run_python, speed_in
from benchmarks.masks import mask_text
from benchmarks.timing import Figure, conclude
from benchmarks.workloads import as_flags


class Job(NamedTuple):
    name: str
    command: str
    options: dict[str, Any]


def training(name: str, steps: int, **settings: Any) -> Job:
    return Job(f"train {name}", "train", {"steps": steps, **settings})


SMALL, LARGE, LONG_MASK = "small", "large", "long.mask"
JOBS = [
    training("tic-tac-toe, 8 envs", 200_000, game="tic_tac_toe", num_envs=8),
    training("Breakthrough, 8 envs", 100_000, num_envs=8),
    training("Breakthrough, 8,192 envs", 1_300_000, num_envs=8192),
    training("Breakthrough, DQN", 400_000, algo="dqn"),
    training("Breakthrough, 200 rules", 300_000, mask=LONG_MASK),
    training("Breakthrough 12x12", 300_000, game="breakthrough_12x12"),
    training("Go 19x19", 200_000, game="go_19x19"),
    training("Go 7x7, ResNet", 512, game="go_7x7", net="resnet", num_envs=8),
    training("backgammon", 150_000, game="backgammon"),
    training("chess", 4096, game="chess"),
    Job(
        "sweep 64 Connect Four seeds",
        "sweep",
        {"game": "connect_four", "steps": 50_000, "seeds": 64},
    ),
    Job("eval one game, MCTS-1000", "eval", {"agent": LARGE, "games": 1}),
    Job(
        "eval 10,000 games, random", "eval", {"agent": LARGE, "opponent": "random", "games": 10_000}
    ),
    Job(
        "eval Othello, MCTS-100",
        "eval",
        {"agent": "mcts:100", "opponent": "random", "game": "othello", "games": 20},
    ),
    Job(
        "eval guided search",
        "eval",
        {"agent": f"search:100:{LARGE}", "opponent": LARGE, "games": 10},
    ),
    Job("tournament of three", "tournament", {"agents": f"{SMALL},random,mcts:100"}),
    Job("explain a figure", "explain", {"agent": LARGE, "moves": "a7-a6", "out": "why.png"}),
    Job("report", "report", {"run_dir": LARGE}),
    Job("check a proof", "check", {"game": "cocktail_party", "mask": "builtin"}),
    Job("check 200 rules", "check", {"game": "breakthrough", "mask": LONG_MASK}),
    Job("export", "export", {"agent": LARGE, "out": "agent.npz"}),
]


def as_python(command: str, options: dict[str, Any]) -> str:
    options = dict(options)
    match command:
        case "train" | "sweep":
            own = {name: options.pop(name) for name in ("run_dir", "seeds") if name in options}
            return f"lgan_jax.{command}(lgan_jax.Config(**{options}), **{own})"
        case "tournament":
            options["agents"] = options["agents"].split(",")
        case "explain":
            out = options.pop("out")
            return f"lgan_jax.explain(**{options}).save({out!r})"
    return f"lgan_jax.{command.replace('eval', 'evaluate')}(**{options})"


def survey(job: Job) -> Figure:
    """In the working directory. The first launch has an empty cache, and so compiles."""
    trains = job.command in ("train", "sweep")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        first, second, third = (
            job.options | ({"run_dir": f"{folder}/{number}"} if trains else {})
            for number in range(3)
        )
        cold, warm = (launch(job.command, *as_flags(options)) for options in (first, second))
        python = run_python(f"import lgan_jax; {as_python(job.command, third)}")
        detail = (
            f"Python {python.seconds:.1f} s; cold {cold.seconds:.1f} s; "
            f"peak {warm.peak_bytes / 1e9:.2f} GB, cold {cold.peak_bytes / 1e9:.2f} GB"
        )
        if trains:
            detail += f"; {job.options.get('seeds', 1) * speed_in(second['run_dir']):,.0f} plies/s"
    return Figure(job.name, warm.seconds, "s", detail=detail)


def figures(words: list[str]) -> Iterator[Figure]:
    Path(LONG_MASK).write_text(mask_text(200))
    launch("train", f"--run_dir={SMALL}", "--game=tic_tac_toe", "--steps=100000")
    launch("train", f"--run_dir={LARGE}", "--steps=1000000")
    return map(survey, (job for job in JOBS if any(word in job.name for word in words or [""])))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, contextlib.chdir(home):
        conclude(figures(sys.argv[1:]))
