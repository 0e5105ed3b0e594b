"""What a SageMaker program finds in its pod, and how each kind of entry point is run."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from run.container import Container, attempt, refusal
from run.harness import write_script
from run.transfers import write_files


def test_a_pod_with_nothing_to_fetch_is_ready_in_its_first_report(container: Container) -> None:
    container.write("src/train.py", "import beside, json, os; print(json.dumps(dict(os.environ)))")
    container.write("beside.py", "")
    channels = [{"name": "training", "folder": "/data", "sharded": True, "contentType": "text/csv"}]
    pod = container.start(
        ["python", "src/train.py"],
        env={"SM_HP_LR": "mine"},
        entryPoint="src/train.py",
        nodes=2,
        nodeRank=1,
        gpus=4,
        channels=channels,
        hyperparameters='{"lr": 0.1, "epochs": 3}',
    )
    assert attempt(pod, node=1, nodes=2)["state"] == "Succeeded"
    assert not any("preparing" in report or "activity" in report for report in pod.operator.reports)

    seen = json.loads(pod.printed(r"^\{.*")[0])
    expected = {
        "SM_HP_LR": "mine",
        "SM_HP_EPOCHS": "3",
        "SM_CURRENT_HOST": "algo-2",
        "SM_HOSTS": '["algo-1","algo-2"]',
        "SM_NUM_GPUS": "4",
        "SM_CHANNEL_TRAINING": "/data",
    }
    assert expected.items() <= seen.items()
    assert "TRAINYARD_ATTEMPT_SECRET" not in seen
    assert all(Path(seen[f"SM_{name}_DIR"]).is_dir() for name in ("MODEL", "OUTPUT_DATA", "OUTPUT_INTERMEDIATE"))
    assert json.loads((container.root / "input/config/inputdataconfig.json").read_text())["training"] == {
        "ContentType": "text/csv",
        "RecordWrapperType": "None",
        "S3DistributionType": "ShardedByS3Key",
        "TrainingInputMode": "File",
    }


def test_host_names_and_mpis_variables_follow_each_attempts_peers(container: Container) -> None:
    script = f'cat {container.hosts}; echo "$TRAINYARD_ATTEMPT_SECRET $TRAINYARD_PEERS"; exit 1'
    pod = container.start(["sh", "-c", script], nodes=2, distribution="MPI")
    for number, peer in enumerate(["127.0.0.2", "127.0.0.3"], 1):
        pod.operator.order("Run", number, peers=["127.0.0.1", peer], secret=f"s{number}")
        pod.operator.ended(number)
        pod.printed(f"^{peer}\talgo-2 job-1.job\ns{number} 127.0.0.1,{peer}$")
    names = [line for line in container.hosts.read_text().splitlines() if not line.startswith("#")]
    assert names == ["127.0.0.1\tlocalhost", "127.0.0.1\talgo-1 job-0.job", "127.0.0.3\talgo-2 job-1.job"]


def test_a_hyperparameter_too_large_for_a_variable_is_still_in_the_file(container: Container) -> None:
    pod = container.start(["true"], hyperparameters=json.dumps({"text": "é" * 30_000}))
    assert attempt(pod)["state"] == "Succeeded"
    pod.printed("SM_HPS is left out, as it is over 128 KiB")
    stored = json.loads((container.root / "input/config/hyperparameters.json").read_text())
    assert stored["text"] == "é" * 30_000


def test_a_command_finds_text_in_the_file_without_quotes(container: Container) -> None:
    pod = container.start(["true"], hyperparameters=json.dumps({"name": 'a "b"', "lr": 0.1, "sizes": [1, "a"]}))
    assert attempt(pod)["state"] == "Succeeded"
    stored = json.loads((container.root / "input/config/hyperparameters.json").read_text())
    assert stored == {"name": 'a "b"', "lr": "0.1", "sizes": '[1, "a"]'}


def test_a_configuration_that_cannot_be_written_is_named(container: Container) -> None:
    container.make_read_only(container.root)
    assert f"cannot write {container.root}/input/config/" in refusal(container.start(["true"]))["message"]


SHELL = 'printf "[%s]" "$(cat "$(dirname "$0")/../data")" "$(cat data)" "$@"\necho\n'


@pytest.mark.parametrize(
    ("text", "mode"),
    [
        ("#!/bin/sh\n" + SHELL, 0o555),
        ("#!/usr/bin/env bash\n[[ -n $BASH ]] || exit 1\n" + SHELL, 0o444),
        (SHELL, 0o555),
        (SHELL, 0o444),
        ("\ufeff#!/bin/sh\r\n" + SHELL.replace("\n", "\r\n"), 0o555),
    ],
    ids=["plain", "no execute bit", "no first line", "neither", "saved on Windows"],
)
def test_a_shell_script_runs_from_a_read_only_folder(container: Container, text: str, mode: int) -> None:
    container.write("bin/train.sh", text, mode)
    container.write("data", "near")
    container.write("requirements.txt", "ignored, as on SageMaker")
    container.write("setup.py", "")
    container.make_read_only(container.code)
    pod = container.start(["./bin/train.sh", "a b", "", "$HOME;", "./bin/train.sh"], entryPoint="bin/train.sh")
    assert attempt(pod)["state"] == "Succeeded"
    assert pod.printed(r"^\[.*") == ["[near][near][a b][][$HOME;][./bin/train.sh]"]
    assert (container.code / "bin/train.sh").stat().st_mode & 0o777 == mode


def test_a_binary_needs_no_execute_bit(container: Container) -> None:
    shutil.copyfile("/bin/echo", container.code / "echo")
    container.make_read_only(container.code)
    pod = container.start(["./echo", "it", "ran"], entryPoint="echo")
    assert attempt(pod)["state"] == "Succeeded"
    pod.printed("^it ran$")


def test_an_image_with_only_python3_has_python(container: Container, tmp_path: Path) -> None:
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(Path(sys.executable).resolve())
    (tmp_path / "bin/setpriv").symlink_to("/usr/bin/setpriv")
    container.write("pkg/train.py", "print('ran as', __name__)")
    pod = container.start(["python", "-m", "pkg.train"], env={"PATH": str(tmp_path / "bin")}, module="pkg.train")
    assert attempt(pod)["state"] == "Succeeded"
    pod.printed("^ran as __main__$")


def test_the_images_own_folder_is_neither_a_package_nor_installed(container: Container, tmp_path: Path) -> None:
    entry_point = write_script(tmp_path / "train.py", "print('from the image')")
    pod = container.start(["python", entry_point], entryPoint=entry_point, distribution="Torchrun")
    assert attempt(pod)["state"] == "Succeeded"
    assert not list(container.work.iterdir())


def test_a_missing_entry_point_is_fatal_before_any_data_is_fetched(container: Container) -> None:
    container.write("train.py", "")
    downloads = [container.transfer("input training", "input/data/training")]
    flags = ("--transfer-program", "false")
    failure = refusal(container.start(["python", "trian.py"], *flags, entryPoint="trian.py", downloads=downloads))
    assert failure["fatal"]
    assert f"no file {container.code}/trian.py for script.entryPoint" in failure["message"]
    assert failure["message"].endswith("That folder has train.py")


def test_a_package_under_torchrun_is_fatal_and_its_way_out_works(container: Container) -> None:
    container.write("train.py", "print('trained')")
    container.write("setup.py", "raise SystemExit('never built')")
    failure = refusal(container.start(["torchrun", "train.py"], entryPoint="train.py", distribution="Torchrun"))
    assert failure["fatal"]
    assert failure["message"].startswith(
        "Python packages are not supported for torch_distributed. Please use a python script as the entry-point"
    )
    assert failure["message"].endswith("script.module: train")

    pod = container.start(["trainyard-run", "-m", "train"], module="train", distribution="Torchrun")
    assert attempt(pod)["state"] == "Succeeded"
    pod.printed("^trained$")


# A build backend that needs nothing fetched. Like setuptools, it writes into the project.
BACKEND = """
    import zipfile
    from pathlib import Path

    def build_wheel(folder, config_settings=None, metadata_directory=None, name="own", version="1"):
        Path("build").mkdir(exist_ok=True)
        file, info = f"{name}-{version}-py3-none-any.whl", f"{name}-{version}.dist-info"
        with zipfile.ZipFile(Path(folder, file), "w") as wheel:
            wheel.writestr(f"{name}.py", f"import sys; print('{name} {version}', sys.argv[1:])")
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
            wheel.writestr(f"{info}/RECORD", f"{name}.py,,\\n{info}/METADATA,,\\n{info}/RECORD,,\\n")
        return file
