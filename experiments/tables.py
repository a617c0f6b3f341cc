"""The LGAN paper's tables by its own protocol, with its figures beside ours.

  python -m experiments.tables --table=1 --minutes=10

Table 2 comes with Table 3. `--table=tuned` makes the comparisons of Tables 1, 5 and 6 with our
tuned learners, at equal plies. Run it again to resume, or with more minutes to train further.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from absl import app, flags, logging

from experiments.common import FRESH, HERE, SEATS, Trained, markdown, match, percent, publish, train
from lgan_jax import devices


class Row(NamedTuple):
    flagfile: str
    paper: str = "-"  # Its wins as the first and the second player, in percent.
    changes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return "+".join([Path(self.flagfile).name, *self.changes])


def _ablation(paper: str, *changes: str) -> Row:
    return Row("paper/breakthrough_lgan_dqn", paper, ("sinusoid_base=d_model", *changes))


def _tuned(flagfile: str, *changes: str) -> Row:
    return Row(f"tuned/{flagfile}", changes=changes)


_NETS = ("net=lgan", "net=linear", "net=mlp")
# The opponent's simulations, and the agents.
TABLES = {
    "1": (1000, [
        Row("paper/breakthrough_lgan_dqn", "97.2, 95.5"),
        Row("paper/breakthrough_lgan_a2c", "84.9, 84.8"),
        Row("paper/breakthrough_mlp_dqn_naive", "0.0, 0.0"),
        Row("paper/breakthrough_mlp_dqn", "69.5, 83.1"),
        Row("paper/breakthrough_mlp_a2c", "66.3, 60.4"),
        Row("paper/breakthrough_linear_dqn"),
        Row("paper/breakthrough_linear_a2c"),
    ]),
    "2": (200, [
        Row("paper/go_lgan_dqn", "6.6, 8.9 (33.4 in its text)"),
        Row("paper/go_lgan_a2c", "14.6, 16.2"),
        Row("paper/go_resnet_dqn", "0.0, 0.2"),
        Row("paper/go_resnet_a2c", "0.0, 0.1"),
        Row("paper/go_linear_dqn"),
        Row("paper/go_linear_a2c"),
    ]),
    "5": (1000, [
        _ablation("81.1, 84.2", "d_pos=16", "heads=2"),
        _ablation("92.3, 85.1", "d_pos=16"),
    ]),
    "6": (1000, [
        _ablation("92.3, 85.1", "d_pos=16"),
        _ablation("97.2, 95.5"),
        _ablation("80.5, 75.4", "encoding=3d"),
    ]),
    "tuned": (1000, [
        *(_tuned("a2c", net) for net in _NETS),
        *(_tuned("dqn", net, *naive) for net in _NETS for naive in ((), ("naive",))),
        _tuned("sinusoids", "d_pos=16", "heads=2"),
        _tuned("sinusoids", "d_pos=16"),
        _tuned("sinusoids", "d_pos=24"),
        _tuned("sinusoids", "d_pos=24", "encoding=3d"),
    ]),
}  # fmt: skip
# The first player's wins among the first four agents of Table 2. For 17.6 its text has 6.9.
TABLE_3 = [[100, 62.1, 100, 80.9], [17.6, 41.3, 99.6, 59.5], [0, 0.4, 100, 0], [0, 0.6, 100, 49.3]]


def against_mcts(rows: Sequence[Row], runs: Sequence[Trained], opponent: str, games: int) -> str:
    def line(row: Row, run: Trained) -> list[str]:
        result = match(run, opponent, games, FRESH)
        return [
            row.name,
            *(percent(result[seat]["wins"], games) for seat in SEATS),
            row.paper,
            # Tells apart the agents that never beat MCTS.
            f"{match(run, 'random', games, FRESH)['score']:.1%}",
            f"{run.plies:,}",
            f"{run.minutes:.1f}",
            "-" if run.largest_q is None else f"{run.largest_q:.3g}",
        ]

    header = ["Agent", "First", "Second", "Paper", "Score against random"]
    return markdown([*header, "Plies", "Minutes", "Largest Q"], map(line, rows, runs))


def round_robin(runs: Sequence[Trained], games: int) -> str:
    def cell(first: int, second: int) -> str:
        agent, opponent = (runs[index] for index in sorted((first, second)))
        # A ResNet is slow even to play on a CPU.
        slow = "resnet" in agent.run_dir.name + opponent.run_dir.name
        count = math.ceil(games / 10) if slow else games
        result = match(agent, opponent, count, FRESH)
        wins = result["first"]["wins"] if first <= second else result["second"]["losses"]
        paper = f"; paper {TABLE_3[first][second]}" if max(first, second) < len(TABLE_3) else ""
        return percent(wins, count) + paper

    folders = [run.run_dir for run in runs]
    lines = (
        [folder.name, *(cell(first, second) for second in range(len(runs)))]
        for first, folder in enumerate(folders)
    )
    return markdown(["First against second", *(folder.name for folder in folders)], lines)


def main(arguments: Sequence[str]) -> None:
    if arguments[1:]:
        raise app.UsageError(f"Unexpected argument {arguments[1]!r}.")
    logging.set_verbosity(logging.WARNING)  # Orbax narrates every save.
    given = flags.FLAGS
    simulations, rows = TABLES[given.table]
    runs = [
        train(
            Path(given.run_dir, row.name),
            f"--flagfile={HERE / row.flagfile}.flags",
            f"--minutes={given.minutes}",
            *(f"--{change}" for change in row.changes),
        )
        for row in rows
    ]
    opponent = f"{given.opponent}:{simulations}"
    text = f"Wins against {opponent} in {given.games} games a seat, on {devices.describe()}.\n\n"
    text += against_mcts(rows, runs, opponent, given.games)
    publish(text, Path(given.out_dir, f"table_{given.table}.md"))
    if given.table == "2":
        text = (
            f"The first player's wins in {given.games} games, or a tenth as many with a ResNet.\n\n"
        )
        publish(text + round_robin(runs, given.games), Path(given.out_dir, "table_3.md"))


if __name__ == "__main__":
    flags.DEFINE_enum("table", "1", list(TABLES), "Which table of the paper.")
    flags.DEFINE_float("minutes", 10, "The most training time for each agent.")
    flags.DEFINE_integer("games", 100, "Games in each seat.")
    flags.DEFINE_enum("opponent", "mcts", ["mcts", "openspiel_mcts"], "Ours, or the slower twin.")
    flags.DEFINE_string("run_dir", "runs/paper", "Where the agents and their matches are kept.")
    flags.DEFINE_string("out_dir", str(HERE / "results"), "Where the table goes.")
    app.run(main)
