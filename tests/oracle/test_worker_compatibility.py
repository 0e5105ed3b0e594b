import json
import shutil
import subprocess

import pytest
import torch
from oracle.workers import PATIENCE, WORKER
from releases import each_release
from safetensors.torch import load_file


def worker(folder, *arguments):
    result = subprocess.run([WORKER, *arguments], cwd=folder, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 0, result.stderr
    return result.stdout


@each_release
def test_its_checkpoint_resumes_to_its_model(release, tmp_path):
    shutil.copytree(release / "worker", tmp_path, dirs_exist_ok=True)

    assert "resumed from" in worker(tmp_path, "train", "train.json")

    made, kept = (load_file(tmp_path / folder / "model.safetensors") for folder in ("work_dir/output", "model"))
    torch.testing.assert_close(made, kept)


@each_release
def test_its_model_opens(release, tmp_path):
    shutil.copytree(release / "worker", tmp_path, dirs_exist_ok=True)

    metrics = json.loads(worker(tmp_path, "evaluate", "train.json", "--checkpoint", "model"))

    kept = json.loads((tmp_path / "model/metrics.json").read_text())
    assert metrics["loss"] == pytest.approx(kept["eval_loss"], rel=1e-5)
