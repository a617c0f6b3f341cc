import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from lgan_jax import LGAN, UserError
from lgan_jax.learners.a2c import log_probability_and_entropy
from lgan_jax.networks import encodings, fold, printed

BATCH, FEATURES, ACTIONS = 5, 14, 7
SMALL = {"d_model": 12, "heads": 3, "d_pos": 6, "critic": True}
rng = np.random.default_rng(0)
BOOLEAN = rng.random((BATCH, FEATURES)) < 0.4
REAL = (3 * rng.random((BATCH, FEATURES)) * BOOLEAN).astype(np.float32)
SIGNED = rng.normal(size=(BATCH, FEATURES)).astype(np.float32)
MIXED = np.where(np.isin(np.arange(FEATURES), (2, 9)), abs(SIGNED), BOOLEAN)
LEGAL = (rng.random((BATCH, ACTIONS)) < 0.6) & (np.arange(ACTIONS) != 3) | (np.arange(ACTIONS) == 0)
SOFT = (rng.random((BATCH, ACTIONS)) * LEGAL).astype(np.float32)
CASES = {
    "boolean": ({}, BOOLEAN, LEGAL),
    "real": ({"encoding": "3d", "grid": (2, 2, 3)}, REAL, LEGAL),
    "mixed": ({"real": (2, 9), "encoding": "learned", "learn_head_weights": True}, MIXED, LEGAL),
    "signed": ({"signed": True}, SIGNED, LEGAL),
    "negative": ({}, SIGNED, LEGAL),
    "never negative": ({"negative": False}, REAL, LEGAL),
    "soft gates": ({}, BOOLEAN, SOFT),
}


@pytest.fixture(autouse=True)
def pinned_precision():
    with jax.default_matmul_precision("highest"):
        yield


def make(case):
    options, features, mask = CASES[case]
    module = LGAN(**SMALL, **options)
    shapes = jax.eval_shape(module.init, jax.random.key(0), features, mask)
    draws = np.random.default_rng(1)
    return (
        module,
        jax.tree.map(lambda x: np.float32(draws.normal(size=x.shape)), shapes),
        features,
        mask,
    )


def as_printed(module, variables, features, mask):
    weights = module.apply(variables, FEATURES, ACTIONS, method="weights")
    states = np.float32(np.hstack([features, -features]).clip(0) if module.signed else features)
    w1, w2 = variables["params"]["w1"], variables["params"]["w2"]
    return (
        jax.vmap(lambda s, gate: printed.scores(weights, s, gate, module.epsilon))(states, mask),
        jax.vmap(lambda s: printed.value(weights, s, w1, w2))(states),
    )


def as_folded(module, variables, features, mask):
    return tuple(
        module.apply(variables, features, mask, method=name) for name in ("scores", "value")
    )


def outputs_and_gradients(function, case):
    module, variables, features, mask = make(case)

    def loss(variables):
        scores, values = function(module, variables, features, mask)
        return jnp.sin(scores).sum() + jnp.sin(values).sum(), (scores, values)

    return jax.jit(jax.grad(loss, has_aux=True))(variables)


@pytest.mark.parametrize("case", CASES)
def test_folded_equals_printed(case):
    results = [outputs_and_gradients(function, case) for function in (as_folded, as_printed)]
    chex.assert_trees_all_close(*results, rtol=1e-4, atol=1e-4)


def test_blocks_change_nothing(monkeypatch):
    whole = outputs_and_gradients(as_folded, "mixed")
    monkeypatch.setattr(fold, "_BLOCK_ELEMENTS", 100)
    chex.assert_trees_all_close(
        outputs_and_gradients(as_folded, "mixed"), whole, rtol=1e-4, atol=1e-4
    )


@pytest.mark.parametrize(("case", "copies"), [("boolean", 1), ("boolean", 2), ("signed", 1)])
def test_one_actions_score_equals_its_entry(case, copies):
    module, variables, features, mask = make(case)
    features, mask = np.tile(features, (copies, 1)), np.tile(mask, (copies, 1))
    actions = ACTIONS - 1 - mask[:, ::-1].argmax(axis=1)
    apply = jax.jit(module.apply, static_argnames="method")
    np.testing.assert_allclose(
        apply(variables, features, mask, actions, method="score_of"),
        apply(variables, features, mask, method="scores")[np.arange(len(mask)), actions],
        rtol=1e-5,
    )


