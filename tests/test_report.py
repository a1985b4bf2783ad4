"""The HTML report in a real browser, the overlay, and `verify`."""

import json
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from footage import HOLE, encode, portrait, run, scenery
from playwright.sync_api import expect

import tamperscope
from tamperscope.media.decode import open_footage, read_clip
from tamperscope.report.html import render_html
from tamperscope.report.preview import Preview

HOSTILE = "<img src=x onerror=document.title='run'>"
PAINTED = "document.querySelector('canvas').getContext('2d').getImageData(0, 0, 1000, 750).data.some(Boolean)"


def open_report(page, report):
    page.goto(Path(report.output_dir, "report.html").resolve().as_uri())


def test_clicking_a_finding_seeks_and_keys_step(page, scanner, forged_clip):
    requested = []
    page.on("request", lambda request: requested.append(request.url.partition(":")[0]))
    open_report(page, scanner.scan(forged_clip, "out"))
    expect(page.locator("h2").first).to_have_text("Evidence of manipulation was found")
    assert not page.evaluate(PAINTED)
    frame = int(page.locator(".finding button").inner_text().split()[1])
    page.click(".finding")
    expect(page.locator("#position")).to_contain_text(f"frame {frame}")
    assert 25 <= frame < 50 and page.locator("video").evaluate("video => video.currentTime") == pytest.approx(
        frame / 25, abs=0.01
    )
    assert page.evaluate(PAINTED)
    page.uncheck("#show-regions")
    assert not page.evaluate(PAINTED)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#position")).to_contain_text(f"frame {frame + 1}")
    page.click("#play")
    expect(page.locator("#position")).to_contain_text("frame 74")
    assert page.locator(".finding img").evaluate_all("all => all.map(img => img.naturalWidth)") == [320] * 4
    assert set(requested) <= {"file", "data", "blob"} and requested.count("file") == 1


def test_hostile_names_and_tags_are_shown_as_text(page, scanner, tmp_path):
    clip = encode(
        tmp_path / f"{HOSTILE}.mp4", portrait(), tags={"title": f"</script>{HOSTILE}", "comment": "bad XX bytes"}
    )
    clip.write_bytes(clip.read_bytes().replace(b"bad XX", b"bad \xff\xfe"))
    open_report(page, scanner.scan(clip, "out"))
    expect(page.locator("h1")).to_have_text(f"{HOSTILE}.mp4")
    expect(page.locator(".facts").first).to_contain_text(f"</script>{HOSTILE}")
    expect(page.locator(".facts").first).to_contain_text("bad \ufffd\ufffd bytes")
    assert page.locator("img").count() == 0 and page.title() != "run"


def test_an_hour_with_a_crowd_adds_little_to_the_page(faces, clean_clip):
    report = faces.scan(clean_clip)
    [track] = report.faces.tracks
    samples = [track.samples[0].model_copy(update={"frame": 5 * n, "time_s": n / 5}) for n in range(18000)]
    report.faces.tracks = [track.model_copy(update={"id": n, "end_s": 3600, "samples": samples}) for n in range(20)]
    report.coverage.end_s = 3600
    # The preview has its own cap, of 16 MB once it is text.
    assert len(b"".join(render_html(report, Preview(b"", [(n, 25 * n) for n in range(3600)]), {}))) < 5e6


def test_the_overlay_draws_findings_only_where_they_are(forged_clip):
    run("scan", forged_clip, "--overlay", "-o", "out")
    drawn, plain = read_clip(Path("out/forged/overlay.mp4")), read_clip(forged_clip)
    changed = [np.abs(a.astype(int) - b).max(2) > 70 for a, b in zip(drawn, plain, strict=True)]
    x, y, width, height = HOLE
    assert changed[37][y - 20 : y + height + 20, x - 20 : x + width + 20].sum() > 200
    assert changed[5].sum() < 20 and changed[70].sum() < 20


@pytest.mark.parametrize(
    ("name", "codec", "start"), [("a.mp4", "aac", 0), ("a.mkv", "pcm_s16le", 0), ("a.ts", "aac", 0.4)]
)
def test_the_overlay_keeps_sound_and_timing(tmp_path, name, codec, start):
    times = np.cumsum([0] + [0.02, 0.06] * 12)
    source = encode(tmp_path / name, scenery(25), times=times, sound=codec)
    tamperscope.scan(source, "out", overlay=True, start=start)
    with open_footage(source, start) as before, open_footage(Path("out/a/overlay.mp4")) as after:
        gaps = [np.diff([frame.time_s for frame in footage.frames]) for footage in (before, after)]
    assert gaps[1] == pytest.approx(gaps[0], abs=0.002)
    with av.open("out/a/overlay.mp4") as overlay:
        sound = np.hstack([frame.to_ndarray() for frame in overlay.decode(audio=0)])
    assert sound.shape[1] / 48000 == pytest.approx(1 - start, abs=0.08) and np.abs(sound).max() > 0.1


def test_verify_accepts_a_moved_copy_and_names_any_difference(forged_clip, clean_clip):
    tamperscope.scan(forged_clip, "out", start=0.5, every_frame=True, only="inpainting", masks=True)
    assert "Verified" in run("verify", "out/forged", shutil.copy(forged_clip, "renamed.mp4")).stdout
    assert "sha256" in run("verify", "out/forged/report.json", clean_clip, status=1).stdout
    doctored = json.loads(Path("out/forged/report.json").read_text())
    doctored["verdict"], doctored["inpainting"]["segments"] = "no_evidence", []
    Path("doctored.json").write_text(json.dumps(doctored))
    said = run("verify", "doctored.json", forged_clip, status=1).stdout
    assert "verdict: the report has 'no_evidence'" in said and "inpainting.segments" in said
    assert "not a report.json" in run("verify", "out/forged/report.html", forged_clip, status=1).stderr
