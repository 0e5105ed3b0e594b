"""Times the way from creating a two-pod job to its first optimizer step, under Trainyard and in an Indexed Job."""

import argparse
import secrets
import time
from functools import partial

from cluster_jobs import IMAGE, SIDES, manifest
from cluster_runs import Run, load_image
from figures import in_turn, positive, print_sides

TITLES = {side: SIDES[side].title for side in ("worker", "script", "native")} | {"recreated": "Indexed Job, the script"}


def measure(side: str) -> float:
    with Run(f"{side}-{secrets.token_hex(3)}", SIDES[side].manifests) as run:
        run.await_log(r"train .*step=1\b", "the first step")
        return time.perf_counter() - run.created


def empty_pod(name: str) -> list[dict[str, object]]:
    mounts = [{"name": "system", "mountPath": "/usr"}, {"name": "log", "mountPath": "/log"}]
    container = {
        "name": "echo",
        "image": IMAGE,
        "command": ["/bin/sh", "-c", "echo up >/log/pod.log"],
        "volumeMounts": mounts,
    }
    volumes = [
        {"name": "system", "hostPath": {"path": "/usr"}},
        {"name": "log", "persistentVolumeClaim": {"claimName": name}},
    ]
    return [manifest("v1", "Pod", name, spec={"restartPolicy": "Never", "containers": [container], "volumes": volumes})]


def measure_floor() -> float:
    with Run(f"empty-{secrets.token_hex(3)}", empty_pod) as run:
        run.await_log("up", "its line")
        return time.perf_counter() - run.created


def main() -> None:
    parser = argparse.ArgumentParser("hack/bench start", description=__doc__)
    parser.add_argument("--runs", type=positive, default=5, help="default: 5")
    options = parser.parse_args()
    load_image()
    sides = {title: partial(measure, side) for side, title in TITLES.items()}
    in_turn(1, {**sides})  # fills the page cache
    seconds = in_turn(options.runs, {**sides, "One pod that only prints": measure_floor})
    print(f"\nStart: pods 2, runs {options.runs}\n")
    print_sides("Create to first step, s", seconds, TITLES["recreated"])


if __name__ == "__main__":
    main()
