import csv

import chex
import pytest

from benchmarks.workloads import as_flags
from lgan_jax import Config, UserError, load_metrics, sweep, train
from lgan_jax.runs.directory import groups
from lgan_jax.runs.loading import load_policy
from tests.training.launching import STEADY, TINY

BASE = TINY | {"steps": 320, "eval_games": 4}


def members(directory):
    return sorted(sorted(manifest.members) for manifest in groups(directory).values())


def test_a_member_equals_the_single_run_and_a_diverging_one_is_marked(tmp_path, lgan, monkeypatch):
    monkeypatch.setattr("lgan_jax.training.program.count_parts", lambda n, *_: max(1, n // 2))
    grid = ["--seeds=2", "--vary=learning_rate=3e-3,1e30"]
    base = BASE | {"optimizer": STEADY["optimizer"]}
    code, out, _ = lgan("sweep", f"--run_dir={tmp_path / 'sweep'}", *as_flags(base), *grid)
    assert code == 0 and len(members(tmp_path / "sweep")) == 1

    alone = train(Config(**base, learning_rate=3e-3, seed=1), tmp_path / "run")
    member = load_policy(tmp_path / "sweep/learning_rate=0.003/seed=1")
    chex.assert_trees_all_close(member.params, alone.params, atol=1e-5)
    assert member.config.seed == 1
    chex.assert_tree_all_finite(load_policy(tmp_path / "sweep/learning_rate=1e+30/seed=0").params)

    rows = list(csv.DictReader((tmp_path / "sweep/summary.csv").read_text().splitlines()))
    assert [(row["settings"], row["seeds"], row["failed"]) for row in rows] == [
        ("learning_rate=0.003", "2", "0"),
        ("learning_rate=1e+30", "0", "2"),
    ]
    assert float(rows[0]["low"]) <= float(rows[0]["score"]) <= float(rows[0]["high"])
    assert out.index("learning_rate=0.003") < out.index("learning_rate=1e+30")
    finished = {
        (row.settings, row.seed) for row in load_metrics(tmp_path / "sweep") if row.plies == 320
    }
    assert finished == {("learning_rate=0.003", 0), ("learning_rate=0.003", 1)}
    with pytest.raises(UserError, match=r"is a sweep\. Name a member"):
        load_policy(tmp_path / "sweep")


def test_parts_seeds_and_values_add_to_a_sweep(tmp_path):
    config = Config(**BASE)
    sweep(config, tmp_path, seeds=2, shard=(1, 2))
    assert members(tmp_path) == [["seed=1"]]
    first = load_policy(tmp_path / "seed=1")

    # The default entropy is among the values, so seed 1 of it is there already.
    standings = sweep(config, tmp_path, vary={"entropy": [config.entropy, 0.5]}, group_size=1)
    added = [f"entropy={config.entropy}/seed=0", "entropy=0.5/seed=0", "entropy=0.5/seed=1"]
    assert members(tmp_path) == [[name] for name in (*added, "seed=1")]
    assert [row.seeds for row in standings] == [2, 2]
    chex.assert_trees_all_equal(load_policy(tmp_path / "seed=1").params, first.params)

    assert sweep(Config(), tmp_path) == standings


@pytest.mark.slow
def test_static_values_and_memory_split_a_sweep_into_groups(tmp_path, monkeypatch):
    monkeypatch.setattr("lgan_jax.training.grid.members_that_fit", lambda member: 2)
    sweep(Config(**BASE), tmp_path, seeds=3, vary={"heads": [1, 2]})
    assert [len(names) for names in members(tmp_path)] == [2, 1, 2, 1]
    assert load_policy(tmp_path / "heads=1/seed=2").config.heads == 1
