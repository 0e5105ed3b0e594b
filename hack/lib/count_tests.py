"""Adds up the JUnit files of a folder. Fails if they hold no test."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    children = {child.tag for child in case}
    if children & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in children else "passed"


def main(folder: Path) -> int:
    cases = (case for file in folder.glob("*.xml") for case in ElementTree.parse(file).iter("testcase"))
    counts = Counter(map(outcome, cases))
    print(", ".join(f"{counts[name]} {name}" for name in ("passed", "failed", "skipped")))
    return 0 if counts else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
