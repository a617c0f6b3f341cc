"""Targets against their definition, on random plies of three seats that take turns at random."""

import operator

import jax
import numpy as np
import pgx
import pytest

from lgan_jax import Config, Game
from lgan_jax.learners.learner import Ply
from lgan_jax.learners.replay import Replay
from lgan_jax.learners.returns import credit, lambda_returns
from lgan_jax.task import Task, View

DISCOUNT = 0.9


def random_plies(rng, shape, seats):
    ending = rng.choice(3, shape, p=[0.8, 0.1, 0.1])
    rewards = rng.normal(size=(*shape, seats)).astype(np.float32) * (ending != 2)[..., None]
    if seats == 2:
        rewards[..., 1] = -rewards[..., 0]
    return rng.integers(seats, size=shape), rewards, ending == 1, ending == 2


def next_decision(t, seat, rewards, terminated, cut, negamax):
    """The mover's rewards until then, and its time: "end", or None if it is never seen."""
    total = 0.0
    for now in range(t, len(seat)):
        if now > t and (negamax or seat[now] == seat[t]):
            return total, now
        if cut[now]:
            break
        total += rewards[now, seat[t]]
        if terminated[now]:
            return total, "end"
    return total, None


@pytest.mark.parametrize(("seats", "negamax"), [(1, False), (2, True), (2, False), (3, False)])
def test_lambda_returns_equal_their_definition(seats, negamax):
    rng = np.random.default_rng(seats)
    plies = seat, rewards, terminated, cut = random_plies(rng, (300,), seats)
    cut[-1], terminated[-1] = True, False
    values = rng.normal(size=300).astype(np.float32)

    def expected(t):
        total, then = next_decision(t, *plies, negamax)
        if then is None or t >= 300 - (1 if negamax else seats):
            return None
        if then == "end":
            return total
        later = expected(then)
        blend = values[then] if later is None else 0.3 * values[then] + 0.7 * later
        return total + DISCOUNT * (1 if seat[then] == seat[t] else -1) * blend

    targets, usable = jax.device_get(
        lambda_returns(credit(seat, rewards, negamax), values, terminated, cut, DISCOUNT, 0.7)
    )
    wanted = [expected(t) for t in range(300)]
    assert usable.tolist() == [target is not None for target in wanted]
    np.testing.assert_allclose(targets[usable], [x for x in wanted if x is not None], atol=1e-4)


def group_keys(replay):
    return jax.random.split(jax.random.key(0), replay.groups)


@pytest.mark.parametrize(("n_step", "negamax"), [(1, True), (3, True), (1, False), (3, False)])
def test_replay_returns_what_was_added_with_its_successor(n_step, negamax):
    rng = np.random.default_rng(n_step)
    task = Task(Game(pgx.make("backgammon")))  # For its shapes: 34 real features, 156 actions.
    config = Config(num_envs=6, rollout=10, replay_size=180, batch_size=400, n_step=n_step)
    replay = Replay(config, task, negamax)
    seat, rewards, terminated, cut = random_plies(rng, (50, 6), 2)
    features = rng.integers(-15, 16, (50, 6, 34))
    legal = rng.random((50, 6, 156)) < 0.5
    ids = np.arange(300).reshape(50, 6)
    plies = Ply(View(features, legal, seat), ids, rewards, terminated, cut)

    @jax.jit
    def fill_and_sample():
        ring = replay.init()
        for round in range(5):  # The ring holds three rounds, so it wraps.
            rollout = jax.tree.map(operator.itemgetter(slice(10 * round, 10 * round + 10)), plies)
            ring = replay.add(ring, rollout, round)
        return jax.tree.map(lambda x: x[0], replay.sample(ring, 4, group_keys(replay), 1, DISCOUNT))

    batch = jax.device_get(fill_and_sample())
    assert {20, 49} <= set(batch.action // 6) <= set(range(20, 50))
    for index, (t, env) in enumerate(zip(*np.divmod(batch.action, 6), strict=True)):
        history = seat[:, env], rewards[:, env], terminated[:, env], cut[:, env]
        reward, factor, now = 0.0, 1.0, t
        for _ in range(n_step):
            total, then = next_decision(now, *history, negamax)
            if then is None:
                break
            reward += factor * total
            factor *= 0 if then == "end" else DISCOUNT * (-1) ** (seat[then, env] ^ seat[now, env])
            now = then
            if then == "end":
                break
        np.testing.assert_array_equal(batch.view.features[index], features[t, env])
        assert batch.usable[index] == (now != t)
        if now != t:
            assert (batch.reward[index], batch.factor[index]) == pytest.approx(
                (reward, factor), abs=1e-5
            )
        if now not in (t, "end"):
            np.testing.assert_array_equal(batch.next_view.legal[index], legal[now, env])


def test_with_a_network_for_each_seat_the_seats_take_a_batchs_rows_in_turn():
    config = Config(num_envs=6, rollout=50, replay_size=600, batch_size=400, per_seat=True)
    replay = Replay(config, Task(Game(pgx.make("backgammon"))), negamax=False)
    seat, *rest = random_plies(np.random.default_rng(0), (50, 6), 2)
    view = View(np.zeros((50, 6, 34)), np.ones((50, 6, 156), bool), seat)

    @jax.jit
    def fill_and_sample():
        ring = replay.add(replay.init(), Ply(view, seat, *rest), 0)
        return replay.sample(ring, 0, group_keys(replay), 3, DISCOUNT)

    batch = jax.device_get(fill_and_sample())
    assert batch.usable.mean() > 0.5
    for view in (batch.view, batch.next_view):
        assert (view.seat == np.arange(400) % 2)[batch.usable].all()
