import _thread
import itertools
import os
import shutil
import signal
import subprocess
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import houghly
from scenes import DATA, assert_same, needs_data

HEIGHT, WIDTH = 120, 160


def world(seed):
    """Patches of grey, wider than a frame."""
    patches = np.random.default_rng(seed).integers(30, 226, (10, 28), dtype=np.uint8)
    return cv2.GaussianBlur(np.kron(patches, np.ones((13, 13), np.uint8)), (0, 0), 1)


def shot(seed, length):
    """The camera pans right by 2 pixels a frame."""
    picture = world(seed)
    return np.array([picture[:HEIGHT, 2 * frame : 2 * frame + WIDTH] for frame in range(length)])


@pytest.fixture(scope="module")
def video():
    """Longer than a batch, with cuts at frames 30 and 70."""
    return np.concatenate([shot(0, 30), shot(1, 40), shot(2, 30)])


def write_y4m(path, frames):
    header = f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 Cmono XCOLORRANGE=FULL\n".encode()
    path.write_bytes(header + b"".join(b"FRAME\n" + frame.tobytes() for frame in frames))
    return path


def test_cuts_have_frames_times_and_a_kind(video, device):
    found = houghly.cuts(video, fps=25, device=device)
    assert found.dtype.names == ("first", "last", "start_s", "end_s", "kind", "score")
    assert [row[:5] for row in found.tolist()] == [(30, 30, 1.2, 1.2, "cut"), (70, 70, 2.8, 2.8, "cut")]
    assert houghly.cuts(video, device=device)["start_s"].tolist() == [30, 70]


def test_fades_and_dissolves_are_named():
    first, second = shot(0, 80).astype(float), shot(1, 80).astype(float)
    ramp = np.linspace(0, 1, 20)[:, None, None]
    dissolve = first[60:] * (1 - ramp) + second[:20] * ramp
    black = np.zeros((10, HEIGHT, WIDTH))
    parts = [black, first[:20] * ramp, first[20:60], dissolve, second[20:60], second[60:] * (1 - ramp), black]
    found = houghly.cuts(np.concatenate(parts).round().astype(np.uint8))
    assert found["kind"].tolist() == ["fade_in", "dissolve", "fade_out"]
    assert found[["first", "last"]].tolist() == [
        pytest.approx(ends, abs=2) for ends in [(11, 29), (71, 89), (131, 149)]
    ]


def test_a_flash_and_a_jolt_of_the_camera_are_no_edits():
    frames = shot(0, 60)
    frames[10:12] = 255
    turn = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 25, 1.15)
    frames[30:] = [cv2.warpAffine(frame, turn, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT) for frame in frames[30:]]
    assert houghly.cuts(frames)["first"].tolist() == []
    assert houghly.cuts(frames, angle_deg=(0, 0), scale=(1, 1))["first"].tolist() == [30]


def lettered(image, rng, bottom, ink):
    words = "".join(rng.choice(list("etaoin shrdlu"), rng.integers(25, 50)))
    return cv2.putText(image.copy(), words, (40, bottom), 0, 0.55, ink, 1, cv2.LINE_AA)


def test_a_new_slide_is_a_cut_and_a_new_line_on_it_is_not():
    rng, frames = np.random.default_rng(0), []
    for _ in range(4):
        slide = np.full((360, 640), 250, np.uint8)
        slide[:55] = 70
        for bottom in range(100, 260, 40):
            slide = lettered(slide, rng, bottom, 20)
        frames += [slide] * 10 + [lettered(slide, rng, 260, 20)] * 10
    assert houghly.cuts(frames)["first"].tolist() == [20, 40, 60]


def test_a_nudge_of_the_camera_is_no_new_slide():
    wide = cv2.resize(shot(0, 1)[0], (WIDTH + 1, HEIGHT), interpolation=cv2.INTER_NEAREST)
    assert len(houghly.cuts([wide[:, :-1]] * 8 + [wide[:, 1:]] * 8)) == 0


def test_subtitles_are_no_edits():
    rng, picture = np.random.default_rng(0), cv2.resize(shot(0, 1)[0], (480, 270))
    assert len(houghly.cuts([frame for _ in range(4) for frame in [lettered(picture, rng, 250, 255)] * 12])) == 0


def test_a_dissolve_under_a_ticker():
    ramp = np.linspace(-1, 2, 61).clip(0, 1)[:, None, None]
    frames = (shot(0, 61) * (1 - ramp) + shot(1, 61)[::-1] * ramp).astype(np.uint8)
    ticker = lettered(np.zeros((24, 400), np.uint8), np.random.default_rng(0), 18, 255)
    frames[:, -24:] = [ticker[:, 40 + time : 40 + time + WIDTH] for time in range(61)]
    (found,) = houghly.cuts(frames)
    assert (found["kind"], found["first"], found["last"]) == (
        "dissolve",
        pytest.approx(21, abs=2),
        pytest.approx(40, abs=2),
    )


