"""A storm of faults over a stream of jobs. This is a short one; hack/soak sets the variables for a long one."""

import itertools
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from cluster import buckets
from cluster.jobs import make_claim
from cluster.kube import get, operator_pod, processes, until, until_whole
from cluster.soaked_jobs import Doomed, InBucket, OnClaim
from cluster.storm import Storm, leader

FAULTS, SEED = int(os.environ.get("SOAK_FAULTS", 8)), int(os.environ.get("SOAK_SEED", 1))
AT_ONCE = 3 if FAULTS < 50 else 6
# What one leader may gain over its first sample. Threads and kept connections grow to the most that was ever needed.
ROOM = {"MiB": 8, "threads": 16, "descriptors": 40}


def usage(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    kib, threads = (int(re.findall(rf"{field}:\s*(\d+)", status)[0]) for field in ("VmRSS", "Threads"))
    return {"MiB": kib // 1024, "threads": threads, "descriptors": len(os.listdir(f"/proc/{pid}/fd"))}


def stream_of_jobs(namespace, store):
    claim = make_claim(namespace, "work")
    kinds = [(InBucket, claim, store), (OnClaim, claim), (Doomed,), *[(OnClaim, claim), (InBucket, claim, store)] * 2]
    for number, (kind, *storage) in enumerate(itertools.cycle(kinds)):
        yield kind(namespace, f"job-{number}").begin(*storage)


def weather(storm, coming):
    """Returns the jobs with their last status, and the samples of each leader."""
    running, ended, samples = [], [], {}
    while storm.ahead or running:
        storm.heal()
        while storm.ahead and len(running) < AT_ONCE:
            running.append(next(coming))
        storm.blow(running)
        for job in list(running):
            if (status := job.outcome()) and "store" not in storm.open:
                job.check(status)
                job.kubectl("delete", "trainingjob", job.name, "--wait=false")
                running.remove(job)
                ended.append((job, status))
                print(f"{job.name}: {status['phase']} in attempt {status['attempt']}; {len(storm.ahead)} faults to go")
        with suppress(FileNotFoundError, IndexError):  # it has just ended
            if pid := leader():
                samples.setdefault(pid, []).append(usage(pid))
        time.sleep(1)
    return ended, samples


def test_every_job_ends_as_it_should_and_nothing_is_left(nodes, namespace, tmp_path):
    with buckets.serve(tmp_path) as store:
        buckets.share_keys(store, namespace)
        storm = Storm(SEED, FAULTS, store)
        try:
            ended, samples = weather(storm, stream_of_jobs(namespace, store))
        finally:
            storm.heal(everything=True)
            for node in nodes:
                until_whole(node)

    pods = [pod for job, _ in ended for pod in job.seen.values()]
    until(lambda: not get("trainingjobs,pods,services", "-n", namespace)["items"], "the jobs' objects to go")
    until(lambda: not any(map(processes, pods)), "the jobs' processes to end")
    operator_pod()

    attempts = sum(status["attempt"] for _, status in ended)
    print(f"{storm.done.total()} faults, {len(ended)} jobs, {attempts} attempts, {len(pods)} pods: {dict(storm.done)}")
    longest = max(samples.values(), key=len)
    for name, room in ROOM.items():
        values = [sample[name] for sample in longest]
        quarters = [max(values[len(values) * n // 4 : len(values) * (n + 1) // 4]) for n in range(4)]
        print(f"The longest leader's most {name} in each quarter of its {len(values)} samples: {quarters}")
        assert quarters[-1] <= quarters[0] + room, name
