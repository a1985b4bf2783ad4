"""The research commands, each against the least work that it could do."""

import tempfile
from pathlib import Path

from benchmarks.clips import clip, copies, ffmpeg
from benchmarks.measure import Rows, cost, scan, tamperscope


def forging(repeats: int) -> Rows:
    source = clip(480, 2)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "out")
        encoding = cost(ffmpeg("-i", source, "-c:v", "libx264", "-f", "null", "-"), repeats).seconds
        for method in ("face", "telea", "flow", "learned"):
            seconds = cost(tamperscope("forge", source, folder / "a.mp4", "--method", method), repeats, folder).seconds
            yield f"`forge --method {method}`, 2 s of 480p", f"{seconds / encoding:.1f}x re-encoding ({seconds:.1f} s)"


def evaluating(repeats: int) -> Rows:
    folder = copies(50).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [f"{path},{('real', 'fake')[n % 2]},val" for n, path in enumerate(sorted(folder.glob("*.mp4")))]
        Path(scratch, "index.csv").write_text("\n".join(["path,label,split", *rows]))
        seconds = cost(tamperscope("evaluate", "faces", "--data", scratch, "-o", Path(scratch, "out")), repeats).seconds
    scanning = scan(folder, repeats, "--only", "faces").seconds
    yield "`evaluate faces`, 50 clips of 1 s", f"{seconds / scanning:.1f}x scanning them ({seconds:.1f} s)"


def research(repeats: int) -> Rows:
    yield from forging(repeats)
    yield from evaluating(repeats)
