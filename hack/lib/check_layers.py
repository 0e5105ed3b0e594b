"""Holds each folder's includes to the folders that its CMakeLists.txt says it USES.

Arguments: the layers.txt that CMake writes, then the source files.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def violations(uses: dict[Path, list[Path]], file: Path) -> Iterator[str]:
    def owner(path: Path) -> Path | None:
        return next((folder for folder in path.parents if folder in uses), None)

    own = owner(file)
    if own is None:
        yield f"{file}: its folder has no trainyard_library"
        return
    for header in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE):
        if owner(Path(header)) not in (own, *uses[own]):
            yield f"{file}: includes {header}, which is not among the USES of {own}/CMakeLists.txt"


def main(layers: str, *files: str) -> int:
    rows = [[Path(word) for word in line.split()] for line in Path(layers).read_text().splitlines()]
    uses = {row[0]: row[1:] for row in rows}
    problems = [problem for file in files for problem in violations(uses, Path(file))]
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
