"""Sets JAX up for a job. This must come before anything imports Pgx."""

import contextlib
import os
import platform
from pathlib import Path
from typing import Any

import jax

_MAX_CPU_DEVICES = 4  # Each repeats the fold and the optimiser, and all meet at every update.


def set_up() -> None:
    """Turns on the persistent compilation cache, unless the user has placed it already."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        home = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser()
        jax.config.update("jax_compilation_cache_dir", str(home / "lgan_jax"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


def split_cpu(count: int | None = None) -> None:
    """Makes each core a device, which training uses far better than XLA's own threads.

    Without a `count`, it yields to one that the user has set for JAX, or to a running backend.
    """
    chosen = jax.config.values["jax_num_cpu_devices"] > 0 or "device_count" in os.environ.get(
        "XLA_FLAGS", ""
    )
    if count or not chosen:
        with contextlib.suppress(RuntimeError):
            jax.config.update("jax_num_cpu_devices", count or min(cores(), _MAX_CPU_DEVICES))


def tight_loop_options() -> dict[str, Any]:
    """XLA's options for a program of many small steps, of which each core runs its own copy."""
    if jax.default_backend() != "cpu":
        return {}
    return {
        "xla_cpu_prefer_vector_width": 512,  # If the processor has such registers.
        "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",  # One step at a time.
    }


def describe() -> str:
    """The hardware, to go with a measured figure."""
    count, kind = jax.device_count(), jax.devices()[0].device_kind
    if kind == "cpu":
        count, kind = cores(), f"{platform.machine()} core"
    return f"{count} x {kind} with JAX {jax.__version__}"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
