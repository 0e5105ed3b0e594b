"""Times the way from the first create until all pods exist, each time on a new control plane."""

import argparse
import json
import subprocess
from functools import partial

from control_plane import BIN, UNWATCHED, Api, Manifest, control_plane, operator, path_of, training_job
from figures import cpu_seconds, in_turn, positive, print_sides

PEER = "Indexed Job with a headless Service"


def by_trainyard(api: Api, jobs: int, nodes: int) -> float:
    return api.seconds_to_pods([training_job(f"job-{number}", nodes) for number in range(jobs)], jobs * nodes)


def indexed_job(name: str, nodes: int) -> list[Manifest]:
    """The least that runs the same script under torchrun."""
    index = {"fieldRef": {"fieldPath": "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
    container = {
        "name": "trainer",
        "image": "example",
        "command": f"torchrun --nnodes {nodes} --master_addr {name}-0.{name} --master_port 7777 train.py".split(),
        "env": [{"name": "PET_NODE_RANK", "valueFrom": index}],
        "volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}],
    }
    pod: Manifest = {"schedulerName": "none", "subdomain": name, "restartPolicy": "Never", "containers": [container]}
    pod["volumes"] = [{"name": "shm", "emptyDir": {"medium": "Memory"}}]
    job = {"completionMode": "Indexed", "completions": nodes, "parallelism": nodes, "template": {"spec": pod}}
    service = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": {"job-name": name}}
    return [
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": service},
        {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": job},
    ]


def by_indexed_job(api: Api, jobs: int, nodes: int) -> float:
    objects = [item for number in range(jobs) for item in indexed_job(f"job-{number}", nodes)]
    return api.seconds_to_pods(objects, jobs * nodes, UNWATCHED)


def directly(api: Api, jobs: int, nodes: int) -> float:
    """The jobs, and what the operator would make of them, in a namespace that it does not watch."""
    manifests = [training_job(f"job-{number}", nodes) for number in range(jobs)]
    text = json.dumps({"kind": "List", "items": manifests})
    rendered = json.loads(
        subprocess.check_output([BIN / "kubectl-train", "render", "-o", "json", "-"], input=text.encode())
    )
    [real] = api.get(path_of("Pod"))["items"]
    channel = {key: value for key, value in real["metadata"]["annotations"].items() if "/operator-" in key}
    for item in rendered["items"]:
        if item["kind"] == "Pod":
            item["metadata"]["annotations"].update(channel)
    return api.seconds_to_pods(manifests, jobs * nodes, UNWATCHED, rendered["items"])


SIDES = {"Trainyard": by_trainyard, PEER: by_indexed_job, "Trainyard's objects, created directly": directly}


def measure(side: str, jobs: int, nodes: int, cpu: dict[str, list[float]]) -> float:
    with control_plane() as api, operator(api) as process:
        pids = {f"{side}: the API server": api.pid} | ({"The operator": process.pid} if side == "Trainyard" else {})
        before = {name: cpu_seconds(pid) for name, pid in pids.items()}
        seconds = SIDES[side](api, jobs, nodes)
        for name, pid in pids.items():
            cpu.setdefault(name, []).append(cpu_seconds(pid) - before[name])
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser("hack/bench fanout", description=__doc__)
    for name, default in [("jobs", 500), ("nodes", 4), ("runs", 3)]:
        parser.add_argument(f"--{name}", type=positive, default=default, help=f"default: {default}")
    options = parser.parse_args()
    cpu: dict[str, list[float]] = {}
    seconds = in_turn(options.runs, {side: partial(measure, side, options.jobs, options.nodes, cpu) for side in SIDES})
    print(f"\nFan-out: jobs {options.jobs}, pods of each {options.nodes}, runs {options.runs}\n")
    print_sides("Until all pods exist, s", seconds, PEER)
    print()
    print_sides("CPU, s", cpu, PEER)


if __name__ == "__main__":
    main()
