"""A supervisor's attempts: starting, failing, stopping and leaving."""

import os
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from run.harness import PROGRAM, StartPod, eventually, is_gone, native, write_script
from run.stand_in import Identity, StandIn

SAVES_ON_SIGTERM = """
    import os, signal, sys, time
    def save(*_):
        os.write(1, b"saving\\n")
        while not os.path.exists("release"):
            time.sleep(0.01)
        os.write(1, b"saved\\n")
        sys.exit(3)
    signal.signal(signal.SIGTERM, save)
    os.write(1, b"ready\\n")
    time.sleep(600)
    """


def test_success_is_reported_with_the_final_values(start: StartPod) -> None:
    rules = [r"loss=loss=(\S+)", r"step=step (\d+)/", r"totalSteps=step \d+/(\d+)"]
    script = r"printf 'step 1/9 loss=2.5\n\rstep 8/9 loss=0.7\rstep 9/9 loss=0.5'"
    pod = start(["sh", "-c", script], *(f"--metric={rule}" for rule in rules))
    pod.operator.run()
    for report in (pod.operator.ended(), pod.termination_message()):
        assert (report["state"], report["metrics"]) == ("Succeeded", {"loss": "0.5"})
        assert (report["step"], report["totalSteps"], report["etaSeconds"]) == (9, 9, 0)
    pod.operator.order("Exit", 1, succeeded=True)
    assert pod.exit_code() == 0


def test_after_success_it_leaves_without_an_operator(start: StartPod, identity: Identity) -> None:
    """Takes the real 30 s, in which three other pods must stay and a fourth must give up on a silent operator."""
    ignored = start(["true"], operator=StandIn(identity, longest_poll=600))
    failed, stopped, running = start(["false"]), start(["true"]), start(["sleep", "600"])
    for pod in (failed, stopped, running):
        pod.operator.run()
    failed.operator.ended()
    stopped.operator.ended()
    stopped.operator.order("Stop", 1)
    assert stopped.operator.until(lambda report: report["heldAction"] == "Stop")["state"] == "Succeeded"
    running.operator.until(lambda report: report["state"] == "Running")
    alone = start(["true"])
    alone.operator.run()
    alone.operator.ended()
    for pod in (failed, stopped, running, alone):
        pod.operator.close()
    assert alone.exit_code() == 0
    assert alone.termination_message()["state"] == "Succeeded"
    assert [pod.process.poll() for pod in (failed, stopped, running)] == [None] * 3
    assert ignored.operator.until(lambda report: report["sequence"] > 1)["state"] == "Waiting"


def test_each_attempt_gets_its_own_variables(start: StartPod) -> None:
    names = "TRAINYARD_ATTEMPT NNODES PET_NODE_RANK MASTER_ADDR MASTER_PORT PET_MASTER_PORT A B PYTHONUNBUFFERED"
    pod = start(
        ["sh", "-c", "echo got " + " ".join(f"${name}" for name in names.split())],
        *("--keep-env", "MASTER_PORT", "--default-env", "A=default", "--default-env", "B=x=y"),
        env={"MASTER_PORT": "1234", "NNODES": "99", "A": "mine"},
    )
    pod.operator.run(1, node=1, nodes=2)
    pod.operator.ended(1)
    pod.operator.order("Run", 2, nodeRank=2, peers=["127.0.0.9", "127.0.0.2", "127.0.0.3"])
    assert pod.printed("^got (.*)", 2) == [
        f"1 2 1 127.0.0.1 1234 {pod.port} mine x=y 1",
        f"2 3 2 127.0.0.9 1234 {pod.port} mine x=y 1",
    ]


def test_native_ranks_are_direct_children_and_get_the_masters_address(start: StartPod) -> None:
    launcher = "trainyard-run --nnodes 2 --nproc_per_node 2 --master_addr job-0.job --node_rank 1 --no_python"
    script = 'echo got $RANK $PPID $MASTER_ADDR "$@"'
    pod = start([*launcher.split(), "sh", "-c", script, "sh", "--master_addr", "job-0.job"])
    pod.operator.run(node=1, nodes=2)
    assert sorted(pod.printed("^got (.*)", 2)) == [
        f"{rank} {pod.process.pid} 127.0.0.1 --master_addr job-0.job" for rank in (2, 3)
    ]


