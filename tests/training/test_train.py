import dataclasses
import json

import chex
import flax.linen as nn
import jax
import numpy as np
import optax
import pgx
import pytest

from benchmarks.workloads import as_flags
from lgan_jax import Config, UserError, evaluate, load_agent, load_metrics, make_game, train
from lgan_jax.runs.checkpoints import saved_steps
from lgan_jax.runs.loading import load_policy
from tests.probes import train_in_memory
from tests.training.launching import DQN, TINY, final_arrays, metric_rows


def test_a_seed_fixes_the_run_and_neither_evaluating_nor_pausing_changes_it(tmp_path):
    plain, watched, other = (tmp_path / name for name in "abc")
    train(Config(**TINY, steps=640), plain)
    train(Config(**TINY, steps=320, eval_every=160, eval_games=4), watched)
    train(Config(steps=640), watched)
    train(Config(**TINY, steps=640, seed=1), other)

    chex.assert_trees_all_equal(final_arrays(plain), final_arrays(watched))
    rows = metric_rows(watched)
    assert [row["plies"] for row in rows if row.pop("eval_score", None) is not None] == [
        160,
        320,
        480,
        640,
    ]
    assert rows == metric_rows(plain) != metric_rows(other)


def test_the_run_directory_holds_config_metrics_events_and_checkpoints(tmp_path, lgan):
    code, out, _ = lgan("train", f"--run_dir={tmp_path}", *as_flags(TINY | DQN), "--steps=640")
    assert code == 0 and "640 plies" in out
    saved = json.loads((tmp_path / "config.json").read_text())
    assert (saved["format"], saved["settings"]["algo"]) == (1, "dqn")
    assert saved["versions"]["jax"] == jax.__version__
    assert [row.plies for row in load_metrics(tmp_path) if row.metric == "max_q"] == list(
        range(32, 641, 32)
    )
    [events] = (tmp_path / "tensorboard").iterdir()
    assert events.read_bytes().count(b"max_q") == 20
    assert saved_steps(tmp_path)[-1] == load_policy(tmp_path).steps == 640


def test_the_last_few_checkpoints_and_the_best_are_kept(tmp_path, monkeypatch):
    scores = iter([0.1, 0.9, 0.5, 0.4, 0.3])
    monkeypatch.setattr("lgan_jax.training.loop.score", lambda policy: next(scores))
    train(
        Config(**TINY, steps=160, eval_every=32, checkpoint_seconds=0, keep_checkpoints=2), tmp_path
    )
    assert saved_steps(tmp_path) == [64, 128, 160]
    assert load_policy(f"{tmp_path}@best").steps == 64


def test_minutes_count_across_resumes(tmp_path):
    spent = train(Config(**TINY, minutes=1e-4), tmp_path).steps
    assert train(Config(**TINY, minutes=1e-4), tmp_path).steps == spent > 0
    assert train(Config(steps=spent + 32), tmp_path).steps == spent + 32


def test_a_nan_loss_stops_the_run_and_leaves_a_good_checkpoint(tmp_path, lgan):
    flags = as_flags(TINY | {"learning_rate": 1e30, "steps": 640})
    code, _, err = lgan("train", f"--run_dir={tmp_path}", *flags)
    assert code == 1 and "NaN" in err
    chex.assert_tree_all_finite(load_policy(tmp_path).params)


def test_a_dead_end_stops_the_run_and_shows_the_moves(tmp_path):
    mask = tmp_path / "stuck.mask"
    mask.write_text("allow *: start\nallow a?, c?, b1: false\nallow b3: opp(b2)")
    with pytest.raises(UserError, match="no action after b2,b3\\."):
        train(Config(**TINY, mask=str(mask)), tmp_path / "run")


class Tiny(nn.Module):
    actions: int

    @nn.compact
    def __call__(self, features, legal):
        return nn.Dense(self.actions)(features)


def test_objects_train_and_are_asked_for_again(tmp_path):
    game = dataclasses.replace(make_game("tic_tac_toe"), name="mine")
    objects = {"game": game, "net": Tiny(9), "optimizer": optax.sgd(0.1)}
    trained = train(Config(**TINY | objects, steps=64), tmp_path)
    with pytest.raises(UserError, match="game was a Python object"):
        load_agent(tmp_path)
    agent = load_agent(tmp_path, game=game, net=Tiny(9))
    chex.assert_trees_all_equal(agent.policy.params, trained.params)
    assert train(Config(**objects, steps=96), tmp_path).steps == 96


def test_a_configuration_that_cannot_fit_is_refused_with_the_estimate(tmp_path):
    with pytest.raises(UserError, match=r"needs about [\d,.]+ GiB"):
        train(Config(num_envs=100_000_000), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "net", ["mlp", *(pytest.param(net, marks=pytest.mark.slow) for net in ("linear", "resnet"))]
)
@pytest.mark.parametrize("algo", ["a2c", pytest.param("dqn", marks=pytest.mark.slow)])
def test_each_baseline_takes_a_few_updates(net, algo):
    sums = train_in_memory(4, **TINY | DQN | {"algo": algo}, net=net, width=8, blocks=1)[2]
    assert 0 < sums["grad_norm"] < np.inf


QUICK = {("kuhn_poker", "dqn")}


@pytest.mark.parametrize(
    ("game", "algo"),
    [
        pytest.param(game, algo, marks=() if (game, algo) in QUICK else pytest.mark.slow)
        for game in pgx.available_envs()
        for algo in ("a2c", "dqn")
    ],
)
def test_every_pgx_game_trains_and_evaluates(game, algo, tmp_path):
    small = {"game": game, "algo": algo, "num_envs": 2, "batch_size": 2, "warmup": 0}
    policy = train(Config(**TINY | DQN | small, steps=24, log_every=8), tmp_path)
    rows = metric_rows(tmp_path)
    assert len(rows) == 3 and np.isfinite([row["loss"] for row in rows]).all()
    assert any(row["grad_norm"] > 0 for row in rows)
    assert np.isfinite(evaluate(policy, "random", games=1).score)