"""


@pytest.fixture
def image(container: Container, tmp_path: Path) -> dict[str, str]:
    """The variables of an image whose Python has `old` 1 and `kept` 1, and whose pip knows only `old` 2."""
    import venv
    import zipfile

    import pip

    venv.create(tmp_path / "image", symlinks=True)
    (packages,) = (tmp_path / "image").glob("lib/*/site-packages")
    (packages / "pip").symlink_to(Path(pip.__file__).parent)
    build = "import backend; [backend.build_wheel('.', name=n, version=v) for n, v in zip(*%r)]"
    (tmp_path / "backend.py").write_text(container.write("backend.py", BACKEND).read_text())
    subprocess.run([sys.executable, "-c", build % [["old", "kept", "old"], "112"]], cwd=tmp_path, check=True)
    for wheel in tmp_path.glob("*-1-*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(packages)
        wheel.unlink()
    return {
        "PATH": f"{tmp_path}/image/bin:/usr/bin:/bin",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(tmp_path),
        "PIP_CONFIG_FILE": "/dev/null",
        "PIP_NO_CACHE_DIR": "1",
    }


@pytest.mark.parametrize("read_only", [False, True], ids=["into the image", "beside a read-only image"])
def test_requirements_are_installed_once_per_pod(container: Container, image: dict[str, str], read_only: bool) -> None:
    container.write("requirements.txt", "\ufeffold==2\r\n\r\nkept\r\n")
    container.write("shutil.py", "raise SystemExit('this is not for pip')")
    container.write("train.py", "import kept, old, os; exit(os.environ['TRAINYARD_ATTEMPT'] == '1')")
    if read_only:
        container.make_read_only(container.folder / "image")
    pod = container.start(["trainyard-run", "train.py"], env=image, entryPoint="train.py", distribution="Torchrun")
    assert [attempt(pod, number)["state"] for number in (1, 2)] == ["Stopped", "Succeeded"]
    first = pod.operator.reports[0]
    assert (first["preparing"], first["activity"]) == (True, "Installing requirements.txt")
    assert pod.printed(r"^\w+ \d(?= \[)", 4) == ["kept 1", "old 2"] * 2
    assert pod.log().count("Successfully installed") == 1
    assert (container.work / "python").exists() == read_only


def test_pips_error_is_the_cause(container: Container, image: dict[str, str]) -> None:
    container.write("requirements.txt", "old==3")
    container.write("train.py", "")
    failure = refusal(container.start(["python", "train.py"], env=image, entryPoint="train.py"))
    assert failure["message"] == "pip cannot install requirements.txt: No matching distribution found for old==3"
    assert "from versions: 2" in failure["logTail"]
    assert "fatal" not in failure


def test_a_package_is_installed_from_a_read_only_folder(container: Container, image: dict[str, str]) -> None:
    container.write("setup.py", "")
    container.write("pyproject.toml", '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]')
    container.make_read_only(container.code)
    pod = container.start(["python", "own.py", "--lr", "own.py"], env=image, entryPoint="own.py")
    assert attempt(pod)["state"] == "Succeeded"
    assert pod.printed("^own .*") == ["own 1 ['--lr', 'own.py']"]


def test_the_failure_file_is_the_message_of_its_own_attempt_only(container: Container) -> None:
    script = f"""
        case $TRAINYARD_ATTEMPT in
          1) printf 'Bad label\\r\\n  in row 7\\n' > {container.root}/output/failure; echo cleaning up; exit 255 ;;
          2) echo 'error: its own words'; exit 3 ;;
          3) mkfifo {container.root}/output/failure; echo 'error: no reader'; exit 3 ;;
          4) echo 'never mind' > {container.root}/output/failure ;;
        esac
    """
    pod = container.start(["sh", "-c", script])
    failure = attempt(pod)["failure"]
    assert (failure["message"], failure["exitCode"], failure["logTail"]) == ("Bad label in row 7", 255, "cleaning up")
    assert [attempt(pod, number)["failure"]["message"] for number in (2, 3)] == ["its own words", "no reader"]
    last = attempt(pod, 4)
    assert last["state"] == "Succeeded" and "failure" not in last


@pytest.mark.parametrize(("distribution", "message"), [("MPI", "Bad label"), ("None", None)])
def test_only_under_mpi_does_a_stopped_pod_speak_for_its_ranks(
    container: Container, distribution: str, message: str | None
) -> None:
    script = f"echo 'Bad label' > {container.root}/output/failure; echo written; exec sleep 600"
    pod = container.start(["sh", "-c", script], distribution=distribution)
    pod.operator.run()
    pod.printed("^written$")
    pod.operator.order("Stop", 1)
    assert pod.operator.ended().get("failure", {}).get("message") == message


def test_fetched_code_is_checked_before_any_input_is_fetched(container: Container) -> None:
    write_files(container.folder, {"source/other.py": b"", "data/rows": b""})
    downloads = [
        container.transfer("the code", "code", container.folder / "source", archive=True),
        container.transfer("input training", "input/data/training", container.folder / "data"),
    ]
    failure = refusal(container.start(["python", "train.py"], entryPoint="train.py", downloads=downloads))
    assert failure["fatal"] and "That folder has other.py" in failure["message"]
    assert not list((container.root / "input/data/training").iterdir())
