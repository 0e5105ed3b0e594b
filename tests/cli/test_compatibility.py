import json
import re
import subprocess

from cli.program import BUILD, train
from releases import each_release


@each_release
def test_its_manifests_are_valid(release):
    result = train("validate", release / "manifests.yaml")
    assert result.returncode == 0, result.stdout + result.stderr


@each_release
def test_its_flags_are_still_there(release):
    for command, flags in json.loads((release / "flags.json").read_text()).items():
        program, *words = command.split()
        usage = subprocess.check_output([BUILD / "bin" / program, *words, "--help"], text=True)
        assert set(flags.split()) <= set(re.findall(r"--[\w-]+", usage)), command
