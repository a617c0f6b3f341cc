"""Plays you against an agent in the terminal, and gives the main reasons for each reply.

lgan play --agent=runs/first --seat=second
lgan play --agent=mcts:1000 --game=connect_four
"""

from absl import flags as absl_flags

from lgan_jax.config import SETTINGS
from lgan_jax.errors import UserError
from lgan_jax.views.options import SEED


def define(flags: absl_flags.FlagValues) -> None:
    for name, default, text in (
        ("agent", "", "A run, an exported file, random, mcts:N or any other agent. Required."),
        ("seat", "first", "Yours: first, second, or the name of your pieces, such as white."),
        ("game", None, "The game, for an agent that was not trained on one."),
        ("komi", "", "Go's komi; if unset, the agent's own."),
        ("seed", "", f"{SEED.help} A new one for each game if unset."),
        ("mask", "", "A mask to add to the agent's own."),
        ("opponent_mask", "", "A mask that binds you."),
        ("svg", "", "Keep a picture of the position in this file: Pgx's, if there is no board."),
    ):
        absl_flags.DEFINE_string(name, default, text, flags)


def run(flags: absl_flags.FlagValues) -> None:
    if not flags.agent:
        raise UserError("--agent is required.")
    seed = SEED.parse("seed", flags.seed) if flags.seed else None
    komi = SETTINGS["komi"].parse("komi", flags.komi) if flags.komi else None
    from lgan_jax.views.play import play

    asked = {
        name: getattr(flags, name) for name in ("seat", "game", "mask", "opponent_mask", "svg")
    }
    play(flags.agent, seed=seed, komi=komi, **asked)
