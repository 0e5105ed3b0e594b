"""ModelScope's conventions: the log, schedules, accumulation, loss scaling, the best checkpoint and early stop."""

import contextlib
import os
import pty
import random
import re

import pytest
import torch
from oracle.architectures import own_data
from oracle.workers import end, fields, torch_model
from torch import nn
from torch.nn import functional


def reference_case(job):
    layers = [{"type": "Linear", "in_features": 5, "out_features": 4}, {"type": "BatchNorm1d", "num_features": 4}]
    job.configuration["model"] = {"type": "sequential", "layers": layers, "loss": "sum"}
    job.train |= {
        "max_epochs": 3,
        "dataloader": {"batch_size_per_gpu": 2, "workers_per_gpu": 1},
        "optimizer": {"type": "SGD", "lr": 0.01},
        "lr_scheduler": {"type": "StepLR", "step_size": 2},
        "hooks": [{"type": "EvaluationHook", "interval": 1}],
    }
    loader = {"batch_size_per_gpu": 1, "workers_per_gpu": 1, "shuffle": False}
    job.configuration["evaluation"] = {"dataloader": loader, "metrics": ["seq-cls-metric"]}
    folder, draw = own_data(job, type="csv"), random.Random(0)
    for name, count in [("train", 40), ("validation", 20)]:
        rows = [",".join(f"{draw.random():.4f}" for _ in range(5)) + f",{draw.randrange(4)}\n" for _ in range(count)]
        (folder / f"{name}.csv").write_text("a,b,c,d,e,label\n" + "".join(rows))


@pytest.mark.parametrize(
    ("ranks", "lines"), [(1, [("train", 10), ("train", 20), ("eval", 20)]), (2, [("train", 10), ("eval", 10)])]
)
def test_the_reference_case(new_job, device, ranks, lines):
    job = new_job(device)
    reference_case(job)
    job.run(ranks)

    [name] = job.names("*.log.json")
    assert re.fullmatch(r"\d{8}_\d{6}\.log\.json", name)
    assert [(line["epoch"], line["mode"], line["iter"]) for line in job.log()] == [
        (epoch, *line) for epoch in (1, 2, 3) for line in lines
    ]
    start = ["mode", "epoch", "iter", *["memory"] * (device == "cuda")]
    for line in job.log("train"):
        assert list(line) == [*start, "lr", "data_load_time", "loss", "iter_time"]
        assert line["lr"] == [0.01, 0.01, 0.001][line["epoch"] - 1]
        assert line["iter_time"] >= line["data_load_time"] >= 0
    for line in job.log("eval"):
        names = ["accuracy", "micro-f1", "macro-f1", "f1", "loss"]
        assert list(line) == [*start, *(f"evaluation/{name}" for name in names)]
    # A batch norm's outputs sum to its bias, whose gradient is the batch's 2 rows at each step.
    steps = 20 // ranks
    assert job.log("train")[0]["loss"] == pytest.approx(2 * 4 * -0.02 * 4.5, abs=1e-3)
    model = nn.Sequential(nn.Linear(5, 4), nn.BatchNorm1d(4))
    for epoch, bias in [(1, -0.02 * steps), (2, -0.04 * steps), (3, -0.042 * steps)]:
        model.load_state_dict(job.load(f"epoch_{epoch}.pth"))
        assert model[1].bias.tolist() == pytest.approx([bias] * 4, abs=1e-5)
        assert model[1].num_batches_tracked == epoch * steps