def test_the_code_folder_is_used_only_if_it_has_files(start: StartPod, tmp_path: Path) -> None:
    code = tmp_path / "code"
    pod = start(["./train.sh"], "--code-dir", str(code))
    code.mkdir()
    pod.operator.run(1)
    failure = pod.operator.ended(1)["failure"]
    assert failure["exitCode"] == 127
    assert failure["message"] == f"cannot start ./train.sh: there is no file {pod.folder}/train.sh"
    write_script(code / "train.sh", "#!/bin/sh\necho in $(pwd -P)")
    pod.operator.run(2)
    assert pod.printed("^in (.*)") == [str(code)]


def test_a_bad_launcher_flag_fails_the_attempt(start: StartPod) -> None:
    pod = start(["trainyard-run", "--rdzv_backend", "c10d", "train.py"])
    pod.operator.run()
    failure = pod.operator.ended()["failure"]
    assert failure["exitCode"] == 2
    assert '--rdzv_backend is "c10d"' in failure["message"]


def test_a_failure_is_reported_and_the_next_attempt_runs_in_place(start: StartPod) -> None:
    script = """[ $TRAINYARD_ATTEMPT = 2 ] && exit 0
        echo rank $RANK here; [ $RANK = 3 ] && { echo 'error: bad shape' >&2; exit 42; }; sleep 600"""
    pod = start(native(2, script))
    pod.operator.run(1, node=1, nodes=2)
    failure = pod.operator.ended(1)["failure"]
    assert failure.pop("ageMilliseconds") >= 0
    assert failure == {
        "reason": "ProgramError",
        "rank": 3,
        "exitCode": 42,
        "message": "bad shape",
        "logTail": "rank 3 here\nerror: bad shape",
    }
    pod.printed("attempt 1: rank 3 failed with exit code 42: bad shape")
    pod.operator.run(2, node=1, nodes=2)
    report = pod.operator.ended(2)
    assert (report["state"], report.get("failure")) == ("Succeeded", None)


def test_a_failed_job_exits_with_the_ranks_code(start: StartPod) -> None:
    pod = start(native(1, "exit 42"))
    pod.operator.run()
    pod.operator.ended()
    pod.operator.order("Exit", 1, succeeded=False)
    assert pod.exit_code() == 42
    assert pod.termination_message()["failure"]["exitCode"] == 42


def test_a_killed_rank_is_named_rather_than_the_sibling_that_noticed(start: StartPod) -> None:
    script = """if [ $RANK = 1 ]; then exec 3>link; echo victim $$$$; exec sleep 600; fi
        cat link; echo 'error: connection to a peer lost' >&2; exit 1"""
    pod = start(native(2, script))
    os.mkfifo(pod.folder / "link")
    pod.operator.run()
    os.kill(int(pod.printed(r"^victim (\d+)")[0]), signal.SIGKILL)
    failure = pod.operator.ended()["failure"]
    assert (failure["rank"], failure["exitCode"], failure["message"]) == (1, 137, "killed by SIGKILL")


@pytest.mark.parametrize("ending", ["stop", "success"])
def test_no_descendant_is_left(start: StartPod, ending: str) -> None:
    script = """(setsid sh -c 'trap "" TERM; echo daemon $$; touch up; exec sleep 600' &)
        until [ -e up ] && [ -e finish ]; do sleep 0.02; done"""
    pod = start(["sh", "-c", script])
    pod.operator.run()
    daemon = int(pod.printed(r"^daemon (\d+)")[0])
    if ending == "stop":
        pod.operator.order("Stop", 1)
    else:
        (pod.folder / "finish").touch()
    report = pod.operator.ended()
    assert not Path(f"/proc/{daemon}").exists()
    assert (report["state"], report.get("failure")) == ("Stopped" if ending == "stop" else "Succeeded", None)


def test_an_error_printed_before_a_stop_is_still_reported(start: StartPod) -> None:
    pod = start(native(2, "[ $RANK = 1 ] && echo 'error: disk full' >&2; sleep 600"))
    pod.operator.run()
    pod.printed("disk full")
    pod.operator.order("Stop", 1)
    failure = pod.operator.ended()["failure"]
    assert (failure["rank"], failure["message"], failure.get("exitCode")) == (1, "disk full", None)


def test_an_only_rank_that_lost_its_peer_keeps_that_cause_when_it_is_killed(start: StartPod) -> None:
    pod = start(native(1, "echo 'error: connection to a peer lost' >&2; sleep 600"))
    pod.operator.run()
    pod.printed("peer lost")
    pod.operator.order("Stop", 1)
    failure = pod.operator.ended()["failure"]
    assert (failure["reason"], failure["rank"], failure.get("exitCode")) == ("ConnectionError", 0, None)


