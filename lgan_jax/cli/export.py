"""Writes an agent to one small file, which plays without its run directory.

lgan export --agent=runs/first --out=first.npz
"""

from absl import flags as absl_flags

from lgan_jax.errors import UserError


def define(flags: absl_flags.FlagValues) -> None:
    absl_flags.DEFINE_string("agent", None, "A run, DIR@STEPS, or a sweep's member.", flags)
    absl_flags.DEFINE_string("out", None, "The file to write.", flags)


def run(flags: absl_flags.FlagValues) -> None:
    if not flags.agent or not flags.out:
        raise UserError("--agent and --out are required.")
    from lgan_jax.runs.loading import export

    export(flags.agent, flags.out)
    print(flags.out)
