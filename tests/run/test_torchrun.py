"""Beside and around the real torchrun. Each start of it costs seconds, so a test checks several things."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from run.harness import ENVIRONMENT, PROGRAM, Pod, StartPod, eventually, free_port, is_gone, write_script
from run.stand_in import PATIENCE, Json

# Ranks that do not import PyTorch start in no time.
IDLE = """
    import os, sys, time
    rank = int(os.environ["RANK"])
    os.write(1, f"rank {rank} pid {os.getpid()} parent {os.getppid()}\\n".encode())
    while not os.path.exists(f"fail-{rank}"):
        time.sleep(0.01)
    sys.exit(42)
    """

DISTRIBUTED = """
    import os, time, torch, torch.distributed as dist
    dist.init_process_group("gloo")
    rank = dist.get_rank()
    total = torch.ones(1)
    dist.all_reduce(total)
    os.write(1, f"rank {rank} pid {os.getpid()} sum {int(total)}\\n".encode())
    while not os.path.exists("finish"):
        dist.barrier()
        if os.path.exists(f"fail-{rank}"):
            raise ValueError("bad shape")
        time.sleep(0.01)
    """


def pid_of(pod: Pod, rank: int) -> int:
    return int(pod.printed(rf"^rank {rank} pid (\d+)")[0])


def test_the_native_launcher_sets_torchruns_variables(tmp_path: Path) -> None:
    script = write_script(
        tmp_path / "dump.py",
        """
        import json, os, sys
        with open(f"{sys.argv[1]}/{os.environ['RANK']}", "w") as file:
            json.dump(dict(os.environ, arguments=sys.argv[2:]), file)
        """,
    )
    flags = f"--nnodes 2 --master-addr 127.0.0.1 --master_port={free_port()} --rdzv_id job --role trainer".split()
    seen: list[list[Json]] = []
    for launcher in ("torchrun", str(PROGRAM)):
        folder = tmp_path / str(len(seen))
        folder.mkdir()
        environment = ENVIRONMENT | {"PET_NPROC_PER_NODE": "2", "PYTHON_EXEC": sys.executable, "TMPDIR": str(tmp_path)}
        nodes = [
            subprocess.Popen(
                [
                    launcher,
                    *flags,
                    "--node_rank",
                    node,
                    script,
                    folder,
                    "x${local_rank} $local_rank $local_ranks $$ $${local_rank} $",
                ],
                env=environment,
            )
            for node in "01"
        ]
        try:
            assert [node.wait(PATIENCE) for node in nodes] == [0, 0]
        finally:
            for node in nodes:
                node.kill()
        seen.append([json.loads((folder / str(rank)).read_text()) for rank in range(4)])

    for theirs, ours in zip(*seen, strict=True):
        stores = [each.pop("TORCHELASTIC_USE_AGENT_STORE") for each in (theirs, ours)]
        assert stores == ["True", "False"]
        for each in (theirs, ours):
            assert each.pop("TORCHELASTIC_ERROR_FILE").endswith(f"/{each['LOCAL_RANK']}/error.json")
        theirs.pop("PWD", None)  # where torchrun is installed behind a shell script
        theirs.pop("TORCHELASTIC_SIGNALS_TO_HANDLE", None)  # a note from torchrun to itself
        assert ours == theirs


def test_pytorch_forms_a_group_and_fails_legibly_under_the_native_launcher(start: StartPod, tmp_path: Path) -> None:
    pod = start(["trainyard-run", "--standalone", write_script(tmp_path / "train.py", DISTRIBUTED)])
    pod.operator.run()
    assert pod.printed(r"sum (\d)", 2) == ["2", "2"]
    (pod.folder / "fail-1").touch()
    failure = pod.operator.ended()["failure"]
    assert (failure["rank"], failure["message"]) == (1, "ValueError: bad shape")


def test_two_bare_torchruns_form_one_world_and_tell_cause_from_effect(start: StartPod, tmp_path: Path) -> None:
    flags = ("--processes", "1", "--port", str(free_port()))
    pods = [start(["torchrun", write_script(tmp_path / "train.py", DISTRIBUTED)], *flags) for _ in range(2)]
    for node, pod in enumerate(pods):
        pod.operator.run(node=node, nodes=2)
    assert [pod.printed(r"sum (\d)") for pod in pods] == [["2"], ["2"]]
    (pods[1].folder / "fail-1").touch()
    effect, cause = (pod.operator.ended()["failure"] for pod in pods)
    assert (effect["reason"], effect["rank"]) == ("ConnectionError", 0)
    assert (cause["reason"], cause["rank"], cause["exitCode"]) == ("ProgramError", 1, 1)
    assert cause["message"] == "ValueError: bad shape"
    assert 'raise ValueError("bad shape")\nValueError: bad shape' in cause["logTail"]
    assert "torch/distributed/elastic" not in cause["logTail"]


def test_a_rank_killed_under_torchrun_is_named_though_its_sibling_failed_too(start: StartPod, tmp_path: Path) -> None:
    pod = start(["torchrun", "--master_addr", "job-0.job", write_script(tmp_path / "train.py", DISTRIBUTED)])
    pod.operator.run()
    sibling, victim = pid_of(pod, 0), pid_of(pod, 1)
    torchrun = int(Path(f"/proc/{victim}/stat").read_text().rpartition(") ")[2].split()[1])
    # Kept from looking until both are dead, torchrun blames the lower rank.
    os.kill(torchrun, signal.SIGSTOP)
    os.kill(victim, signal.SIGKILL)
    eventually(lambda: is_gone(sibling))
    os.kill(torchrun, signal.SIGCONT)
    failure = pod.operator.ended()["failure"]
    assert (failure["reason"], failure["rank"], failure["exitCode"]) == ("ProgramError", 1, 137)
    assert failure["message"] == "killed by SIGKILL"


def test_the_code_is_the_ranks_own_behind_a_wrapper_and_a_stubborn_sibling(start: StartPod, tmp_path: Path) -> None:
    write_script(tmp_path / "neuron_parallel_compile", '#!/bin/sh\n"$@"\necho compiled nothing\nexit 5')
    script = write_script(tmp_path / "train.py", "    import signal; signal.signal(15, signal.SIG_IGN)" + IDLE)
    pod = start([f"{tmp_path}/neuron_parallel_compile", "torchrun", "--master_addr", "job-0.job", script])
    pod.operator.run()
    pid_of(pod, 0)
    (pod.folder / "fail-1").touch()
    failure = pod.operator.ended()["failure"]
    assert (failure["rank"], failure["exitCode"]) == (1, 42)


def test_a_death_that_torchrun_has_not_noticed_survives_a_stop(start: StartPod, tmp_path: Path) -> None:
    pod = start(["torchrun", "--monitor_interval", "600", write_script(tmp_path / "train.py", IDLE)])
    pod.operator.run()
    sibling, failing = pid_of(pod, 0), pid_of(pod, 1)
    (pod.folder / "fail-1").touch()
    eventually(lambda: is_gone(failing))
    pod.operator.order("Stop", 1)
    failure = pod.operator.ended()["failure"]
    assert (failure["rank"], failure["exitCode"]) == (1, 42)
    assert is_gone(sibling)


def test_a_rank_frozen_under_torchrun_is_named(start: StartPod, tmp_path: Path) -> None:
    pod = start(["torchrun", write_script(tmp_path / "train.py", IDLE)])
    pod.operator.run(hang=1)
    ranks = [pid_of(pod, rank) for rank in (0, 1)]
    os.kill(ranks[1], signal.SIGSTOP)
    assert pod.operator.stall(lambda stall: "SIGSTOP" in stall.get("message", ""))["rank"] == 1
    pod.operator.order("Stop", 1, hung=True)
    failure = pod.operator.ended()["failure"]
    assert (failure["reason"], failure["rank"], failure["message"]) == ("Hang", 1, "its process is stopped (SIGSTOP)")
    assert all(map(is_gone, ranks))


def test_an_ordered_stop_of_torchrun_is_no_failure(start: StartPod, tmp_path: Path) -> None:
    pod = start(["torchrun", write_script(tmp_path / "train.py", IDLE)])
    pod.operator.run()
    ranks = [pid_of(pod, rank) for rank in (0, 1)]
    pod.operator.order("Stop", 1)
    assert "failure" not in pod.operator.ended()
    assert all(map(is_gone, ranks))


def test_a_rank_keeps_its_grace_and_the_store_after_its_sibling_died(start: StartPod, tmp_path: Path) -> None:
    script = """
        import os, signal, sys, time
        def save(*_):
            print("saving")
            time.sleep(2)  # twice the time that torchrun would allow
            store.set("checkpoint", "saved")
            print(store.get("checkpoint").decode())
            sys.exit(0)
        if os.environ["RANK"] == "0":
            from torch.distributed import TCPStore
            store = TCPStore(os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]))
            signal.signal(signal.SIGTERM, save)
        os.write(1, b"ready\\n")
        time.sleep(600)
        """
    pod = start(["torchrun", write_script(tmp_path / "train.py", script)], env={"TORCH_ELASTIC_SHUTDOWN_TIMEOUT": "1"})
    pod.operator.run()
    pod.printed("^ready", 2)
    pod.process.send_signal(signal.SIGTERM)
    assert pod.exit_code() == 143
    assert pod.printed("^sav(?:ing|ed)$") == ["saving", "saved"]
    assert pod.termination_message()["failure"]["reason"] == "Disrupted"
