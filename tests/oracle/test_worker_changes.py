"""A start that differs from the one before, or finds what it did not write, loses nothing and misleads nobody."""

import os
import random
import signal

import pytest
import torch
from oracle import architectures
from oracle.workers import end, fields, read_until, torch_model


def test_checkpoints_of_another_trainer_are_left_alone(new_job):
    job = new_job()
    job.work_dir.mkdir()
    torch.save(torch_model().state_dict(), job.work_dir / "epoch_1.pth")
    torch.save({"meta": {"epoch": 0}}, job.work_dir / "epoch_1_trainer_state.pth")
    theirs = (job.work_dir / "epoch_1.pth").read_bytes()
    assert "epoch_1_trainer_state.pth was not written by this worker" in job.refusal()

    (job.work_dir / "epoch_1_trainer_state.pth").unlink()
    job.run()
    assert (job.work_dir / "epoch_1.pth.unusable").read_bytes() == theirs


def test_a_named_checkpoint_brings_no_best_value_and_must_leave_steps_to_do(new_job):
    earlier, job = new_job(), new_job()
    for run in (earlier, job):
        run.train["checkpoint"] = {"best": {"metric_key": "loss", "restore_best": True}}
    earlier.run()
    job.train["hooks"] = [{"type": "LoadCheckpointHook", "checkpoint_file": str(earlier.work_dir / "epoch_2.pth")}]
    job.train["optimizer"]["lr"] = 0
    assert "checkpoint_file: is at step 82, and this run ends at 82" in job.refusal()
    job.train["max_epochs"] = 3
    assert "restored work_dir/best_epoch3_loss" in job.run()


def test_another_metric_is_not_compared_with_the_one_before(new_job):
    job = new_job()
    job.train["optimizer"]["lr"] = 0.001
    job.train["checkpoint"] = {"best": {"metric_key": "loss", "rule": "max", "restore_best": True}}
    job.run()
    job.train["checkpoint"]["best"]["metric_key"] = "accuracy"
    job.train["max_epochs"] = 3
    assert "restored work_dir/best_epoch3_accuracy" in job.run()


def test_a_schedule_is_compared_by_its_meaning(new_job):
    job, warmup = new_job(), {"type": "LinearWarmup", "warmup_iters": 5}
    job.train["lr_scheduler"] = {"type": "StepLR", "step_size": 2, "options": {"warmup": warmup}}
    job.run()
    job.train["hooks"] = [{"type": "LrSchedulerHook", **job.train["lr_scheduler"].pop("options")}]
    assert "resumed from" in job.run()
    warmup["warmup_iters"] = 500
    assert "train.lr_scheduler is StepLR by epoch, LinearWarmup 5 from 0.1, length 2, gamma 0.1 there" in job.refusal()


def test_a_run_without_updates_fails_and_a_corrected_scale_takes_effect(new_job):
    job = new_job()
    job.train["hooks"] = [{"type": "TorchAMPOptimizerHook", "loss_scale": 1e8}]
    assert "the gradients overflowed at every update" in job.refusal()
    job.train |= {"max_epochs": 3, "hooks": [{"type": "TorchAMPOptimizerHook", "loss_scale": 128}]}
    assert "skipped 82 of 123 updates" in job.run()


def test_a_batch_norm_of_single_samples_is_refused(new_job):
    job = architectures.configure(new_job(), "normalized_cnn")
    job.split(1, 7)
    assert job.refusal().endswith("a batch norm needs 2; use at most 6")
    job.train["dataloader"]["batch_size_per_gpu"] = 1
    assert "batch_size_per_gpu: is 1, but a batch norm needs 2" in job.refusal()


def table(columns, count):
    draw = random.Random(0)
    rows = [{"a": draw.random(), "b": draw.random()} for _ in range(count)]
    rows = [row | {"label": "up" if row["a"] > row["b"] else "down"} for row in rows]
    return [",".join(columns) + "\n", *(",".join(str(row[name]) for name in columns) + "\n" for row in rows)]


def test_evaluate_takes_columns_and_labels_by_the_names_that_were_trained(new_job):
    job = new_job()
    job.configuration["model"]["layers"] = [2, 2]
    job.configuration["evaluation"]["val_iters_per_epoch"] = 2
    job.train["optimizer"]["lr"] = 1
    folder = architectures.own_data(job, type="csv")
    for name in ("train", "validation", "test"):
        (folder / f"{name}.csv").write_text("".join(table(["a", "b", "label"], 300)))
    job.run()
    assert job.metrics()["test_loss"] != job.metrics()["eval_loss"]  # only the evaluation is cut short

    (folder / "train.csv").unlink()
    (folder / "validation.csv").write_text("".join(row for row in table(["b", "label", "a"], 60) if "down" not in row))
    assert job.evaluate(job.work_dir / "output")["accuracy"] > 0.8


@pytest.mark.parametrize("workers", [0, 2])
def test_sigterm_saves_a_run_whose_pipe_has_stalled(new_job, workers):
    job = new_job()
    job.configuration["model"]["layers"] = [2, 2]
    del job.configuration["evaluation"]
    job.train |= {"train_iters_per_epoch": 99, "logging": {"interval": 1}}
    job.train["dataloader"] |= {"batch_size_per_gpu": 4, "shuffle": False, "workers_per_gpu": workers}
    pipe = architectures.own_data(job, type="csv", streaming=True) / "train.csv"
    os.mkfifo(pipe)
    process = job.start_one()
    with pipe.open("w") as writer:
        print("a,b,label\n" + "0.1,0.2,1\n" * 22, file=writer, flush=True)
        read_until(process, "step=5/")
        process.send_signal(signal.SIGTERM)
        assert end(process).code == 143
    assert job.names("*.pth") == ["iter_5.pth", "iter_5_trainer_state.pth"]


def test_a_classifier_for_other_labels_starts_with_a_new_head(new_job):
    earlier, job = (architectures.configure(new_job(), "classifying_bert") for _ in range(2))
    earlier.run()
    job.configuration["model"] = {"type": "bert", "weights": str(earlier.work_dir / "output"), "num_labels": 4}
    output = job.run()
    assert "and so new: classifier.weight, classifier.bias\n" in output
    assert len(fields(output, "train")) == 10