@pytest.mark.parametrize("case", ["boolean", "real"])
def test_an_illegal_action_scores_zero_and_its_embedding_gets_no_gradient(case):
    gradients, (scores, _) = outputs_and_gradients(as_folded, case)
    assert (scores[~LEGAL] == 0).all() and (scores[LEGAL] > 0).all()
    moved = abs(gradients["params"]["embeddings"]).sum(axis=1) != 0
    assert moved.tolist() == LEGAL.any(axis=0).tolist()
    assert not moved[3]


def test_the_output_is_the_log_score():
    module, variables, features, mask = make("boolean")
    outputs = jax.jit(module.apply)(variables, features, mask)
    assert np.isneginf(outputs[~mask]).all()
    np.testing.assert_allclose(
        np.exp(outputs), as_printed(module, variables, features, mask)[0], rtol=1e-4
    )


def test_gating_gives_the_same_gradients_as_masking_afterwards():
    module, variables, features, mask = make("boolean")

    def loss(variables, gate):
        logits = jnp.where(mask, module.apply(variables, features, gate), -jnp.inf)
        return jax.nn.log_softmax(logits)[:, 0].sum()

    gradient = jax.jit(jax.grad(loss))
    chex.assert_trees_all_equal(gradient(variables, mask), gradient(variables, np.ones_like(mask)))


@pytest.mark.parametrize("case", ["mixed", "signed"])
def test_contributions_and_epsilon_sum_to_the_score(case):
    module, variables, features, mask = make(case)
    apply = jax.jit(module.apply, static_argnames="method")
    parts, epsilon = apply(variables, features[0], mask[0], method="attribute")
    scores = apply(variables, features[0], mask[0], method="scores")
    np.testing.assert_allclose(parts.sum(axis=(0, 2)) + epsilon, scores, rtol=1e-5)


def test_no_gradient_is_nan_with_one_legal_action_or_at_the_end_of_a_game():
    module, variables, _, _ = make("boolean")
    # Pgx makes every action legal at a terminal state; the last row has no feature on.
    features = np.vstack([BOOLEAN[:2], np.zeros(FEATURES, bool)])
    mask = np.array([np.arange(ACTIONS) == 0, np.ones(ACTIONS, bool), np.arange(ACTIONS) == 0])

    def loss(variables):
        odds = module.apply(variables, features, mask, method="scores")
        log_probability, entropy = log_probability_and_entropy(odds, np.zeros(3, int))
        q = module.apply(variables, features, mask).max(axis=1)
        return (log_probability + entropy + q).sum()

    chex.assert_tree_all_finite(jax.jit(jax.grad(loss))(variables))


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 406_016),
        ({"learn_head_weights": True}, 406_020),
        ({"critic": True}, 406_016 + 512 + 192),
    ],
)
def test_parameter_count_at_the_papers_sizes(options, count):
    inputs = np.zeros(192, bool), np.ones(768, bool)
    shapes = jax.eval_shape(LGAN(**options).init, jax.random.key(0), *inputs)
    assert sum(leaf.size for leaf in jax.tree.leaves(shapes)) == count


def test_sinusoids_follow_the_formula():
    expected = [np.sin(3), np.cos(3), np.sin(3 / 10), np.cos(3 / 10)]
    np.testing.assert_allclose(encodings.encode_1d(5, 4, base=100)[3], expected, rtol=1e-6)


def test_the_3d_encoding_puts_plane_row_and_column_side_by_side():
    table = encodings.encode_3d(26, 24, 50, (2, 3, 4), channels=2)
    parts = [encodings.encode_1d(4, size, 50)[at] for size, at in ((4, 1), (10, 2), (10, 3))]
    np.testing.assert_array_equal(table[23], np.concatenate(parts))
    assert len(np.unique(table, axis=0)) == 52


def test_heads_must_divide_d_model():
    with pytest.raises(UserError, match=r"heads \(5\) must divide"):
        LGAN(heads=5).init(jax.random.key(0), BOOLEAN, LEGAL)
