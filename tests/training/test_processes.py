"""Kills, signals, locks and devices, with `lgan` as a process of its own."""

import signal
import socket

import chex
import pytest

from benchmarks.workloads import as_flags
from lgan_jax import Config, UserError, train
from lgan_jax.cli.main import EXIT_RESUMABLE
from lgan_jax.runs.checkpoints import saved_steps
from lgan_jax.runs.directory import groups
from lgan_jax.runs.loading import load_policy
from tests.training.launching import (
    DQN,
    STEADY,
    TINY,
    final_arrays,
    finish,
    metric_rows,
    start,
    wait_for_training,
)

STEPS = 6400


@pytest.mark.parametrize("kind", ["masked DQN", pytest.param("A2C sweep", marks=pytest.mark.slow)])
def test_a_killed_run_resumes_bit_for_bit(kind, tmp_path, lgan):
    mask = tmp_path / "corners.mask"
    mask.write_text("allow b2: O did(a?)\non_dead_end: lose\n")
    command = {
        "masked DQN": ["train", *as_flags(DQN), f"--mask={mask}", "--target_period=96"],
        "A2C sweep": ["sweep", "--seeds=2", "--vary=learning_rate=1e-3,1e-2", "--eval_games=4"],
    }[kind] + [*as_flags(TINY), f"--steps={STEPS}", "--cpu_devices=1"]
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    assert lgan(*command, f"--run_dir={whole}")[0] == 0

    process = start(*command, f"--run_dir={killed}", "--checkpoint_seconds=0")
    wait_for_training(process, killed)
    process.kill()
    finish(process, -signal.SIGKILL)
    [group] = groups(killed)
    assert 0 < saved_steps(group)[-1] < STEPS
    mask.unlink()  # The run has its own copy.
    assert lgan(*command, f"--run_dir={killed}", "--checkpoint_seconds=60")[0] == 0

    chex.assert_trees_all_equal(final_arrays(killed), final_arrays(whole))
    assert metric_rows(killed) == metric_rows(whole)


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_a_running_run_is_locked_and_a_signal_saves_it(number, tmp_path):
    flags = [*as_flags(TINY), "--minutes=5", "--checkpoint_seconds=0.1", "--cpu_devices=1"]
    process = start("train", f"--run_dir={tmp_path}", *flags)
    try:
        wait_for_training(process, tmp_path)
        with pytest.raises(UserError, match="Another process"):
            train(Config(), tmp_path)
    finally:
        process.send_signal(number)
    _, err = finish(process, EXIT_RESUMABLE)
    assert f"Saved at {saved_steps(tmp_path)[-1]:,} plies" in err
    assert metric_rows(tmp_path)[-1]["plies"] == saved_steps(tmp_path)[-1]


@pytest.mark.parametrize("learner", [DQN, pytest.param({}, marks=pytest.mark.slow)])
def test_four_devices_agree_with_one_and_restore_on_one(learner, tmp_path):
    one, four = tmp_path / "one", tmp_path / "four"
    finish(
        start(
            "train",
            f"--run_dir={four}",
            *as_flags(STEADY | learner),
            "--steps=320",
            "--cpu_devices=4",
        )
    )
    halfway = train(Config(**STEADY | learner, steps=320), one)
    chex.assert_trees_all_close(load_policy(four).params, halfway.params, atol=1e-5)
    resumed, unbroken = (train(Config(steps=640), directory) for directory in (four, one))
    chex.assert_trees_all_close(resumed.params, unbroken.params, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("command", [["train"], ["sweep", "--seeds=2"]])
def test_two_processes_train_one_run(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = [
        *command,
        f"--run_dir={tmp_path / 'two'}",
        *as_flags(STEADY),
        "--steps=320",
        "--cpu_devices=1",
    ]
    job = [f"--coordinator=127.0.0.1:{port}", "--num_processes=2"]
    processes = [start(*flags, *job, f"--process_id={index}") for index in range(2)]
    try:
        for process in processes:
            finish(process)
    finally:
        for process in processes:
            process.kill()

    alone = train(Config(**STEADY, steps=320), tmp_path / "one")
    together = load_policy(tmp_path / "two" / ("seed=0" if "sweep" in command else ""))
    chex.assert_trees_all_close(together.params, alone.params, atol=1e-5)
    assert len(metric_rows(tmp_path / "two")) == len(command) * len(metric_rows(tmp_path / "one"))
