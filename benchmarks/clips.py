"""The benchmark's videos: a camera move over a photograph with a face, made once and kept."""

import shutil
import subprocess
from pathlib import Path

from tamperscope.forge.demo import photograph

FOLDER = Path("runs/benchmark")
_LOOP_S = 6
_CODECS = {
    "h264": ["-c:v", "libx264", "-preset", "faster"],
    "hevc": ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "log-level=none"],
    "av1": ["-c:v", "libsvtav1", "-preset", "12"],
}


def ffmpeg(*arguments: object) -> list[str]:
    return ["ffmpeg", "-nostdin", "-v", "error", *map(str, arguments)]


def clip(height: int, seconds: int, codec: str = "h264", look: str = "plain") -> Path:
    """At 30 frames a second, and at 8 Mb/s for 1080p. `look` is plain, crowd or inpainted."""
    path = FOLDER / f"{look}-{height}p-{codec}-{seconds}s.mp4"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        scratch = FOLDER / "partial.mp4"
        if seconds > _LOOP_S:
            steps = ["-stream_loop", seconds // _LOOP_S - 1, "-i", clip(height, _LOOP_S, codec, look), "-c", "copy"]
        else:
            source = ["-framerate", 30, "-i", photograph(), "-t", seconds]
            steps = [
                *source,
                "-vf",
                _filters(height, look),
                "-b:v",
                round(8e6 * (height / 1080) ** 1.6),
                *_CODECS[codec],
            ]
        subprocess.run(ffmpeg(*steps, "-y", scratch), check=True, capture_output=True)
        scratch.rename(path)
    return path


def copies(count: int) -> Path:
    folder = FOLDER / f"copies-{count}"
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        shutil.copy(clip(240, 1), folder / f"{number}.mp4")
    return folder


def _filters(height: int, look: str) -> str:
    width = round(height * 8 / 9) * 2
    picture = "crop=200:180:125:30,loop=29:1,tile=6x5,pad=1600:900:200:0" if look == "crowd" else "crop=512:288:0:0"
    sway = f"crop={width}:{height}:(iw-ow)*(1+sin(t*PI/3))/2:(ih-oh)*(1+cos(t*PI/3))/2"
    hole = f",delogo={width // 9}:{height // 3}:{width // 5}:{height // 2}" if look == "inpainted" else ""
    enlarged = f"scale={width * 26 // 25}:{height * 26 // 25},format=yuv420p"
    return f"{picture},{enlarged},loop=-1:1,setpts=N/30/TB,fps=30,{sway},noise=c0s=5:c0f=t{hole}"
