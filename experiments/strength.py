"""The default agents against OpenSpiel's C++ MCTS: three seeds of each, on fresh games.

  python -m experiments.strength

Run it again to resume. Flags after `--` go to the training, as in `-- --minutes=10`.
"""

import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from absl import app, flags, logging

from experiments.common import FRESH, HERE, SEATS, markdown, match, percent, publish, train
from lgan_jax import devices

AGENTS = {
    "breakthrough_a2c": ("--game=breakthrough",),
    "breakthrough_dqn": ("--game=breakthrough", "--algo=dqn"),
    "go_raw": ("--game=go_7x7",),
    "go_rich": ("--game=go_7x7", "--features=rich"),
}


class Test(NamedTuple):
    agent: str
    simulations: int  # The opponent's.
    games: int
    prefix: str = ""


TESTS = {
    "a2c": Test("breakthrough_a2c", 1000, 200),
    "dqn": Test("breakthrough_dqn", 1000, 200),
    "go_raw": Test("go_raw", 200, 200),
    "go_rich": Test("go_rich", 200, 200),
    "unaided": Test("breakthrough_a2c", 10_000, 50),
    "search": Test("breakthrough_a2c", 10_000, 50, "search:200:"),
}


def line(test: Test, training: Sequence[str]) -> list[str]:
    given, opponent = flags.FLAGS, f"openspiel_mcts:{test.simulations}"
    games, seeds = given.games or test.games, range(given.seeds)
    settings = [*AGENTS[test.agent], *training]
    runs = [
        train(Path(given.run_dir, f"{test.agent}_{seed}"), *settings, f"--seed={seed}")
        for seed in seeds
    ]
    results = [match(runs[seed], opponent, games, FRESH + seed, test.prefix) for seed in seeds]
    wins = [[result[seat]["wins"] for result in results] for seat in SEATS]
    return [
        test.prefix + test.agent,
        opponent,
        *(percent(statistics.median(each), games) for each in wins),
        *(f"{', '.join(map(str, each))} of {games}" for each in wins),
        f"{min(run.plies for run in runs):,}",
        f"{max(run.minutes for run in runs):.1f}",
    ]


def main(arguments: Sequence[str]) -> None:
    logging.set_verbosity(logging.WARNING)  # Orbax narrates every save.
    lines = [line(TESTS[name], arguments[1:]) for name in flags.FLAGS.test]
    header = ["Agent", "Against", "First: median", "Second: median"]
    header += ["First: each seed", "Second: each seed", "Plies", "Most minutes"]
    text = f"Wins, on {devices.describe()}.\n\n{markdown(header, lines)}"
    publish(text, Path(flags.FLAGS.out_dir, "strength.md"))


if __name__ == "__main__":
    flags.DEFINE_multi_enum("test", list(TESTS), list(TESTS), "Repeat it for several rows.")
    flags.DEFINE_integer("seeds", 3, "For each agent.", lower_bound=1)
    flags.DEFINE_integer("games", None, "In each seat; if unset, 200, or 50 against MCTS-10000.")
    flags.DEFINE_string("run_dir", "runs/strength", "Where the agents and their matches are kept.")
    flags.DEFINE_string("out_dir", str(HERE / "results"), "Where the table goes.")
    app.run(main)
