"""What the benchmarks' command lines and tables share."""

import argparse
import os
import re
import statistics
import sys
from collections.abc import Callable
from pathlib import Path


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def median_and_range(values: list[float], style: str) -> str:
    return f"{statistics.median(values):{style}} ({min(values):{style}}–{max(values):{style}})"


def print_sides(heading: str, sides: dict[str, list[float]], peer: str, style: str = ".2f", more: bool = False) -> None:
    """A row for each side, with its lead over `peer`. Less is better, unless `more`."""
    print(f"| Median (range) | {heading} | Lead |\n|---|---|---|")
    for side, values in sides.items():
        lead = ""
        if peer in sides and side != peer:
            ratio = statistics.median(values) / statistics.median(sides[peer])
            lead = f"{ratio if more else 1 / ratio:.2f}×"
        print(f"| {side} | {median_and_range(values, style)} | {lead} |")


def in_turn(runs: int, sides: dict[str, Callable[[], float]]) -> dict[str, list[float]]:
    values: dict[str, list[float]] = {side: [] for side in sides}
    for number in range(runs):
        for side, measure in sides.items():
            values[side].append(measure())
            print(f"run {number + 1} of {runs}: {side}: {values[side][-1]:.3f}", file=sys.stderr)
    return values


def cpu_seconds(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def memory_mib(pid: int, field: str = "VmRSS") -> float:
    """VmHWM is the peak."""
    [kib] = re.findall(rf"^{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    return int(kib) / 1024
