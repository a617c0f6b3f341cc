"""Each shortcut that a built network takes, against the long way."""

import dataclasses

import chex
import jax
import numpy as np
import pytest

from lgan_jax import Config, UserError
from lgan_jax.games.registry import make_game
from lgan_jax.networks.build import make_network
from lgan_jax.networks.matmul import convolve
from lgan_jax.networks.network import pick
from lgan_jax.networks.planes import feature_product
from lgan_jax.networks.tying import tie_symmetries
from lgan_jax.task import Task, View
from tests.games.random_games import over_states, random_games, seats

GAME = make_game("tic_tac_toe")


@pytest.fixture(autouse=True)
def pinned_precision():
    with jax.default_matmul_precision("highest"):
        yield


@pytest.fixture(scope="module")
def views():
    """The first four plies of some games, so that the seats take turns."""
    states, _ = random_games(GAME.env, 16, 129)
    whole = View(over_states(GAME.features.read, states), states.legal_action_mask, seats(states))
    return View(*(field[:, :4].reshape(64, *field.shape[2:]) for field in whole))


def built(**settings):
    network = make_network(Config(game="tic_tac_toe", d_model=8, width=8, **settings), Task(GAME))
    rng = np.random.default_rng(0)
    shapes = jax.eval_shape(network.init, jax.random.key(0))
    return network, jax.tree.map(lambda x: rng.standard_normal(x.shape, np.float32), shapes)


def outputs(network, params, views):
    return np.array(jax.jit(lambda *x: network.apply(network.prepare(x[0]), x[1]))(params, views))


@pytest.mark.parametrize("net", ["lgan", "linear", "mlp"])
def test_taken_outputs_and_seats_in_turn_equal_the_whole_forward_pass(net, views):
    network, params = built(net=net, algo="dqn", dueling=False, per_seat=True, sharpness=2)
    actions = views.legal.argmax(axis=1)
    ways = [
        lambda params: pick(network.apply(network.prepare(params), views), actions),
        lambda params: network.taken(params, views, actions),
        lambda params: network.in_turn.taken(params, views, actions),
    ]
    results = jax.jit(
        lambda params: [
            (way(params), jax.grad(lambda x, way=way: (way(x) ** 2).mean())(params)) for way in ways
        ]
    )(params)
    chex.assert_trees_all_close(*results, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("net", ["lgan", "linear"])
def test_a_symmetric_network_averages_the_plain_one_over_all_views(net, views):
    tied, params = built(net=net, symmetric=True, sharpness=1)
    plain, _ = built(net=net, symmetric=False, sharpness=1)
    views = views._replace(legal=np.ones_like(views.legal))
    to_scores = np.exp if net == "lgan" else np.asarray
    each = [to_scores(outputs(plain, params, views))]
    for squares, actions in GAME.symmetries:
        turned = np.empty((64, 3, 9), bool)
        turned[..., squares] = views.features.reshape(64, 3, 9)
        seen = outputs(plain, params, views._replace(features=turned.reshape(64, -1)))
        each.append(to_scores(seen)[:, actions])
    scores = to_scores(outputs(tied, params, views))
    np.testing.assert_allclose(scores, np.mean(each, axis=0), rtol=1e-4, atol=1e-5)

    last = View(*(field[-1] for field in views))
    parts, epsilon = jax.jit(lambda: tied.attribute(tied.prepare(params), last))()
    np.testing.assert_allclose(parts.sum((0, 2)) + epsilon, scores[-1], rtol=1e-4, atol=1e-5)


def test_the_policy_is_the_softmax_of_the_outputs_at_any_sharpness(views):
    network, params = built(sharpness=64)
    assessed = jax.jit(lambda: network.assess(network.prepare(params), views))()
    odds = np.array(network.odds(assessed.scores))
    expected = jax.nn.softmax(assessed.outputs)
    np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), expected, atol=1e-4)


def test_skipping_implied_planes_changes_no_product():
    rng = np.random.default_rng(0)
    features = dataclasses.replace(GAME.features, grid=(5, 3, 3), uniform_planes=(3,))
    pieces = np.eye(3)[rng.integers(3, size=(20, 9))].swapaxes(1, 2).reshape(20, -1)
    uniform, others = rng.integers(2, size=(20, 1)).repeat(9, 1), rng.random((20, 9 + 4))
    inputs, weights = np.hstack([pieces, uniform, others]), rng.normal(size=(49, 7))
    product = jax.jit(feature_product(features))(inputs, weights)
    np.testing.assert_allclose(product, inputs @ weights, atol=1e-5)


def test_the_cpus_convolution_equals_xlas(monkeypatch):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(2, 4, 5, 3)), rng.normal(size=(3, 3, 3, 6))
    results = []
    for backend in ("cpu", "gpu"):
        monkeypatch.setattr(jax, "default_backend", lambda backend=backend: backend)
        squares = jax.value_and_grad(lambda *x: (convolve(*x) ** 2).mean(), argnums=(0, 1))
        results.append(jax.jit(squares)(*inputs))
    chex.assert_trees_all_close(*results, rtol=1e-4, atol=1e-5)


def test_symmetric_is_refused_where_it_cannot_work():
    with pytest.raises(UserError, match="needs net=lgan or linear"):
        Config(net="mlp", symmetric=True)
    with pytest.raises(UserError, match="kuhn_poker lists none"):
        make_network(Config(symmetric=True), Task(make_game("kuhn_poker")))


def test_a_ties_gradient_is_its_transpose():
    quarter_turn = dataclasses.replace(
        GAME, symmetries=GAME.symmetries[4:5]
    )  # Not its own inverse.
    table, slopes = np.random.default_rng(0).normal(size=(2, 27, 9)).astype(np.float32)
    for game in (GAME, quarter_turn):
        tied, pull_back = jax.vjp(tie_symmetries(Task(game)), table)
        assert np.vdot(tied, slopes) == pytest.approx(np.vdot(table, *pull_back(slopes)), abs=1e-4)
