"""The operator among thousands of pods: its memory, its time for a job, its writes at rest, and a large restart."""

import argparse
import asyncio
import json
import os
import re
import resource
import sys
import time
from pathlib import Path

from control_plane import Api, control_plane, operator, path_of, training_job
from figures import cpu_seconds, median_and_range, memory_mib, positive
from supervisors import await_attempt, start_all

SMALL = 4  # the pods of each other job
BATCH, TIMED = 250, 40  # so many of those are created together, and timed together
OURS, VERBS = "pods|services|events|trainingjobs", "POST|PUT|PATCH|DELETE"
WRITES = re.compile(rf'^apiserver_request_total.*resource="(?:{OURS})".*verb="(?:{VERBS})".* (\S+)$', re.MULTILINE)


def play_kubelet(api: Api, nodes: int) -> tuple[list[str], str]:
    """Starts one large job on a node that does not exist. Returns its pods' tokens, and the operator's CA."""
    ready = {"conditions": [{"type": "Ready", "status": "True"}]}
    api.call("POST", "/api/v1/nodes", {"metadata": {"name": "node"}, "status": ready})
    policy = {"maxRestarts": 100}
    api.seconds_to_pods(
        [training_job("large", nodes, podTemplate={"spec": {"nodeName": "node"}}, runPolicy=policy)], nodes
    )
    pods = [pod["metadata"] for pod in api.get(path_of("Pod") + "?labelSelector=trainyard.dev/job-name=large")["items"]]
    running = {"running": {"startedAt": time.strftime("%FT%TZ", time.gmtime())}}
    trainer = {"name": "trainer", "image": "example", "imageID": "", "ready": True, "restartCount": 0, "state": running}
    statuses, requests = [], []
    for number, pod in enumerate(pods):
        status = {
            "phase": "Running",
            "podIP": f"10.200.{number // 250}.{number % 250 + 1}",
            "containerStatuses": [trainer],
        }
        statuses.append((f"{path_of('Pod')}/{pod['name']}/status", {"status": status}))
        bound = {"apiVersion": "v1", "kind": "Pod", "name": pod["name"], "uid": pod["uid"]}
        spec = {"audiences": ["trainyard.dev/operator"], "boundObjectRef": bound}
        requests.append((f"{path_of('ServiceAccount')}/default/token", {"spec": spec}))
    api.call_all("PATCH", statuses)
    tokens = [json.loads(answer)["status"]["token"] for answer in api.call_all("POST", requests)]
    return tokens, pods[0]["annotations"]["trainyard.dev/operator-ca"]


def add_jobs(api: Api, first: int, count: int) -> float:
    """Returns the seconds until their pods exist."""
    jobs = [training_job(f"job-{first + n}", SMALL, runPolicy={"startupTimeoutSeconds": 0}) for n in range(count)]
    return api.seconds_to_pods(jobs, SMALL * count)


def busy_seconds() -> float:
    """The CPU time of the whole machine."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


def writes_at_rest(api: Api) -> int:
    """In 15 s, once each job has said that no scheduler looks at its pods, which takes it 20 s."""

    def writes() -> int:
        return round(sum(map(float, WRITES.findall(api.call("GET", "/metrics").decode()))))

    settled_by = time.monotonic() + 120
    time.sleep(20)
    before = -1
    while before != (before := writes()) and time.monotonic() < settled_by:
        time.sleep(3)
    time.sleep(15)
    return writes() - before


async def measure(api: Api, pid: int, options: argparse.Namespace) -> dict[str, str]:
    rows = {"Memory without jobs, MiB": f"{memory_mib(pid):.0f}"}
    supervisors = await start_all(*play_kubelet(api, options.polling))
    jobs = 0
    for pods in options.pods:
        while (count := min(BATCH, (pods - options.polling) // SMALL - jobs)) > 0:
            await asyncio.to_thread(add_jobs, api, jobs, count)
            jobs += count
            print(f"{jobs} jobs: {memory_mib(pid):.0f} MiB", file=sys.stderr)
        rows[f"At {pods:,} pods: writes in 15 s of rest"] = str(await asyncio.to_thread(writes_at_rest, api))
        rows[f"At {pods:,} pods: memory (peak), MiB"] = f"{memory_mib(pid):.0f} ({memory_mib(pid, 'VmHWM'):.0f})"
        restarts, began, all_began = [], cpu_seconds(pid), busy_seconds()
        for _ in range(options.runs):
            attempt, crashed = supervisors[0].report["attempt"], time.perf_counter()
            supervisors[-1].crash()
            restarts.append(await await_attempt(supervisors, attempt + 1) - crashed)
            await asyncio.sleep(3)
            # Or the next restart would be a quick repeat, which waits on purpose.
            api.call("PATCH", f"{path_of('TrainingJob')}/large/status", {"status": {"failures": None}})
        rows[f"At {pods:,} pods: from a fault until all have the next order, s"] = median_and_range(restarts, ".2f")
        ours, everyones = (cpu_seconds(pid) - began) / options.runs, (busy_seconds() - all_began) / options.runs
        rows[f"At {pods:,} pods: CPU for it and 3 s more, the operator's (all), s"] = f"{ours:.2f} ({everyones:.2f})"
        times, began = [], cpu_seconds(pid)
        for _ in range(options.runs):
            times.append(1000 / TIMED * await asyncio.to_thread(add_jobs, api, jobs, TIMED))
            jobs += TIMED
        rows[f"At {pods:,} pods: time for one more job, ms"] = median_and_range(times, ".1f")
        cpu = 1000 * (cpu_seconds(pid) - began) / TIMED / options.runs
        rows[f"At {pods:,} pods: the operator's CPU for it, ms"] = f"{cpu:.1f}"
    return rows


def main() -> None:
    parser = argparse.ArgumentParser("hack/bench scale", description=__doc__)
    parser.add_argument("--pods", type=positive, nargs="+", default=[2000, 20000], help="default: 2000 20000")
    parser.add_argument("--polling", type=positive, default=1024, help="the pods of the large job; default: 1024")
    parser.add_argument("--runs", type=positive, default=3, help="of the restart and the further jobs; default: 3")
    options = parser.parse_args()
    if options.pods != sorted(options.pods) or options.pods[0] < options.polling + SMALL:
        parser.error("--pods must rise, and begin above --polling")
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with control_plane() as api, operator(api) as process:
        rows = asyncio.run(measure(api, process.pid, options))
    print(
        f"\nScale: one job of {options.polling:,} pods that poll, and others of {SMALL} that wait\n\n| | |\n|---|---|"
    )
    for title, value in rows.items():
        print(f"| {title} | {value} |")


if __name__ == "__main__":
    main()
