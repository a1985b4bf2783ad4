"""Forgeries change what their masks say, and nothing else."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import encode, head, portrait, run, scenery

from tamperscope.forge.blend import FACE_FAKES
from tamperscope.forge.learned import redraw
from tamperscope.forge.patch_match import patch_match
from tamperscope.forge.regions import MovingShape
from tamperscope.forge.removal import INPAINTERS, remove
from tamperscope.forge.spatial import telea
from tamperscope.media.decode import read_clip


@pytest.mark.parametrize(("method", "scale"), [*((name, 1) for name in INPAINTERS), ("telea", 0.5), ("flow", 0.5)])
def test_the_object_is_gone_and_the_rest_is_untouched(method, scale):
    masks = [MovingShape(3, speed=0.03).mask((320, 240), index) for index in range(4)]
    frames = [
        np.where(mask[..., None], np.uint8([0, 255, 0]), frame) for frame, mask in zip(scenery(4), masks, strict=True)
    ]
    for before, after, mask in zip(frames, remove(frames, masks, INPAINTERS[method], scale), masks, strict=True):
        assert np.array_equal(before[mask == 0], after[mask == 0])
        assert (np.abs(after.astype(int) - [0, 255, 0]).sum(2) < 100).mean() < 0.001


def test_flow_recovers_a_background_that_other_frames_show():
    frames = scenery(12)
    masks = [
        cv2.rectangle(np.zeros((240, 320), np.uint8), (40 + 15 * i, 90, 50, 50), 255, cv2.FILLED) for i in range(12)
    ]
    errors = {
        m: np.abs(remove(frames, masks, INPAINTERS[m])[6].astype(int) - frames[6]).sum() for m in ("flow", "telea")
    }
    assert errors["flow"] < 0.4 * errors["telea"]


def test_patch_match_continues_a_pattern():
    stripes = np.dstack([np.tile(np.uint8([40] * 8 + [210] * 8), (96, 8))] * 3)
    for box in [(50, 38, 24, 18), (40, 30, 40, 30), (33, 21, 30, 40)]:
        hole = cv2.rectangle(np.zeros((96, 128), np.uint8), box, 255, cv2.FILLED)
        ours, plain = (cv2.norm(fill(stripes, hole), stripes, cv2.NORM_L1) for fill in (patch_match, telea))
        assert ours < 0.6 * plain


@pytest.mark.parametrize("side", [61, 120])
def test_the_autoencoder_redraws_a_face_closely_but_not_exactly(side):
    assert 20 < cv2.PSNR(redraw(head(side)), head(side)) < 36


@pytest.mark.parametrize(
    "options", [["--method", "telea", "--box", "10,120,80,80"], *(["--method", name] for name in FACE_FAKES)]
)
def test_the_command_writes_exact_masks(tmp_path, options):
    source = encode(tmp_path / "in.mp4", portrait(10))
    run("forge", source, "fake.mp4", "--crf", "0", "--start", "0.2", "--end", "0.32", *options)
    changed = (np.array(read_clip(source)) != read_clip(Path("fake.mp4"))).any(3)
    masks = np.array(read_clip(Path("fake-masks"))).any(3)
    assert np.flatnonzero(changed.any((1, 2))).tolist() == [5, 6, 7]
    assert not (changed & ~masks).any() and changed[masks].mean() > 0.6


def test_the_command_overwrites_nothing_and_leaves_nothing_when_it_fails(tmp_path):
    source = encode(tmp_path / "in.mp4", scenery(3))
    assert "already exists" in run("forge", source, source, status=1).stderr
    assert "no face" in run("forge", source, "fake.mp4", "--method", "face", status=1).stderr
    assert list(tmp_path.iterdir()) == [source]