def test_a_dip_may_ease_through_black():
    out, back = np.linspace(1, 0, 5) ** 1.5, 0.03 + 0.97 * np.linspace(0, 1, 17) ** 1.5
    earlier, later = shot(0, 24) * np.r_[np.ones(20), out[:-1]][:, None, None], shot(1, 37)
    frames = np.concatenate([earlier, later * np.r_[back, np.ones(20)][:, None, None]])
    assert houghly.cuts(frames.astype(np.uint8))["kind"].tolist() == ["fade_out", "fade_in"]


@pytest.mark.parametrize("length", [12, 50])
def test_a_fade_in_linear_light_is_no_cut(length):
    light = np.r_[np.ones(20), np.linspace(1, 0, length + 1)[1:], np.zeros(10)]
    frames = (shot(0, 1) * light[:, None, None] ** (1 / 2.2)).astype(np.uint8)
    (out,), (back,) = houghly.cuts(frames), houghly.cuts(frames[::-1])
    assert (out["kind"], back["kind"]) == ("fade_out", "fade_in")
    ends = [out["first"], out["last"], back["first"], back["last"]]
    assert ends == pytest.approx([20, 19 + length, 11, 10 + length], abs=1)


def test_a_pan_may_be_cut_to_black():
    frames = np.concatenate([shot(0, 20), 0 * shot(0, 20), shot(1, 20)])
    assert houghly.cuts(frames)[["kind", "first"]].tolist() == [("cut", 20), ("cut", 40)]


@pytest.mark.parametrize(
    ("length", "axis"),
    [(8, 0), (8, 1), (15, 1), pytest.param(15, 0, marks=pytest.mark.xfail(reason="the pans hide it", strict=True))],
)
def test_a_hard_wipe_between_pans(length, axis):
    places = np.indices((HEIGHT, WIDTH))[axis] / (HEIGHT, WIDTH)[axis]
    is_wiped = places < (np.arange(50)[:, None, None] - 19) / length
    (found,) = houghly.cuts(np.where(is_wiped, shot(1, 50)[::-1], shot(0, 50)))
    assert found["kind"] == "wipe"
    assert [found["first"], found["last"]] == pytest.approx([20, 19 + length], abs=1)


def test_a_passer_by_does_not_lengthen_a_wipe():
    frames, later = np.repeat(shot(0, 1), 70, 0), shot(1, 1)[0]
    for time, frame in enumerate(frames):
        frame[20:, 7 * time : 7 * time + 30] = 10
        border = max(time - 25, 0) * WIDTH // 20
        frame[:, :border] = later[:, :border]
    (found,) = houghly.cuts(frames)
    assert (found["kind"], found["first"], found["last"]) == (
        "wipe",
        pytest.approx(26, abs=4),
        pytest.approx(45, abs=4),
    )


def test_a_deep_video_may_open_with_a_caption_on_black():
    caption = lettered(np.zeros((HEIGHT, WIDTH), np.uint8), np.random.default_rng(0), 110, 60)
    frames = np.concatenate([caption * np.linspace(0, 1, 20)[:, None, None], shot(0, 20)]).astype(np.uint16)
    assert houghly.cuts(frames * 4 + 30000)[["kind", "first"]].tolist() == [("cut", 20)]


def test_sensitivity_moves_what_counts_as_an_edit():
    picture, other = shot(0, 1)[0], shot(1, 1)[0]
    films = [[picture] * 6 + [np.hstack([other[:, :at], picture[:, at:]])] * 6 for at in range(8, WIDTH, 8)]
    low, high = (sum(len(houghly.cuts(film, sensitivity=own)) for film in films) for own in (0.1, 10))
    assert low < high


def test_frames_must_keep_their_size(video):
    with pytest.raises(houghly.Error, match="frame 2 is 100 x 120, but those before it are 160 x 120"):
        houghly.cuts([video[0], video[1], video[2, :, :100]])


def test_every_source_of_frames_agrees(video, tmp_path, device):
    expected = houghly.cuts(video, fps=25, device="cpu")
    colour = np.repeat(video[..., None], 3, axis=3)
    for frames in (list(video), iter(video), colour, (frame[::-1].copy()[::-1] for frame in colour)):
        assert_same(houghly.cuts(frames, fps=25, device=device), expected)
    path = write_y4m(tmp_path / "video.y4m", video)
    for name in (path, str(path), bytes(path)):
        assert_same(houghly.cuts(name, device=device), expected)


def test_a_generator_may_reuse_one_buffer(video):
    def camera():
        buffer = np.empty_like(video[0])
        for frame in video:
            buffer[:] = frame
            yield buffer

    assert_same(houghly.cuts(camera()), houghly.cuts(video))


def test_frames_are_not_kept(video):
    tracemalloc.start()
    try:
        found = houghly.cuts(frame.copy() for _ in range(10) for frame in video)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(found) == 29
    assert peak < 2 * video.nbytes


def test_a_limit_ends_an_endless_video(video):
    assert houghly.cuts(itertools.cycle(video), limit=3)["first"].tolist() == [30, 70, 100]


