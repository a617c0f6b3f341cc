"""The LGAN paper's Figure 2, and a count of every line of play in which its agent loses.

  python -m experiments.figure2 --run_dir=runs/figure2

It trains with the flags in figure2.flags, or resumes, and writes figure2.png and figure2.json.
Flags after `--` go to the training, as in `-- --seed=1`.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from absl import app, flags, logging

from experiments.common import HERE
from lgan_jax.cli.main import main as lgan

if TYPE_CHECKING:
    from lgan_jax.arena.agent import Agent
    from lgan_jax.views.position import Position

MOVES = "b2,a3,b1,a1"  # The paper's squares 4, 0, 7 and 6.
ACTIONS = "b3,a2"  # Its actions 1, which wins, and 3, which blocks.


def endings(agent: "Agent", seat: int, position: "Position") -> Iterator["Position"]:
    """Every finished game in which the agent plays that seat, and the other plays anything."""
    if position.over:
        yield position
        return
    for action in [position.ask(agent)] if position.seat == seat else position.legal:
        yield from endings(agent, seat, position.after(action))


def count_lines(agent: "Agent") -> dict[str, Any]:
    from lgan_jax import make_game
    from lgan_jax.arena.results import SEATS
    from lgan_jax.task import Task
    from lgan_jax.views.position import Position

    start, counts = Position.start(agent.task or Task(make_game("tic_tac_toe")), seed=0), {}
    for seat in range(2):
        games = list(endings(agent, seat, start))
        results = [game.returns[seat] for game in games]
        lost = [game.moves for game in games if game.returns[seat] < 0]
        counts[SEATS[seat]] = {
            "lines": len(games),
            "wins": results.count(1),
            "draws": results.count(0),
            "losses": results.count(-1),
            "shortest_loss": ",".join(min(lost, key=len, default=())),
        }
    return counts


def main(arguments: Sequence[str]) -> int:
    logging.set_verbosity(logging.WARNING)  # Orbax narrates every save.
    given = flags.FLAGS
    training = [f"--flagfile={HERE / 'figure2.flags'}", f"--run_dir={given.run_dir}"]
    if code := lgan(["train", *training, *arguments[1:]]):
        return code
    # Training has set the devices up, so Pgx may now be imported.
    from lgan_jax import explain, load_agent

    agent, out = load_agent(given.run_dir), Path(given.out_dir)
    explanation = explain(agent, MOVES, actions=ACTIONS)
    explanation.save(out / "figure2.png")
    counts = count_lines(agent)
    (out / "figure2.json").write_text(json.dumps(counts, indent=2) + "\n")
    print(explanation, end="\n\n")
    for seat, count in counts.items():
        print(f"Moving {seat}, it loses {count['losses']} of {count['lines']} lines of play.")
    return 0


if __name__ == "__main__":
    flags.DEFINE_string("run_dir", "runs/figure2", "Where the agent is trained and kept.")
    flags.DEFINE_string("out_dir", str(HERE / "results"), "Where the figure and the count go.")
    app.run(main)
