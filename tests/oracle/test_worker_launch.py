"""The worker under the real torchrun, and what it says when it cannot train."""

import json
import signal
import socket
import sys

import pytest
import torch
from oracle import tensor_files
from oracle.workers import end, free_port, read_until, torch_model

PEER_LOST = "error: connection to a peer lost"


def torchrun(*flags):
    address = ["--master_addr", "127.0.0.1", "--master_port", str(free_port())]
    return [sys.executable, "-m", "torch.distributed.run", "--nproc_per_node", "2", *address, *flags, "--no_python"]


def test_under_torchrun_a_restart_and_a_second_run_meet_afresh_in_the_agents_store(new_job):
    job, unlaunched = new_job(), new_job()
    unlaunched.run(ranks=2)
    # Each start runs the worker twice, and the first start then fails.
    script = '[ "$TORCHELASTIC_USE_AGENT_STORE" = True ] && "$@" && "$@" && [ "$TORCHELASTIC_RESTART_COUNT" = 1 ]'
    ended = end(job.start_one(launcher=[*torchrun("--max_restarts", "1"), "sh", "-c", script, "sh"]))
    assert ended.code == 0, ended
    assert ended.output.count("with 2 ranks") == 4
    torch.testing.assert_close(job.weights(), unlaunched.weights(), rtol=0, atol=0)


def test_torchrun_reports_the_workers_cause(new_job, tmp_path):
    job = new_job()
    job.train["max_epoch"] = 1
    assert end(job.start_one(launcher=torchrun(), TORCHELASTIC_ERROR_FILE=tmp_path / "error.json")).code == 1
    report = json.loads((tmp_path / "error.json").read_text())["message"]
    assert 'train.max_epoch: unknown key; did you mean "max_epochs"?' in report["message"]


@pytest.mark.parametrize("victim", [0, 1])
def test_a_killed_peer_ends_the_other_rank(new_job, device, victim):
    job = new_job(device)
    job.train["max_epochs"] = 10**6
    ranks = job.start(ranks=2)
    read_until(ranks[0], "step=20/")
    ranks[victim].kill()
    assert end(ranks[1 - victim]).cause.startswith(PEER_LOST)


def test_a_frozen_peer_ends_the_other_rank_at_the_deadline(new_job, device):
    job = new_job(device)
    job.train["max_epochs"] = 10**6
    ranks = job.start(ranks=2, TRAINYARD_PEER_TIMEOUT_SECONDS=5)
    read_until(ranks[0], "step=20/")
    ranks[1].send_signal(signal.SIGSTOP)
    assert end(ranks[0]).cause.startswith(PEER_LOST)
    ranks[1].kill()


@pytest.mark.parametrize("rank", [0, 1])
def test_a_peer_that_never_comes_ends_the_wait(new_job, rank):
    process = new_job().start_rank(rank, 2, free_port(), TRAINYARD_PEER_TIMEOUT_SECONDS=1)
    assert end(process).cause.startswith(PEER_LOST)


def test_a_port_in_use_is_rank_zeros_own_error(new_job):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert end(new_job().start_rank(0, 2, port)).cause.startswith(f"error: cannot listen on MASTER_PORT {port}")


def test_ranks_with_different_configurations_do_not_train(new_job):
    job, port = new_job(), free_port()
    job.start_rank(0, 2, port)
    job.train["optimizer"]["lr"] = 0.5
    cause = end(job.start_rank(1, 2, port)).cause
    assert "rank 1 disagrees with rank 0: train.optimizer.lr is 0.05 there and 0.5 here" in cause


def test_a_gpu_that_is_not_there_is_an_error(new_job):
    job = new_job("cuda")
    assert job.refusal(CUDA_VISIBLE_DEVICES="").startswith("error: CUDA is not available")
    assert not job.work_dir.exists()


@pytest.mark.parametrize(
    ("section", "change", "cause"),
    [
        ("model", {"layers": [784, 5]}, "model.layers: starts with 784 but the images in"),
        ("model", {"layers": [36, 4]}, "has the label 4; end it with 5"),
        ("model", {"weights": "absent.safetensors"}, "model.weights: absent.safetensors does not exist"),
        ("dataset", {"path": "absent"}, "cannot read the data folder absent: No such file"),
        ("dataset", {"path": "."}, "has no file named like train-images-idx3-ubyte"),
        ("dataset", {"path": None}, "dataset.path: is required without SM_CHANNEL_TRAINING"),
        ("train", {"work_dir": "configuration.json/below"}, "cannot write to configuration.json/below"),
        ("train", {"dataloader": {"batch_size_per_gpu": 2000, "drop_last": True}}, "drop_last: leaves nothing"),
    ],
)
def test_bad_input_is_one_line_that_names_it(new_job, section, change, cause):
    job = new_job()
    job.configuration[section].update(change)
    ended = end(job.start_one())
    assert ended.errors == f"{ended.cause}\n"
    assert ended.cause.startswith("error: ")
    assert cause in ended.cause


def test_weights_of_another_shape_are_refused(new_job, tmp_path):
    tensor_files.save(tmp_path / "wide.safetensors", torch_model([36, 50, 20, 5]).state_dict())
    job = new_job()
    job.configuration["model"]["weights"] = str(tmp_path / "wide.safetensors")
    assert job.refusal().endswith("does not fit the model: its 0.weight is [50, 36], expected [48, 36]")