def test_the_motion_follows_the_camera(video, device):
    edits, motion = houghly.cuts(video[:34], motion=True, fps=10, device=device)
    assert_same(edits, houghly.cuts(video[:34], fps=10))
    assert motion.dtype.names == ("frame", "time_s", "dx", "dy", "angle_deg", "scale", "score")
    assert motion[["frame", "time_s"]].tolist() == [(frame, frame / 10) for frame in range(1, 34)]
    assert motion[["dx", "dy", "scale"]][:29].tolist() == [pytest.approx((-2, 0, 1), abs=0.1)] * 29


def test_a_mask_hides_an_inset(tmp_path):
    frames = np.concatenate([shot(0, 20), shot(1, 20)])
    frames[:, :, 50:] = shot(2, 40)[:, :, 50:]
    left = np.broadcast_to(np.arange(WIDTH) < 50, (HEIGHT, WIDTH))
    for source in (frames, write_y4m(tmp_path / "video.y4m", frames)):
        assert houghly.cuts(source, mask=left)["first"].tolist() == [20]
        assert houghly.cuts(source, mask=~left)["first"].tolist() == []


@pytest.mark.parametrize("length", [0, 1])
def test_too_few_frames_have_no_edits(video, length):
    edits, motion = houghly.cuts(video[:length], motion=True)
    assert (len(edits), len(motion)) == (0, 0)


def test_a_truncated_file_raises_with_its_edits(video, tmp_path):
    path = write_y4m(tmp_path / "short.y4m", video[:60])
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(houghly.Error, match=r"short\.y4m.*truncated") as raised:
        houghly.cuts(path)
    assert raised.value.partial["first"].tolist() == [30]


@pytest.mark.parametrize("bad", [None, np.zeros(5)], ids=["none", "1-D"])
def test_a_bad_frame_raises_with_its_index_and_the_edits(video, bad):
    with pytest.raises(houghly.Error, match=r"^item 90: video") as raised:
        houghly.cuts([*video[:90], bad])
    assert raised.value.index == 90
    assert raised.value.partial["first"].tolist() == [30, 70]


def test_an_iterables_own_exception_is_passed_on(video):
    with pytest.raises(IndexError):
        houghly.cuts(video[index] for index in itertools.count())


@pytest.fixture
def _ctrl_c_raises():
    # A job that a shell started in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("_ctrl_c_raises")
def test_ctrl_c_stops_endless_frames(video):
    # These iterators run no Python code, so only `cuts` itself can notice the signal.
    interrupt = iter(_thread.interrupt_main, None)
    with pytest.raises(KeyboardInterrupt):
        houghly.cuts(itertools.chain(video, interrupt, itertools.cycle(video)))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.usefixtures("_ctrl_c_raises")
def test_ctrl_c_stops_an_endless_file(video, tmp_path):
    start = write_y4m(tmp_path / "start.y4m", video).read_bytes()
    os.mkfifo(path := tmp_path / "endless.y4m")

    def feed():
        """It runs only if `cuts` has released the GIL."""
        with path.open("wb", buffering=0) as pipe:
            pipe.write(start)
            _thread.interrupt_main()
            while True:
                pipe.write(start.partition(b"\n")[2])

    with ThreadPoolExecutor(1) as pool:
        feeder = pool.submit(feed)
        with pytest.raises(KeyboardInterrupt):
            houghly.cuts(path)
        assert isinstance(feeder.exception(), BrokenPipeError)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"video": 5}, "^video: must be a path or"),
        ({"video": np.zeros((40, 40))}, "^video: the shape"),
        ({"video": np.zeros((40, 40, 3))}, "^video: the shape"),
        ({"video": "missing.mp4"}, "missing.mp4"),
        ({"video": "missing.mp4", "fps": 25}, "^fps"),
        ({"fps": 0}, "^fps"),
        ({"fps": np.nan}, "^fps"),
        ({"fps": "fast"}, "^fps"),
        ({"scale": (2, 1)}, "^scale"),
        ({"min_score": 2}, "^min_score"),
        ({"mask": np.ones((5, 5))}, "^mask"),
    ],
)
def test_bad_arguments_are_named(video, arguments, message):
    with pytest.raises(houghly.Error, match=message):
        houghly.cuts(**{"video": video[:3]} | arguments)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_a_compressed_file(video, tmp_path):
    source, path = write_y4m(tmp_path / "video.y4m", video), tmp_path / "video.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, "-c:v", "mpeg4", "-q:v", "3", path], check=True)
    assert houghly.cuts(path)[["first", "start_s"]].tolist() == [pytest.approx(row) for row in [(30, 1.2), (70, 2.8)]]


@needs_data
@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_street_footage():
    assert houghly.cuts(DATA / "video" / "bikes.mp4")["first"].tolist() == [30, 76, 137, 187, 242]


@needs_data
@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_edited_photographs_under_a_caption():
    found = houghly.cuts(DATA / "video" / "testvideo.mp4")
    assert found["kind"].tolist() == ["cut", "cut", "fade_in", "fade_out", "fade_in", "dissolve", "fade_out"]
    extents = [(30, 30), (180, 180), (211, 240), (331, 360), (394, 423), (529, 558), (664, 693)]
    assert found[["first", "last"]].tolist() == [pytest.approx(ends, abs=1) for ends in extents]
