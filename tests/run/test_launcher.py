"""The native launcher and `install`, outside any cluster."""

import os
import shutil
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from run.harness import ENVIRONMENT, PROGRAM, Running, eventually, is_gone, launch, native, write_script


def test_install_makes_a_copy_that_needs_no_libraries(tmp_path: Path) -> None:
    for _ in range(2):
        assert launch("install", str(tmp_path / "bin")).returncode == 0
    (copy,) = (tmp_path / "bin").iterdir()
    assert (copy.name, copy.stat().st_mode & 0o777) == ("trainyard-run", 0o755)
    assert copy.read_bytes() == PROGRAM.read_bytes()
    assert "INTERP" not in subprocess.check_output(["readelf", "--program-headers", copy], text=True)


def test_install_names_the_file_it_cannot_write(tmp_path: Path) -> None:
    (tmp_path / "file").touch()
    result = launch("install", str(tmp_path / "file"))
    assert result.returncode == 1
    assert f"cannot write {tmp_path}/file/trainyard-run" in result.stderr


def test_install_brings_rclone_and_a_hosts_file_that_any_user_can_write(tmp_path: Path) -> None:
    image, tools = tmp_path / "image", tmp_path / "tools"
    assert launch("install", str(image)).returncode == 0
    command = [image / "trainyard-run", "install", tools, "--with-rclone", "--hosts", tools / "hosts"]
    assert f"--with-rclone needs {image}/rclone" in subprocess.run(command, capture_output=True, text=True).stderr
    for name in ("rclone", "ca-certificates.crt"):
        (image / name).write_text(name)
    subprocess.run(command, check=True)
    modes = {file.name: file.stat().st_mode & 0o777 for file in tools.iterdir()}
    assert modes == {"trainyard-run": 0o755, "rclone": 0o755, "ca-certificates.crt": 0o644, "hosts": 0o666}
    assert (tools / "rclone").read_text() == "rclone"
    assert (tools / "hosts").read_text() == Path("/etc/hosts").read_text()


def test_a_refused_flag_starts_nothing() -> None:
    result = launch("--tee", "3", "--no_python", "echo", "started")
    assert (result.returncode, result.stdout) == (2, "")
    assert "--tee is not supported" in result.stderr


def test_a_module_gets_its_arguments_untouched(tmp_path: Path) -> None:
    write_script(tmp_path / "show.py", "import sys; print(sys.argv[1:])")
    result = launch("-m", "--", "show", "--n", "a b", "$HOME", "", env={"PYTHONPATH": str(tmp_path)})
    assert (result.returncode, result.stdout) == (0, "['--n', 'a b', '$HOME', '']\n")


def test_a_program_is_looked_for_on_path_and_then_next_to_the_launcher(tmp_path: Path) -> None:
    shutil.copy(PROGRAM, tmp_path)
    for name in ("neighbour", "echo"):
        write_script(tmp_path / name, "#!/bin/sh\necho next door")
    outputs = [
        subprocess.check_output([tmp_path / "trainyard-run", "--no_python", name, "on path"], env=ENVIRONMENT)
        for name in ("neighbour", "echo")
    ]
    assert outputs == [b"next door\n", b"on path\n"]


@pytest.mark.parametrize(
    ("text", "mode", "code", "words"),
    [
        (None, 0, 127, "there is no file"),
        ("#!/bin/sh\n", 0o644, 126, "permission denied"),
        ("#!/bin/sh\r\n", 0o755, 127, "its interpreter does not exist"),
        ("echo hello\n", 0o755, 126, "a script with a #! line"),
    ],
)
def test_a_program_that_cannot_start_is_explained(
    tmp_path: Path, text: str | None, mode: int, code: int, words: str
) -> None:
    program = tmp_path / "program"
    if text is not None:
        program.write_text(text)
        program.chmod(mode)
    result = launch("--no_python", str(program))
    assert result.returncode == code
    assert words in result.stderr


def test_a_failed_rank_stops_the_rest_and_gives_its_code() -> None:
    result = launch(*native(3, 'if [ $RANK = 1 ]; then echo "error: no data" >&2; exit 42; fi; sleep 600')[1:])
    assert result.returncode == 42
    assert result.stderr.endswith("trainyard-run: rank 1 failed with exit code 42: no data\n")


def test_lines_written_in_pieces_never_mix_and_none_is_lost(tmp_path: Path) -> None:
    script = """
        import os
        for i in range(20000):
            for piece in (os.environ["RANK"] * 20, f" {i}", "\\n"):
                os.write(1, piece.encode())
        os.write(2, b"unfinished")
        """
    result = launch("--nproc_per_node", "3", write_script(tmp_path / "chatter.py", script))
    lines = result.stdout.splitlines()
    assert len(lines) == 60000
    for rank in "012":
        assert [line for line in lines if line[0] == rank] == [f"{rank * 20} {i}" for i in range(20000)]
    assert result.stderr == "unfinished\n" * 3


def test_ranks_run_on_when_nobody_reads_their_output(tmp_path: Path) -> None:
    words = native(1, f"seq 1000000 && touch {tmp_path}/done")[1:]
    with subprocess.Popen([PROGRAM, *words], stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.close()
    assert process.returncode == 0
    assert (tmp_path / "done").exists()


def test_a_second_interrupt_ends_ranks_that_ignore_the_first(tmp_path: Path) -> None:
    script = 'trap "echo interrupted" INT; echo ready; while :; do sleep 0.05; done'
    with closing(Running(tmp_path, ["--shutdown_timeout", "600", *native(2, script)[1:]])) as launcher:
        launcher.printed("^ready", 2)
        launcher.process.send_signal(signal.SIGINT)
        launcher.printed("^interrupted", 2)
        launcher.process.send_signal(signal.SIGINT)
        assert launcher.exit_code() == 130


def test_ranks_do_not_outlive_a_killed_launcher(tmp_path: Path) -> None:
    with closing(Running(tmp_path, native(2, "echo pid $$$$; exec sleep 600")[1:])) as launcher:
        pids = [int(pid) for pid in launcher.printed(r"^pid (\d+)", 2)]
        os.kill(launcher.process.pid, signal.SIGKILL)
        eventually(lambda: all(map(is_gone, pids)))
