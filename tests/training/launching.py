"""Helpers for tests that run `lgan` as its own process, or compare run directories."""

import json
import subprocess
import sys
import time

import jax
import numpy as np
import orbax.checkpoint as ocp

from lgan_jax.runs.checkpoints import saved_steps
from lgan_jax.runs.directory import groups

# The tests share these shapes, and so their compiled programs.
TINY = {"game": "tic_tac_toe", "d_model": 8, "num_envs": 8, "rollout": 4, "schedule_steps": 3200}
# For comparing sums taken in different orders. Adam would scale their rounding up to whole steps.
STEADY = TINY | {"optimizer": "optax:adagrad", "learning_rate": 0.1}
DQN = {"algo": "dqn", "batch_size": 8, "train_every": 16, "replay_size": 640, "warmup": 64}


def start(*arguments):
    command = [sys.executable, "-m", "lgan_jax", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process, code=0):
    try:
        out, err = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == code, err
    return out, err


def wait_for_training(process, directory):
    """Returns once a checkpoint after the first exists."""
    # A recursive glob would enter checkpoints that are being written, which vanish under it.
    while not any(any(saved_steps(group)) for group in (directory, *directory.glob("groups/*"))):
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


def final_arrays(directory):
    """Everything in the newest checkpoint of each group."""
    arrays = {}
    for number, group in enumerate(groups(directory)):
        for part in ("params", "state"):
            path = group / "checkpoints" / str(saved_steps(group)[-1]) / part
            reader = ocp.PyTreeCheckpointer()
            names = reader.metadata(path).item_metadata.tree
            as_numpy = jax.tree.map(lambda _: ocp.RestoreArgs(restore_type=np.ndarray), names)
            arrays[number, part] = reader.restore(path, restore_args=as_numpy)
    return arrays


def metric_rows(directory):
    """Without the clock, which no two runs share."""
    lines = [
        line
        for group in groups(directory)
        for line in (group / "metrics.jsonl").read_text().splitlines()
    ]
    return [{**json.loads(line), "seconds": None} for line in lines]
