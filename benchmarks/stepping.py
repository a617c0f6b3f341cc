"""Prints the plies a second of random moves in `breakthrough`, or in `pgx`'s Go 7x7."""

import sys
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from benchmarks.timing import measure
from lgan_jax import devices

ENVS, PLIES = 1024, 64


def random_stepping(env: Any) -> float:
    """Plies a second of random moves on all devices, with masks, observations and restarts."""
    from lgan_jax.learners.sampling import sample

    def ply(states: Any, uniform: Array) -> tuple[Any, Array]:
        states = jax.vmap(env.step)(states, sample(jnp.float32(states.legal_action_mask), uniform))
        restart = jax.vmap(
            lambda new, old: jax.tree.map(lambda *x: jnp.where(old.terminated, *x), new, old)
        )
        return restart(fresh, states), states.observation

    by_env = jax.NamedSharding(jax.sharding.Mesh(jax.devices(), "envs"), jax.P("envs"))
    fresh = jax.jit(jax.vmap(env.init), out_shardings=by_env)(
        jax.random.split(jax.random.key(0), ENVS)
    )
    uniforms = jax.random.uniform(jax.random.key(1), (PLIES, ENVS))

    def speed(options: dict[str, Any]) -> float:
        play = jax.jit(lambda states: jax.lax.scan(ply, states, uniforms), compiler_options=options)
        return ENVS * PLIES / measure(lambda: play(fresh)).seconds

    return max(speed({}), speed(devices.tight_loop_options()))  # Training has those options.


if __name__ == "__main__":
    devices.set_up()
    devices.split_cpu()
    from pgx.go import Go  # Only now: it starts JAX's backend.

    from lgan_jax import make

    print(random_stepping(Go(size=7) if sys.argv[1] == "pgx" else make(sys.argv[1])))
