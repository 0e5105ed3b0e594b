"""However a model is spread over ranks, it trains as on one."""

import os
import shutil

import pytest
import torch
from oracle import architectures
from oracle.workers import end, free_port


@pytest.mark.parametrize(
    ("name", "replicas", "partitions", "microbatches", "sharded"),
    [
        ("mlp", 3, 1, 1, True),
        ("mlp", 1, 4, 2, False),  # fewer microbatches than stages
        ("cnn", 2, 2, 4, True),
        ("gpt2", 2, 2, 2, False),
        ("gpt2", 2, 2, 3, True),
        ("gpt2", 1, 3, 5, False),
        ("masked_bert", 2, 2, 2, False),
        ("classifying_bert", 1, 2, 12, False),  # the evaluation's last batch leaves some without a sample
        ("gcn", 2, 1, 1, False),
    ],
)
def test_the_losses_and_weights_are_those_of_one_rank(
    new_job, device, name, replicas, partitions, microbatches, sharded
):
    one = architectures.configure(new_job(device), name, dropout=0.1)
    several = architectures.configure(new_job(device), name, dropout=0.1, replicas=replicas)
    several.train["optimizer"]["options"]["shard_state"] = sharded
    several.split(partitions, microbatches)
    one.run()
    several.run(replicas * partitions)

    assert several.losses() == pytest.approx(one.losses(), abs=2e-5)
    assert several.metrics() == pytest.approx(one.metrics(), rel=1e-4)
    torch.testing.assert_close(several.weights(), one.weights(), rtol=0, atol=5e-5)
    states = [job.load("epoch_1_trainer_state.pth")["optimizer"]["state"] for job in (several, one)]
    torch.testing.assert_close(*states, rtol=0, atol=1e-5)


def test_a_checkpoint_of_one_spread_resumes_under_another(new_job, device):
    job = architectures.configure(new_job(device), "gpt2", dropout=0.1)
    job.train |= {"max_epochs": 3, "train_iters_per_epoch": 4}
    job.run()
    unbroken = job.weights()
    for name in job.names("epoch_[23]*"):
        (job.work_dir / name).unlink()

    job.train["dataloader"]["batch_size_per_gpu"] = 6
    job.train["optimizer"]["options"]["shard_state"] = True
    job.split(2, 2)
    assert "resumed from work_dir/epoch_1.pth" in job.run(ranks=4)
    torch.testing.assert_close(job.weights(), unbroken, rtol=0, atol=5e-5)


def test_a_pipeline_that_does_not_fit_the_ranks_is_refused(new_job):
    job = new_job()
    job.split(2, 1)
    assert job.refusal().startswith("error: --partitions: ")


def test_it_starts_under_mpirun(new_job):
    if not shutil.which("mpirun"):
        pytest.skip("needs mpirun, as from Debian's openmpi-bin")
    job, unlaunched = new_job(), new_job()
    unlaunched.run(ranks=2)
    as_root = ["--allow-run-as-root"] * (os.geteuid() == 0)
    local = ["--mca", "oob_tcp_if_include", "lo", "--mca", "plm_rsh_agent", "false", "--host", "localhost:2"]
    launcher = ["mpirun", *as_root, *local, "--bind-to", "none", "-np", "2"]
    ended = end(job.start_one(launcher=launcher, MASTER_PORT=free_port()))
    assert ended.code == 0, ended
    assert "with 2 ranks" in ended.output
    torch.testing.assert_close(job.weights(), unlaunched.weights(), rtol=0, atol=0)
