"""Time a command, and find the peak memory of it and its children together."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

Rows = Iterator[tuple[str, str]]
"""What was timed, and the result."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost(command: list[str], repeats: int, output: Path | None = None) -> Cost:
    """The median of each. `output` is emptied before every run, so that no scan is skipped."""
    runs = []
    for _ in range(repeats):
        if output:
            shutil.rmtree(output, ignore_errors=True)
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while True:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            with suppress(psutil.TimeoutExpired):
                if process.wait(0.02 if time.perf_counter() - start < 3 else 0.2):
                    raise RuntimeError(f"{command} failed")
                break
        runs.append(Cost(time.perf_counter() - start, peak / 1e6))
    return Cost(*map(statistics.median, zip(*runs, strict=True)))


def tamperscope(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "tamperscope", *map(str, arguments)]


def scan(path: Path, repeats: int, *options: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return cost(tamperscope("scan", path, "-o", folder, *options), repeats, Path(folder))
