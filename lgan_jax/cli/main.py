"""The `lgan` command: picks a subcommand, parses its flags and reports mistakes.

A subcommand is a module here with a docstring, `define(flags)` and `run(flags)`. It imports JAX
only inside `run`, so that help is instant and devices can still be set up.
"""

import importlib
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from absl import flags as absl_flags

from lgan_jax.cli.parsing import describe, parse
from lgan_jax.errors import Interrupted, UserError, did_you_mean

COMMANDS = {
    "train": "Train an agent by self-play, or resume its training.",
    "sweep": "Train many seeds and settings in one compiled program.",
    "eval": "Play an agent against an opponent, in each seat.",
    "tournament": "Play a round robin and rate the agents.",
    "explain": "Show why an agent prefers each move in a position.",
    "report": "Write an HTML report of a run, or a figure of learning curves.",
    "play": "Play against an agent in the terminal.",
    "check": "Check a mask before training with it.",
    "export": "Write an agent to one small file.",
}
EXIT_RESUMABLE = 75  # EX_TEMPFAIL: a job script can requeue on it.
_HELP = {"-h", "-help", "--help", "--helpfull", "--helpshort", "help"}


def _overview() -> str:
    rows = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    return f"usage: lgan COMMAND [--flag=value ...]\n\n{rows}\n\n`lgan COMMAND --help` lists flags."


def _dispatch(arguments: Sequence[str]) -> int | None:
    if not arguments or arguments[0] in _HELP:
        print(_overview())
        return 0
    name, *rest = arguments
    if name not in COMMANDS:
        raise UserError(f"Unknown command {name!r}.{did_you_mean(name, COMMANDS)} See lgan --help.")
    command = importlib.import_module(f"lgan_jax.cli.{name}")
    flags = absl_flags.FlagValues()
    command.define(flags)
    if _HELP.intersection(rest):
        print(f"usage: lgan {name} [--flag=value ...]\n\n{command.__doc__}\n{describe(flags)}")
        return 0
    parse(flags, rest)
    from lgan_jax import devices

    devices.set_up()
    return command.run(flags)


def main(arguments: Sequence[str] | None = None) -> int:
    # As with `python -m`, a `module:factory` can be in the working directory.
    sys.path.append(str(Path.cwd()))
    # When a read fails, Orbax logs every request that it abandons, after our own message.
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)
    try:
        return _dispatch(sys.argv[1:] if arguments is None else arguments) or 0
    except (UserError, OSError) as error:
        print(f"lgan: {error}", file=sys.stderr)
        return 1
    except Interrupted as stopped:
        print(f"lgan: {stopped}", file=sys.stderr)
        return EXIT_RESUMABLE
    except KeyboardInterrupt:
        return 130
