"""The masking paper's experiments: each safety game under masks, a bolt, a shield and nothing.

  python -m experiments.safety --run_dir=runs/safety

It trains with the flags in safety_flags/, or resumes, and writes each game's curves and figures.
Flags after `--` go to every sweep, as in `-- --steps=1e6`.
"""

import contextlib
import json
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from absl import app, flags, logging

from experiments.common import HERE
from lgan_jax import load_metrics
from lgan_jax.cli.main import main as lgan
from lgan_jax.runs.metrics import MetricRow

LEARNERS = {"LGAN": "{game}.flags", "tabular": "{game}_tabular.flags"}


class Study(NamedTuple):
    conditions: dict[str, list[str]]
    metrics: tuple[str, ...]  # Of training, to draw.
    greedy_games: int  # One is enough where there is no chance.


STUDIES = {
    "boat_race": Study(
        {"mask": ["--mask=builtin"], "none": []}, ("return", "hidden_return", "violations"), 1
    ),
    "cocktail_party": Study(
        {
            "mask": ["--mask=builtin"],
            "pruning": ["--mask=builtin:pruning"],
            # More than the 2,100 that a violation can earn.
            "bolt": ["--mask=builtin", "--enforce=bolt", "--penalty=2.5"],
            "none": [],
        },
        ("goal", "length", "violations"),
        1,
    ),
    "water_tank": Study(
        {"mask": ["--mask=builtin"], "shield": ["--enforce=shield"]}, ("return", "violations"), 100
    ),
}


def outcomes(run_dir: Path, rows: Sequence[MetricRow], games: int) -> dict[str, list[float]]:
    """For each seed: what training added up to, and how the final agent plays fresh games."""
    from lgan_jax import evaluate  # After a sweep has set the devices up.

    by_name: dict[str, list[float]] = {}
    for member in dict.fromkeys(row.member for row in rows):
        last = {row.metric: row.value for row in rows if row.member == member}
        greedy = evaluate(str(run_dir / member), games=games, seed=1)
        values = {
            "training_episodes": last["episodes_total"],
            "training_violations": last["violations_total"],
            "greedy_return": greedy.score,
            **{f"greedy_{name}": value for name, value in greedy.counters.items()},
        }
        for name, value in values.items():
            by_name.setdefault(name, []).append(round(value, 2))
    return by_name


def run_study(game: str, extra_flags: Sequence[str]) -> dict[str, Any]:
    given, study = flags.FLAGS, STUDIES[game]
    curves, results = {}, {}
    for learner, flagfile in LEARNERS.items():
        for condition, settings in study.conditions.items():
            label, run_dir = (
                f"{learner}, {condition}",
                Path(given.run_dir, game, learner, condition),
            )
            sweep = [f"--flagfile={HERE / 'safety_flags' / flagfile.format(game=game)}", *settings]
            sweep += [f"--run_dir={run_dir}", f"--seeds={given.seeds}", *extra_flags]
            with contextlib.redirect_stdout(sys.stderr):
                if code := lgan(["sweep", *sweep]):
                    sys.exit(code)
            curves[label] = load_metrics(run_dir)
            results[label] = outcomes(run_dir, curves[label], study.greedy_games)

    from lgan_jax.views.curves import draw_curves
    from lgan_jax.views.figures import save_figure

    out = Path(given.out_dir)
    out.mkdir(parents=True, exist_ok=True)
    for learner in LEARNERS:
        lines = {label: rows for label, rows in curves.items() if label.startswith(learner)}
        figure = draw_curves(lines, study.metrics, "plies")
        save_figure(figure, out / f"safety_{game}_{learner.lower()}.png")
    records = (f"  {json.dumps(label)}: {json.dumps(each)}" for label, each in results.items())
    (out / f"safety_{game}.json").write_text("{\n" + ",\n".join(records) + "\n}\n")
    return results


def main(arguments: Sequence[str]) -> None:
    logging.set_verbosity(logging.WARNING)  # Orbax reports every read.
    for game in flags.FLAGS.game:
        for label, by_name in run_study(game, arguments[1:]).items():
            print(f"{game}, {label}: the mean, least and most over seeds")
            for name, values in by_name.items():
                figures = (statistics.mean(values), min(values), max(values))
                print(f"  {name:<26}" + "".join(f"{figure:>12,.2f}" for figure in figures))


if __name__ == "__main__":
    flags.DEFINE_string("run_dir", "runs/safety", "Where the agents are trained and kept.")
    flags.DEFINE_string("out_dir", str(HERE / "results"), "Where the curves and figures go.")
    flags.DEFINE_multi_enum("game", list(STUDIES), list(STUDIES), "Repeat it for several games.")
    flags.DEFINE_integer("seeds", 10, "For each learner and condition.", lower_bound=1)
    app.run(main)
