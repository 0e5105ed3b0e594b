"""A run that is cut short goes on from its checkpoint as if nothing had happened."""

import os
import time

import pytest
import torch
from oracle.workers import PATIENCE, end, fields, write_split


def assert_identical(job, other):
    torch.testing.assert_close(job.weights(), other.weights(), rtol=0, atol=0)


def test_a_killed_run_ends_with_the_bits_of_an_unbroken_one(new_job, device):
    broken, unbroken = new_job(device), new_job(device)
    for job in (broken, unbroken):
        job.train |= {"max_epochs": 10, "checkpoint": {"period": {"save_strategy": "by_step", "interval": 13}}}
    unbroken.run(ranks=2)

    # A longer run does the same steps, and cannot finish before the kill lands.
    broken.train["max_epochs"] = 10**6
    ranks = broken.start(ranks=2)
    deadline = time.monotonic() + PATIENCE
    while not list(broken.work_dir.glob("step_*")):
        assert time.monotonic() < deadline and ranks[0].poll() is None
        time.sleep(0.001)
    ranks[0].kill()
    assert end(ranks[1]).cause.startswith("error: connection to a peer lost")
    saved = max(int(path.stem.removeprefix("step_")) for path in broken.work_dir.glob("step_*"))
    if saved >= 210:  # this machine was too busy to kill it sooner
        unbroken.train["max_epochs"] = saved // 21 + 1
        unbroken.run(ranks=2)

    broken.train["max_epochs"] = unbroken.train["max_epochs"]
    output = broken.run(ranks=2, TRAINYARD_ATTEMPT=2)
    assert f"\nresumed from work_dir/step_{saved}.safetensors" in output
    assert fields(output, "train")[0]["step"].startswith(f"{saved + 1}/")
    assert_identical(broken, unbroken)
    assert os.listdir(broken.home(1)) == ["configuration.json"]


def test_resuming_in_the_middle_of_an_epoch_is_exact(new_job, device):
    job, unbroken = new_job(device), new_job(device)
    unbroken.run()
    job.train["checkpoint"] = {"period": {"save_strategy": "by_step", "interval": 30}}
    job.run()
    (job.work_dir / "step_82.safetensors").unlink()
    (job.work_dir / "output/model.safetensors").unlink()
    assert fields(job.run(), "train")[0]["step"] == "61/82"
    assert_identical(job, unbroken)


def test_a_finished_run_only_evaluates_and_writes_its_model_again(new_job):
    job = new_job()
    first = job.run()
    (job.work_dir / "output/model.safetensors").unlink()
    again = job.run()
    assert fields(again, "train") == []
    assert fields(again, "eval") == fields(first, "eval")[-1:]
    assert job.weights()


def test_more_epochs_on_more_ranks_go_on_from_the_same_global_batch(new_job):
    job, unbroken = new_job(), new_job()
    job.run()
    job.train |= {"max_epochs": 3, "dataloader": {"batch_size_per_gpu": 16}}
    assert fields(job.run(ranks=2), "train")[0]["step"] == "83/123"
    unbroken.train["max_epochs"] = 3
    unbroken.run()
    torch.testing.assert_close(job.weights(), unbroken.weights(), rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    ("section", "change", "cause"),
    [
        ("model", {"layers": [36, 5]}, "model.layers is [36, 48, 20, 5] there and [36, 5] here"),
        ("train", {"optimizer": {"type": "SGD", "lr": 0.1}}, "train.optimizer.lr is 0.05 there and 0.1 here"),
        ("train", {"dataloader": {"batch_size_per_gpu": 8}}, "times the ranks is 32 there and 8 here"),
        ("train", {"seed": 7}, "train.seed is 42 there and 7 here"),
        ("train", {"max_epochs": 1}, "train.max_epochs: ends the run at step 41, before the checkpoint"),
    ],
)
def test_a_checkpoint_of_another_configuration_is_refused(new_job, section, change, cause):
    job = new_job()
    job.run()
    job.configuration[section].update(change)
    assert cause in job.refusal()


def test_a_checkpoint_of_other_data_is_refused(new_job, tmp_path):
    job = new_job()
    del job.configuration["evaluation"]
    job.run()
    write_split(tmp_path / "other", "train", 1301, seed=3)
    job.configuration["dataset"]["path"] = str(tmp_path / "other")
    assert "belongs to another run: the training data is" in job.refusal()


def test_a_damaged_checkpoint_is_named_with_the_way_out(new_job):
    job = new_job()
    job.run()
    os.truncate(job.work_dir / "step_82.safetensors", 5000)
    cause = job.refusal()
    assert "cannot resume from step_82.safetensors" in cause
    assert cause.endswith("delete it to go on from the checkpoint before")
