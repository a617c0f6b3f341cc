"""Plays a round robin, and prints the first seat's wins and Bradley-Terry ratings.

lgan tournament --agents=runs/a,runs/b,mcts:100
lgan tournament --agents=runs/a                      (all the checkpoints of one run)
"""

from absl import flags as absl_flags

from lgan_jax.cli import match_flags
from lgan_jax.errors import UserError


def define(flags: absl_flags.FlagValues) -> None:
    absl_flags.DEFINE_list("agents", [], f"Required. Each is {match_flags.AGENTS}.", flags)
    absl_flags.DEFINE_string("mask", "", "A mask file, or 'builtin', added for all agents.", flags)
    match_flags.define(flags)


def run(flags: absl_flags.FlagValues) -> None:
    agents = [spec for spec in flags.agents if spec]
    if not agents:
        raise UserError("--agents is required: two or more, with commas, or one run directory.")
    options = match_flags.options(flags)
    from lgan_jax.arena.tournament import tournament

    match_flags.show(tournament(agents, **options), flags)
