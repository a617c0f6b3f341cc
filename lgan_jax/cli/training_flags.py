"""The flags that `train` and `sweep` share: every setting, and where to run."""

from absl import flags as absl_flags

from lgan_jax.config import SETTINGS, Config
from lgan_jax.defaults import TUNED_SETTINGS
from lgan_jax.errors import UserError


def define(flags: absl_flags.FlagValues) -> None:
    absl_flags.DEFINE_string("run_dir", None, "Where the run is kept. Required.", flags)
    # Every default is None, so that `config` can tell which settings were given.
    for name, setting in SETTINGS.items():
        choices = [*setting.choices, *["module:factory"] * setting.pluggable]
        notes = [", ".join(choices)] if setting.choices else []
        if setting.default not in (None, ""):
            notes.append(
                f"default: {setting.default}" + ", unless tuned" * (name in TUNED_SETTINGS)
            )
        define_flag = (
            absl_flags.DEFINE_boolean if setting.kind is bool else absl_flags.DEFINE_string
        )
        define_flag(name, None, setting.help + f" ({'; '.join(notes)})" * bool(notes), flags)
    absl_flags.DEFINE_integer(
        "cpu_devices",
        None,
        "Split the CPU into this many devices; one a core if unset.",
        1,
        256,
        flags,
    )
    absl_flags.DEFINE_boolean(
        "distributed", False, "Join a job that Slurm, MPI or a TPU pod describes.", flags
    )
    absl_flags.DEFINE_string(
        "coordinator", None, "Or join one by hand: process 0's host:port.", flags
    )
    absl_flags.DEFINE_integer(
        "num_processes", None, "With --coordinator: how many.", 1, None, flags
    )
    absl_flags.DEFINE_integer(
        "process_id", None, "With --coordinator: which, from 0.", 0, None, flags
    )


def config(flags: absl_flags.FlagValues) -> Config:
    if not flags.run_dir:
        raise UserError("--run_dir is required: it names the directory that keeps the run.")
    given = {name: flags[name].value for name in SETTINGS if flags[name].value is not None}
    return Config(**{name: SETTINGS[name].parse(name, str(text)) for name, text in given.items()})


def set_up_devices(flags: absl_flags.FlagValues) -> None:
    by_hand = (flags.coordinator, flags.num_processes, flags.process_id)
    if by_hand.count(None) not in (0, 3):
        raise UserError("--coordinator, --num_processes and --process_id go together.")
    if flags.coordinator and flags.process_id >= flags.num_processes:
        raise UserError(f"--process_id must be below --num_processes ({flags.num_processes}).")

    import jax

    from lgan_jax import devices

    devices.split_cpu(flags.cpu_devices)
    if flags.distributed or flags.coordinator:
        jax.distributed.initialize(*by_hand)
