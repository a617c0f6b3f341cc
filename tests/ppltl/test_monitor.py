import random

import jax
import numpy as np
import pytest

from lgan_jax import UserError, ppltl
from lgan_jax.ppltl.formula import FormulaReader
from lgan_jax.ppltl.monitor import Monitor
from tests.ppltl.formulas import NAMES, by_definition, by_reelay, random_formula, written


def monitor_of(*texts):
    reader = FormulaReader(NAMES)
    return Monitor(reader.circuit, [reader.read(text, "test").wire for text in texts])


@pytest.mark.parametrize(
    ("oracle", "count", "runs"),
    [
        (by_definition, 500, 8),
        (by_reelay, 50, 2),  # Making one of its monitors is slow.
        pytest.param(by_reelay, 300, 4, marks=pytest.mark.slow),
    ],
)
def test_random_formulas_equal_the_oracle(oracle, count, runs):
    rng = random.Random(count)
    formulas = [random_formula(rng, rng.randrange(1, 6)) for _ in range(count)]
    monitor = monitor_of(*map(written, formulas))
    # Rare and common atoms give the long runs that tell temporal operators apart.
    draws = np.random.default_rng(count)
    rates = draws.choice([0.15, 0.5, 0.85], (runs, 1, len(NAMES)))
    traces = draws.random((runs, 14, len(NAMES))) < rates
    order = [NAMES.index(name) for name in monitor.atoms]
    outputs = np.asarray(jax.jit(jax.vmap(monitor.run))(traces[..., order]))
    for trace, ours in zip(traces, outputs, strict=True):
        named = dict(zip(NAMES, trace.T.tolist(), strict=True))
        for formula, truths in zip(formulas, ours.T, strict=True):
            assert truths.tolist() == oracle(formula, named), written(formula)


def test_evaluate():
    trace = {"a": [1, 1, 0, 1], "b": np.array([0, 1, 0, 0], bool), "unused": [0, 0, 0, 0]}
    assert ppltl.evaluate("a S b | Y !a", trace).tolist() == [False, True, False, True]
    assert ppltl.evaluate("true", trace).tolist() == [True] * 4
    assert ppltl.evaluate("O a", {"a": []}).shape == (0,)


@pytest.mark.parametrize("trace", [{}, {"a": [1], "b": [1, 0]}, {"a": [[1]]}, {"a": 1}])
def test_evaluate_refuses_a_ragged_trace(trace):
    with pytest.raises(UserError, match="one length"):
        ppltl.evaluate("a", trace)


@pytest.mark.parametrize(
    ("texts", "bits"),
    [
        (["a & b"], 0),
        (["O a", "H !a", "true S a", "O (a & a)"], 1),
        (["Y (a & b)", "Y (b & a)", "WY !(a & b)"], 1),
        (["Y[5] a", "Y Y a"], 5),
        (["O[5] a"], 4),
        (["true | O a"], 0),
    ],
)
def test_one_bit_for_each_distinct_temporal_subformula(texts, bits):
    assert monitor_of(*texts).num_bits == bits


def test_the_program_is_the_same_size_for_any_circuit():
    def operations(count):
        rng = random.Random(0)
        monitor = monitor_of(*(written(random_formula(rng, 4)) for _ in range(count)))
        inputs = np.zeros(monitor.num_bits, bool), np.zeros(len(monitor.atoms), bool)
        text = jax.jit(monitor.step).lower(*inputs).as_text()
        return text.count("stablehlo.") - text.count("stablehlo.constant")  # Equal ones may merge.

    assert operations(300) == operations(30)