@pytest.mark.parametrize(
    ("kind", "arguments", "warmup"),
    [
        ("StepLR", {"step_size": 3, "gamma": 0.5}, None),
        ("MultiStepLR", {"milestones": [2, 7, 7]}, "ConstantWarmup"),
        ("LinearLR", {"start_factor": 1, "end_factor": 0.1, "total_iters": 8}, "LinearWarmup"),
        ("CosineAnnealingLR", {"T_max": 9, "eta_min": 0.001}, "ExponentialWarmup"),
    ],
)
@pytest.mark.parametrize("strategy", ["by_epoch", "by_step"])
def test_schedules_are_pytorchs(new_job, kind, arguments, warmup, strategy):
    job = new_job()
    options = {"lr_strategy": strategy} | ({"warmup": {"type": warmup, "warmup_iters": 4}} if warmup else {})
    job.train |= {
        "max_epochs": 11,
        "train_iters_per_epoch": 2,
        "lr_scheduler": {"type": kind, **arguments, "options": options},
    }
    job.log_every_step()
    job.run()

    optimizer = torch.optim.SGD([torch.zeros(1)], lr=0.05)
    scheduler, rates = getattr(torch.optim.lr_scheduler, kind)(optimizer, **arguments), []
    for t in range(23):
        left = max(1 - t / 4, 0)
        factors = {"ConstantWarmup": 0.1 if left else 1, "LinearWarmup": 1 - left * 0.9, "ExponentialWarmup": 0.1**left}
        rates.append(scheduler.get_last_lr()[0] * factors.get(warmup, 1))
        optimizer.step()
        scheduler.step()
    # By step, the log has the rate of the next one.
    expected = rates[1:] if strategy == "by_step" else [rates[step // 2] for step in range(22)]
    assert [line["lr"] for line in job.log("train")] == pytest.approx(expected, rel=1e-9)


def test_accumulation_runs_over_the_end_of_an_epoch_at_the_scheduled_rate(new_job, device, data):
    torch.manual_seed(0)
    job, model = new_job(device), torch_model()
    job.start_from(model)
    job.train |= {
        "train_iters_per_epoch": 7,
        "dataloader": {"batch_size_per_gpu": 8, "shuffle": False},
        "optimizer": {"type": "Adam", "lr": 0.01, "eps": 1e-4, "weight_decay": 0.1, "options": {"cumulative_iters": 3}},
        "lr_scheduler": {"type": "StepLR", "step_size": 5, "gamma": 0.5, "options": {"lr_strategy": "by_step"}},
    }
    job.run(ranks=2)

    optimizer = torch.optim.Adam(model.parameters(), eps=1e-4, weight_decay=0.1)
    inputs, labels = (part.split(16) for part in data.train)
    for step in range(14):
        (functional.cross_entropy(model(inputs[step % 7]), labels[step % 7]) / 3).backward()
        if step % 3 == 2:
            optimizer.param_groups[0]["lr"] = 0.01 * 0.5 ** (step // 5)
            optimizer.step()
            optimizer.zero_grad()
    torch.testing.assert_close(job.weights(), dict(model.state_dict()), rtol=0, atol=2e-5)

    loaded = torch.optim.Adam(model.parameters())
    loaded.load_state_dict(job.load("epoch_2_trainer_state.pth")["optimizer"])
    torch.testing.assert_close(loaded.state_dict()["state"], optimizer.state_dict()["state"], rtol=0, atol=1e-6)


def test_float16_skips_steps_until_its_loss_scale_fits(new_job, device):
    job = new_job(device)
    job.train["hooks"] = [{"type": "TorchAMPOptimizerHook", "loss_scale": {"init_scale": 2.0**30}}]
    job.train["max_epochs"] = 6
    job.split(2, 2)
    job.run(ranks=2)
    state = job.load("epoch_6_trainer_state.pth")["meta"]
    skipped = state["iter"] - state["trainyard"]["updates"]
    assert 5 < skipped < 20
    assert state["trainyard"]["loss_scale"] == 2.0 ** (30 - skipped)
    assert job.metrics()["accuracy"] > 0.5


@pytest.mark.parametrize("ranks", [1, 3])
def test_f1_counts_each_sample_once(new_job, data, ranks):
    job = new_job()
    job.configuration["evaluation"] = {"metrics": ["seq-cls-metric"]}
    job.run(ranks)
    model = torch_model()
    model.load_state_dict(job.weights())
    predicted, labels = model(data.test[0]).argmax(1), data.test[1]
    scores = [
        2 * (labels[predicted == c] == c).sum() / ((predicted == c).sum() + (labels == c).sum()) for c in range(5)
    ]
    assert job.metrics()["macro-f1"] == pytest.approx(sum(scores).item() / 5, rel=1e-6)
    assert job.metrics()["f1"] == (predicted == labels).sum().item() / len(labels)


def test_evaluation_by_step_shares_the_line_of_a_logging_step(new_job):
    job = new_job()
    job.train["max_epochs"] = 1
    job.configuration["evaluation"]["period"] = {"eval_strategy": "by_step", "interval": 15}
    job.run()
    assert [(line["mode"], "loss" in line, "lr" in line) for line in job.log()] == [
        ("train", True, True),
        ("eval", False, True),
        ("train", True, True),
        ("eval", True, True),
        ("train", True, True),
    ]


def test_early_stop_keeps_its_count_over_a_restart_and_the_best_model_is_restored(new_job):
    job = new_job()
    # The loss falls, so as something to raise it is best at first.
    goal = {"metric_key": "loss", "rule": "max"}
    job.train["checkpoint"] = {"best": {**goal, "restore_best": True}}
    job.train["hooks"] = [{"type": "EarlyStopHook", **goal, "patience": 3}]
    job.train["optimizer"]["lr"] = 0.005
    job.run(ranks=2)
    job.train["max_epochs"] = 50
    assert "stopped early after epoch 4\n" in job.run(ranks=2)
    assert fields(job.run(ranks=2), "train") == []

    first = job.log("eval")[0]["evaluation/loss"]
    assert job.names("best_*") == [f"best_epoch1_loss{first}.pth", f"best_epoch1_loss{first}_trainer_state.pth"]
    assert job.metrics()["eval_loss"] == pytest.approx(first, abs=1e-5)
    for folder in ("output", "output_best"):
        torch.testing.assert_close(job.load(f"{folder}/pytorch_model.bin"), job.load("epoch_1.pth"), rtol=0, atol=0)


def test_only_the_latest_checkpoints_are_kept(new_job):
    job = new_job()
    job.train["optimizer"]["lr"] = 0.005
    best = {"metric_key": "loss", "rule": "min", "max_checkpoint_num": 2}
    job.train |= {"max_epochs": 5, "checkpoint": {"period": {"interval": 2, "max_checkpoint_num": 2}, "best": best}}
    job.run()
    assert job.names("epoch_*") == [f"epoch_{n}{end}.pth" for n in (4, 5) for end in ("", "_trainer_state")]
    assert [name.split("_")[1] for name in job.names("best_*state.pth")] == ["epoch4", "epoch5"]


def test_tensorboard_reads_the_curves(new_job):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    job = new_job()
    job.run()
    curves = EventAccumulator(str(job.work_dir / "tensorboard_output")).Reload()
    assert [point.step for point in curves.Scalars("evaluation/accuracy")] == [41, 82]
    assert [point.value for point in curves.Scalars("loss")] == pytest.approx(job.losses(), abs=1e-5)


def test_a_terminal_gets_a_progress_bar_in_place_of_the_lines(new_job):
    ours, theirs = pty.openpty()
    process = new_job().start_one(stdout=theirs, TERM="xterm")
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:  # which ends with EIO
        while part := terminal.read(4096):
            shown += part
    assert end(process).code == 0
    assert re.search(rb"\r\x1b\[K\[-{20}\] 1% epoch 1/2  step 1/82 ", shown)
    assert b"eval epoch=2/2" in shown
    assert b"train epoch" not in shown
