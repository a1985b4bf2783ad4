"""One clip through the command line, the Python API and the web app."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from benchmarks.clips import clip
from benchmarks.measure import Rows, cost, scan, tamperscope


def interfaces(repeats: int) -> Rows:
    path = clip(720, 12)
    command_line = scan(path, repeats).seconds
    with tempfile.TemporaryDirectory() as scratch:
        call = f"import tamperscope; tamperscope.scan({str(path)!r}, {scratch!r})"
        python = cost([sys.executable, "-c", call], repeats, Path(scratch)).seconds
    for name, seconds in (("Python", python), ("a running web app", _served_seconds(path, repeats))):
        yield f"12 s of 720p from {name}", f"{seconds / command_line:.2f}x the command line ({seconds:.1f} s)"


def _served_seconds(path: Path, repeats: int) -> float:
    """From the start of the upload until the page has been fetched."""
    with tempfile.TemporaryDirectory() as history:
        server = subprocess.Popen(
            tamperscope("serve", "--port", 0, "--data", history), stdout=subprocess.PIPE, text=True
        )
        try:
            with httpx.Client(base_url=server.stdout.readline().split()[1], timeout=60, trust_env=False) as client:
                return statistics.median(_round_trip(client, path) for _ in range(repeats))
        finally:
            server.terminate()
            server.wait()


def _round_trip(client: httpx.Client, path: Path) -> float:
    start = time.perf_counter()
    job = "/api/jobs/" + client.post("/api/jobs", params={"name": path.name}, content=path.read_bytes()).json()["id"]
    while client.get(job).json()["state"] in ("queued", "running"):
        time.sleep(0.1)
    client.get(f"{job}/report.html").raise_for_status()
    return time.perf_counter() - start
