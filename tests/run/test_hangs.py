"""Silence, frozen ranks, and what the reports show of the log."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from run.harness import StartPod, is_gone, native, wait_until_stopped, write_script

PRINTS_AND_WAITS = "echo rank $RANK pid $$$$; exec sleep 600"


def test_a_stall_comes_and_goes_and_stops_nothing(start: StartPod) -> None:
    pod = start(["sh", "-c", r"until [ -e go ]; do sleep 0.02; done; printf 'loading'; exec sleep 600"])
    pod.operator.run(hang=1)
    stall = pod.operator.stall()
    assert stall.pop("ageMilliseconds") >= 1000
    assert stall == {"reason": "Hang"}
    (pod.folder / "go").touch()
    assert pod.operator.stall(lambda stall: "logTail" in stall)["logTail"] == "loading"
    stalled = "".join("s" if "stall" in report else "-" for report in pod.operator.reports)
    assert "s-" in stalled  # though the line never ended
    assert pod.operator.reports[-1]["state"] == "Running"


def test_the_timeout_can_change_within_an_attempt(start: StartPod) -> None:
    pod = start(native(1, PRINTS_AND_WAITS))
    pod.operator.run()
    pod.printed("^rank 0")
    pod.operator.run(hang=1)
    pod.operator.stall()
    pod.operator.run(hang=0)
    pod.operator.until(lambda report: "stall" not in report)
    assert pod.log().count("rank 0 pid") == 1


def test_a_frozen_rank_is_named_and_becomes_the_failure(start: StartPod) -> None:
    pod = start(native(2, PRINTS_AND_WAITS))
    pod.operator.run(node=1, nodes=2, hang=1)
    pids = {int(rank): int(pid) for rank, pid in pod.printed(r"^rank (\d) pid (\d+)", 2)}
    os.kill(pids[2], signal.SIGSTOP)
    assert pod.operator.stall(lambda stall: "SIGSTOP" in stall.get("message", ""))["rank"] == 2
    os.kill(pids[2], signal.SIGCONT)
    pod.operator.stall(lambda stall: "rank" not in stall)

    os.kill(pids[3], signal.SIGSTOP)
    wait_until_stopped(pids[3])
    pod.operator.order("Stop", 1, hung=True)
    report = pod.operator.ended()
    failure = report["failure"]
    assert (failure["reason"], failure["rank"], failure["message"]) == ("Hang", 3, "its process is stopped (SIGSTOP)")
    assert sorted(failure["logTail"].splitlines()) == [f"rank {rank} pid {pids[rank]}" for rank in (2, 3)]
    assert "exitCode" not in failure and "stall" not in report
    assert all(map(is_gone, pids.values()))
    pod.printed("attempt 1: rank 3 hangs: its process is stopped")


@pytest.mark.parametrize(("processes", "rank", "subject"), [("1", 1, "its subprocess"), ("2", None, "process")])
def test_a_commands_frozen_child_is_named(start: StartPod, processes: str, rank: int | None, subject: str) -> None:
    pod = start(["sh", "-c", "sh -c 'echo pid $$; kill -STOP $$'; true"], "--processes", processes)
    pod.operator.run(node=1, nodes=2, hang=1)
    stall = pod.operator.stall(lambda stall: "SIGSTOP" in stall.get("message", ""))
    assert (stall.get("rank"), stall["message"]) == (
        rank,
        f"{subject} {pod.printed(r'^pid (.*)')[0]} is stopped (SIGSTOP)",
    )


def test_a_log_that_nobody_reads_is_no_stall(start: StartPod) -> None:
    blocked, silent = start(["yes"], stdout=subprocess.PIPE), start(["sleep", "600"])
    blocked.operator.run(hang=2)
    blocked.operator.until(lambda report: report["state"] == "Running")
    silent.operator.run(hang=4)  # serves as the clock
    silent.operator.stall()
    assert not any("stall" in report for report in blocked.operator.reports)


def test_frozen_processes_do_not_hold_up_a_graceful_stop(start: StartPod, tmp_path: Path) -> None:
    script = """
        import os, signal, sys, time
        if (loader := os.fork()) == 0:
            os.kill(os.getpid(), signal.SIGSTOP)
            os._exit(0)
        os.waitpid(loader, os.WUNTRACED)
        def save(*_):
            os.waitpid(loader, 0)
            sys.exit("saved")
        signal.signal(signal.SIGTERM, save)
        print("pid", os.getpid())
        os.kill(os.getpid(), signal.SIGSTOP)
        time.sleep(600)
        """
    pod = start(["python", write_script(tmp_path / "train.py", script)])
    pod.operator.run()
    wait_until_stopped(int(pod.printed(r"^pid (\d+)\n")[0]))
    pod.operator.order("Stop", 1, graceful=True)
    assert "failure" not in pod.operator.ended()
    pod.printed("^saved")


def test_no_log_tail_keeps_the_output_out_of_every_report(start: StartPod) -> None:
    script = "echo secret; [ $TRAINYARD_ATTEMPT = 1 ] && exec sleep 600; echo 'error: bad shape' >&2; exit 3"
    pod = start(["sh", "-c", script], "--no-log-tail")
    pod.operator.run(1, hang=1)
    assert pod.operator.stall(lambda stall: "logTail" in stall)["logTail"] == "..."
    pod.operator.order("Stop", 1, hung=True)
    assert pod.operator.ended(1)["failure"]["logTail"] == "..."
    pod.operator.run(2)
    for report in (pod.operator.ended(2), pod.termination_message()):
        assert (report["failure"]["message"], report["failure"].get("logTail")) == ("bad shape", None)
    assert "secret" not in str(pod.operator.reports)
