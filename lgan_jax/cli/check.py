"""Check a mask before training with it.

Reports the monitor's size, rules that never or always bite, and dead ends. On a small game it
explores every reachable state, and proves --invariant or prints a shortest counterexample.
Elsewhere it samples. The exit code is 1 after a counterexample or a dead end that would stop a run.
"""

import dataclasses
import json

from absl import flags as absl_flags

from lgan_jax.errors import UserError
from lgan_jax.safety.limits import EPISODES, MAX_STATES, SEED

_NUMBERS = {"max_states": MAX_STATES, "episodes": EPISODES, "seed": SEED}


def define(flags: absl_flags.FlagValues) -> None:
    for name, default, text in (
        ("game", "breakthrough", "A built-in game, any Pgx id, or module:factory."),
        ("mask", None, "A mask file, 'builtin' or 'builtin:NAME'."),
        ("invariant", None, "A formula that must hold after every ply, such as '!violation'."),
        ("moves", None, "Play these moves, as in a7-a6,b2-b3, and explain what is forbidden."),
        *((name, str(setting.default), setting.help) for name, setting in _NUMBERS.items()),
    ):
        absl_flags.DEFINE_string(name, default, text, flag_values=flags)
    absl_flags.DEFINE_bool("json", False, "Print one JSON object.", flag_values=flags)


def run(flags: absl_flags.FlagValues) -> int:
    if not flags.mask:
        raise UserError("check needs --mask=FILE or --mask=builtin.")
    numbers = {name: each.parse(name, getattr(flags, name)) for name, each in _NUMBERS.items()}

    from lgan_jax.safety.checker import check

    report = check(flags.game, flags.mask, invariant=flags.invariant, moves=flags.moves, **numbers)
    verdicts = {"passed": report.passed, "proved": report.proved}
    print(json.dumps(verdicts | dataclasses.asdict(report)) if flags.json else report)
    return int(not report.passed)