def test_a_stopped_attempt_never_starts_and_replaces_an_earlier_success(start: StartPod) -> None:
    pod = start(["sh", "-c", "echo ran $TRAINYARD_ATTEMPT"])
    pod.operator.run(1)
    pod.operator.ended(1)
    pod.operator.order("Stop", 2)
    assert pod.operator.ended(2)["state"] == pod.termination_message()["state"] == "Stopped"
    pod.operator.run(2)
    pod.operator.until(lambda report: report["heldAction"] == "Run")
    pod.operator.run(3)
    assert pod.printed(r"^ran (\d)", 2) == ["1", "3"]


@pytest.mark.parametrize("how", ["native", "command", "shell", "nested"])
def test_sigterm_gives_the_ranks_time_to_save(start: StartPod, tmp_path: Path, how: str) -> None:
    script = write_script(tmp_path / "train.py", SAVES_ON_SIGTERM)
    command = {
        "native": ["trainyard-run", script],
        "command": ["python", script],
        "shell": ["sh", "-c", f"python {script}; echo went on"],
        "nested": ["sh", "-c", f"{PROGRAM} {script}; echo went on"],
    }[how]
    pod = start(command, "--processes", "1")
    pod.operator.run()
    pod.printed("^ready")
    pod.process.send_signal(signal.SIGTERM)
    pod.printed("^saving")
    assert pod.operator.until(lambda report: report["state"] == "Stopping")["failure"]["reason"] == "Disrupted"
    pod.operator.order("Stop", 1)  # not graceful, and it must not cut the grace short
    pod.operator.until(lambda report: report["heldAction"] == "Stop")
    (pod.folder / "release").touch()
    assert pod.exit_code() == 143
    assert (pod.log().count("saving\n"), pod.log().count("saved\n"), pod.log().count("went on")) == (1, 1, 0)
    for report in (pod.operator.ended(), pod.termination_message()):
        assert (report["state"], report["failure"]["reason"]) == ("Stopped", "Disrupted")


def test_a_graceful_stop_is_no_failure_and_ends_with_the_grace(start: StartPod) -> None:
    pod = start(native(2, "[ $RANK = 0 ] && trap '' TERM; echo ready; sleep 600"), "--grace", "1")
    pod.operator.run()
    pod.printed("^ready", 2)
    pod.operator.order("Stop", 1, graceful=True)
    report = pod.operator.ended()
    assert (report["state"], report.get("failure"), pod.process.poll()) == ("Stopped", None, None)
    pod.printed("the grace period is over")


def test_sigterm_ends_an_idle_pod_that_cannot_reach_the_operator(start: StartPod, identity: Identity) -> None:
    with closing(StandIn(identity)) as gone:
        pass
    pod = start(["true"], operator=gone)
    pod.printed("cannot reach the operator.*Connection refused")
    pod.process.send_signal(signal.SIGTERM)
    assert pod.exit_code() == 143
    assert pod.termination_message()["state"] == "Waiting"


def test_other_signals_reach_the_ranks(start: StartPod, tmp_path: Path) -> None:
    script = """
        import os, signal, time
        for number in (signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2):
            signal.signal(number, lambda n, _: os.write(1, f"got {signal.Signals(n).name}\\n".encode()))
        print("ready")
        while True:
            time.sleep(0.02)
        """
    pod = start(native(2, f"python {write_script(tmp_path / 'train.py', script)}; exit 9"))
    pod.operator.run()
    pod.printed("^ready", 2)
    for number in (signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2):
        pod.process.send_signal(number)
        pod.printed(f"^got {number.name}", 2)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # under nohup it stays ignored
        pod.process.send_signal(signal.SIGHUP)
        pod.printed("^got SIGHUP", 2)
    assert pod.operator.until(lambda report: report["attempt"] == 1)["state"] == "Running"


def test_a_log_that_nobody_reads_does_not_hold_up_a_stop(start: StartPod, tmp_path: Path) -> None:
    pod = start(["sh", "-c", f"echo $$ >{tmp_path}/pid; exec yes"], stdout=subprocess.PIPE)
    pod.operator.run()
    eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    pid = int((tmp_path / "pid").read_text())
    eventually(lambda: "(yes) S" in Path(f"/proc/{pid}/stat").read_text())
    pod.operator.order("Stop", 1)
    assert pod.operator.ended()["state"] == "Stopped"
    assert is_gone(pid)
