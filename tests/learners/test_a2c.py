import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from lgan_jax.learners import parts
from lgan_jax.learners.a2c import log_probability_and_entropy
from tests.probes import train_in_memory
from tests.training.launching import STEADY


def test_the_written_out_derivatives_equal_autodiffs():
    rng = np.random.default_rng(0)
    odds, actions = rng.random((6, 5), np.float32) + 0.1, rng.integers(5, size=6)

    def plain(odds):
        logs = jax.nn.log_softmax(jnp.log(odds))
        return logs[np.arange(6), actions], -(jnp.exp(logs) * logs).sum(axis=1)

    def padded(odds):  # An illegal action changes nothing.
        return log_probability_and_entropy(jnp.pad(odds, ((0, 0), (0, 1))), actions)

    results = [jax.jit(lambda f=f: (f(odds), jax.jacrev(f)(odds)))() for f in (padded, plain)]
    chex.assert_trees_all_close(*results, atol=1e-5)


@pytest.mark.slow
def test_acting_and_learning_in_parts_changes_only_rounding(monkeypatch):
    _, whole, _ = train_in_memory(3, **STEADY)
    monkeypatch.setattr(parts, "_CACHED_ELEMENTS", 1)
    monkeypatch.setattr(parts, "_FEWEST_ROWS", 2)
    member, cut, _ = train_in_memory(3, **STEADY)
    assert parts.count_parts(STEADY["num_envs"], 1, member.network) == 4
    chex.assert_trees_all_close(cut, whole, atol=1e-5)
