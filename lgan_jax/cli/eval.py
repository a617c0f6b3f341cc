"""Plays an agent against an opponent in each seat, and reports the results with 95% intervals.

lgan eval --agent=runs/first --opponent=mcts:1000 --games=200
"""

from absl import flags as absl_flags

from lgan_jax.cli import match_flags
from lgan_jax.errors import UserError


def define(flags: absl_flags.FlagValues) -> None:
    string = absl_flags.DEFINE_string
    string("agent", None, f"Required: {match_flags.AGENTS}.", flags)
    string("opponent", "mcts:1000", "Likewise. A one-player game ignores it.", flags)
    string("mask", "", "A mask file, or 'builtin', that binds the agent on top of its own.", flags)
    string("opponent_mask", "", "The same for the opponent.", flags)
    match_flags.define(flags)


def run(flags: absl_flags.FlagValues) -> None:
    if not flags.agent or not flags.opponent:
        empty = "opponent" if flags.agent else "agent"
        raise UserError(f"--{empty} needs a value: {match_flags.AGENTS}.")
    options = match_flags.options(flags)
    from lgan_jax.arena.evaluation import evaluate

    result = evaluate(flags.agent, flags.opponent, opponent_mask=flags.opponent_mask, **options)
    match_flags.show(result, flags)
