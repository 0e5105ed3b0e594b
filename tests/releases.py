"""The folders of tests/compatibility, one for each release."""

from pathlib import Path

import pytest

RELEASES = sorted(path for path in Path(__file__).with_name("compatibility").iterdir() if path.is_dir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
