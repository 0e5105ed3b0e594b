"""Gives each reader of users' files a usual input and one ten times as large, and compares its time and memory."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from control_plane import BIN, training_job
from figures import positive

Command = list[str | Path]


def plugin(verb: str, document: object, folder: Path) -> Command:
    (folder / "job.json").write_text(json.dumps(document))
    return [BIN / "kubectl-train", verb, "job.json"]


def worker(model: dict[str, object], dataset: dict[str, str], text: str, folder: Path) -> Command:
    """Reads it all, and takes one step."""
    (folder / f"train.{dataset['type']}").write_text(text)
    train = {"max_epochs": 1, "train_iters_per_epoch": 1, "optimizer": {"type": "SGD", "lr": 0.01}}
    train |= {"dataloader": {"batch_size_per_gpu": 1}, "checkpoint": {"period": {"save_strategy": "no"}}}
    (folder / "worker.json").write_text(
        json.dumps({"model": model, "dataset": dataset | {"path": "."}, "train": train})
    )
    return [BIN / "trainyard-worker", "train", "worker.json"]


def table(rows: int, columns: int, folder: Path, note: str = "") -> Command:
    text = "".join(f"x{n}," for n in range(columns)) + "note,label\n" + ("0.25," * columns + f'"{note}",1\n') * rows
    dataset = json.loads('{"type": "csv", "exclude_columns": ["note"]}')
    return worker({"type": "mlp", "layers": [columns, 2]}, dataset, text, folder)


def json_lines(count: int, folder: Path) -> Command:
    model = {"type": "gpt2", "vocab_size": 256, "n_positions": 8, "n_embd": 8, "n_head": 1, "n_layer": 1}
    return worker(model, {"type": "jsonl", "tokenizer": "bytes"}, f'{{"text": "{"word " * 40}"}}\n' * count, folder)


def log_line(megabytes: int, _: Path) -> Command:
    return [BIN / "trainyard-run", "--no_python", "sh", "-c", f"head -c {megabytes}M /dev/zero | tr '\\0' a"]


# Each gets 1 or 10, and a folder.
CASES: dict[str, Callable[[int, Path], Command]] = {
    "A list of 500 jobs": lambda k, folder: plugin(
        "validate", {"kind": "List", "items": [training_job(f"job-{n}", 1) for n in range(500 * k)]}, folder
    ),
    "The pods of 400 nodes": lambda k, folder: plugin("render", training_job("job", 400 * k), folder),
    "400 hyperparameters": lambda k, folder: plugin(
        "render", training_job("job", 8, hyperparameters={f"h{n}": 1 for n in range(400 * k)}), folder
    ),
    "A table of 100,000 rows": lambda k, folder: table(100_000 * k, 10, folder),
    "A table of 10,000 columns": lambda k, folder: table(10, 10_000 * k, folder),
    "A cell of 10,000 lines with quotes": lambda k, folder: table(10, 1, folder, 'a ""word""\n' * 10_000 * k),
    "20,000 JSON lines": lambda k, folder: json_lines(20_000 * k, folder),
    "A log line of 20 MB": lambda k, folder: log_line(20 * k, folder),
}


def measure(case: str, scale: int) -> tuple[float, float]:
    """Seconds and MiB. GNU time reports the memory, since a child of this process would start with this one's peak."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["/usr/bin/time", "--format=%M", *CASES[case](scale, Path(folder))]
        began = time.perf_counter()
        result = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - began
    if result.returncode != 0:
        sys.exit(f"{case}: {result.stderr}")
    return seconds, int(result.stderr.split()[-1]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser("hack/bench growth", description=__doc__)
    parser.add_argument("--runs", type=positive, default=3, help="default: 3")
    options = parser.parse_args()
    print("| Input | Seconds | At ten times that | MiB | At ten times that |\n|---|---|---|---|---|")
    for case in CASES:
        runs = [(*measure(case, 1), *measure(case, 10)) for _ in range(options.runs)]
        seconds, mib, more_seconds, more_mib = map(statistics.median, zip(*runs, strict=True))
        print(f"| {case} | {seconds:.2f} | {more_seconds / seconds:.1f}× | {mib:.0f} | {more_mib / mib:.1f}× |")


if __name__ == "__main__":
    main()
