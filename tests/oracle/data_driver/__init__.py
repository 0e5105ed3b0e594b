"""Asks data_driver what the worker reads."""

import json
import subprocess

from oracle.workers import BUILD, PATIENCE


def ask(request):
    driver = [BUILD / "tests/data_driver"]
    done = subprocess.run(driver, input=json.dumps(request), capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def attempt(model, dataset, batch=1000, train=None, top=None, **request):
    """In the files' order, unless `train` says otherwise. `top` has further sections of the configuration."""
    loading = {"dataloader": {"batch_size_per_gpu": batch, "shuffle": False}}
    if dataset.get("streaming"):
        loading["train_iters_per_epoch"] = 1
    train = {"max_epochs": 1, "optimizer": {"type": "SGD"}} | loading | (train or {})
    configuration = {"model": model, "dataset": dataset | {"path": str(dataset["path"])}, "train": train}
    return ask({"configuration": configuration | (top or {})} | request)


def load(*arguments, **options):
    answer = attempt(*arguments, **options)
    assert "error" not in answer, answer["error"]
    return answer


def refusal(*arguments, **options):
    return attempt(*arguments, **options).get("error", "it was accepted")


def batches(split):
    return [batch for step in split["steps"] for batch in step["microbatches"]]


def joined(split, name):
    return [value for batch in batches(split) for value in batch[name]]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


EVALUATED = {"evaluation": {}}
