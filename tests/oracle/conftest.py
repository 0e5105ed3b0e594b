"""Fixtures for the worker's tests. One that takes `device` runs on every backend."""

import os
import subprocess
from types import SimpleNamespace

import pytest
from oracle.workers import BUILD, Job, write_split


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    probe = subprocess.run(
        [BUILD / "tests/conformance_driver", request.param], input="", capture_output=True, text=True
    )
    if "CUDA is not available" in probe.stderr and not os.environ.get("TRAINYARD_REQUIRE_GPU"):
        pytest.skip(probe.stderr.removeprefix("error: ").split(";")[0])
    assert probe.stdout.startswith(request.param), probe.stderr
    return request.param


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Neither size divides among batches or ranks. One split is gzipped and one is not."""
    folder = tmp_path_factory.mktemp("data")
    train, test = write_split(folder, "train", 1301, seed=1, suffix=".gz"), write_split(folder, "t10k", 203, seed=2)
    return SimpleNamespace(folder=folder, train=train, test=test)


@pytest.fixture
def new_job(tmp_path, data):
    jobs = []

    def make(device="cpu"):
        jobs.append(Job(tmp_path / f"job{len(jobs)}", data.folder, device))
        return jobs[-1]

    yield make
    for job in jobs:
        job.stop()
