"""Writes one HTML file about a run or a sweep, or the learning curves of several as a figure.

lgan report --run_dir=runs/first
lgan report --run_dir=runs/lgan,runs/mlp --metrics=eval_score --out=curves.pdf
"""

from pathlib import Path

from absl import flags as absl_flags

from lgan_jax.errors import UserError
from lgan_jax.views.options import GAMES, PLIES, SEED, X_AXIS

_OPTIONS = {"x": X_AXIS, "games": GAMES, "plies": PLIES, "seed": SEED}


def define(flags: absl_flags.FlagValues) -> None:
    absl_flags.DEFINE_multi_string(
        "run_dir", None, "A run or a sweep. For several, repeat it or use commas. Required.", flags
    )
    for name, default, text in (
        (
            "out",
            None,
            "An .html page, or curves as .pdf, .svg or .png; RUN_DIR/report.html if unset.",
        ),
        ("metrics", "", "Those to draw; if unset, all on a page and the main two in a figure."),
        (
            "agent",
            None,
            "The one that plays; if unset, the run's or one of a sweep's best setting.",
        ),
        ("opponents", "", "As in random,mcts:1000; if unset, random and the run's eval_opponent."),
        *((name, str(option.default), option.help) for name, option in _OPTIONS.items()),
    ):
        absl_flags.DEFINE_string(name, default, text, flags)


def run(flags: absl_flags.FlagValues) -> None:
    run_dirs = [
        part
        for given in flags.run_dir or ()
        for part in ([given] if Path(given).expanduser().exists() else given.split(","))
        if part
    ]
    if not run_dirs:
        raise UserError("--run_dir is required.")
    options = {name: option.parse(name, getattr(flags, name)) for name, option in _OPTIONS.items()}
    options |= {name: getattr(flags, name) for name in ("out", "metrics", "agent", "opponents")}
    from lgan_jax.views.report import report

    print(report(run_dirs, **options))
