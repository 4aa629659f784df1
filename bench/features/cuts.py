"""`cuts`, decoding included, beside PySceneDetect."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import houghly
from bench import cpu
from bench.case import Case, Setup
from bench.features.templates import ANGLE_STEP_DEG, SCALE, SCALE_STEP
from bench.job import WrongAnswerError, as_bytes, checked_medians_ms
from bench.results import MET, MISSED, Row
from bench.scores import cuts as score
from bench.searches import FRAME_SIZE
from bench.workloads import Array

TARGET = score.Score(f=0.95, extent_f=0.85)
ROUNDS = 3
"""A call takes seconds."""
PEER_NOTE = "The OpenCV column is PySceneDetect's AdaptiveDetector"


def _extents(edits: Array) -> Array:
    return np.column_stack([edits["first"], edits["last"]]).astype(float)


def _check(edits: Array, truth: Array) -> None:
    if (f := score.judge([_extents(edits)], [truth]).f) < TARGET.f:
        raise WrongAnswerError(f"F is {f:.3f}, under {TARGET.f}")


def _scenedetect(path: Path) -> Array:
    # By name, since the GPU rows run without it.
    scenedetect = import_module("scenedetect")
    scenes = scenedetect.detect(str(path), scenedetect.AdaptiveDetector())
    return np.array([[start.frame_num] * 2 for start, _ in scenes[1:]], float).reshape(-1, 2)


@contextmanager
def _on_cores(count: int) -> Iterator[None]:
    """Both decoders start threads of their own, which only the system can hold to a number of cores."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@dataclass(frozen=True)
class CpuVideo:
    file: str

    @property
    def name(self) -> str:
        return f"cuts, {self.file}"

    def measure(self, setup: Setup) -> list[Row]:
        path = setup.workloads.video_folder() / self.file
        ours, peer = partial(houghly.cuts, path, device="cpu"), partial(_scenedetect, path)
        edits = ours()
        _check(edits, score.labels(path.parent)[self.file])
        rows = []
        for threads in sorted({1, setup.threads}):
            houghly.set_threads(threads)
            cv2.setNumThreads(threads)
            with _on_cores(threads):
                ours_ms, peer_ms = checked_medians_ms(as_bytes(edits), ours, peer, rounds=ROUNDS)
            rows.append(cpu.ratio_row(self.name, threads, ours_ms, peer_ms, 1))
        rows[-1].notes.append(PEER_NOTE)
        return rows


class LoopedVideo:
    """The workload of Lucena et al.: the motion between 4,000 small frames, at 990 poses each."""

    name = "cuts at 990 poses, 4,000 frames, Y4M"
    FILE, FRAMES, TARGET_MS = "bikes.mp4", 4000, 8000

    def measure(self, setup: Setup) -> list[Row]:
        source = setup.workloads.video_folder() / self.FILE
        with TemporaryDirectory() as folder:
            path = Path(folder, "looped.y4m")
            period = self._write(source, path)
            ours = partial(self._edits_and_motion, path)
            edits, motion = ours("cpu")
            _check(edits, self._truth(score.labels(source.parent)[self.FILE], period))
            if np.count_nonzero(motion["score"]) < self.FRAMES / 2:
                raise WrongAnswerError("the motion of most frames was not found")
            (time_ms,) = checked_medians_ms(as_bytes([edits, motion]), partial(ours, setup.device), rounds=ROUNDS)
        verdict = MET if time_ms <= self.TARGET_MS else MISSED
        return [Row(self.name, verdict, {"Python": time_ms, "Target": self.TARGET_MS})]

    @staticmethod
    def _edits_and_motion(path: Path, device: str) -> list[Array]:
        found = houghly.cuts(
            path,
            motion=True,
            angle_deg=(0, 360),
            scale=SCALE,
            angle_step_deg=ANGLE_STEP_DEG,
            scale_step=SCALE_STEP,
            device=device,
        )
        return list(found)

    def _write(self, source: Path, path: Path) -> int:
        """Returns the number of frames in one loop."""
        capture, frames = cv2.VideoCapture(str(source)), []
        while (read := capture.read())[0]:
            small = cv2.resize(read[1], FRAME_SIZE, interpolation=cv2.INTER_AREA)
            frames.append(b"FRAME\n" + cv2.cvtColor(small, cv2.COLOR_BGR2YUV_I420).tobytes())
        if not frames:
            raise ValueError(f"OpenCV reads no frames from {source}")
        with path.open("wb") as video:
            video.write(b"YUV4MPEG2 W%d H%d F25:1 Ip C420jpeg\n" % FRAME_SIZE)
            video.writelines(islice(cycle(frames), self.FRAMES))
        return len(frames)

    def _truth(self, labels: Array, period: int) -> Array:
        """Each new loop starts with a cut."""
        edits = np.vstack([np.r_[[[0, 0]], labels] + start for start in range(0, self.FRAMES, period)])[1:]
        return edits[edits[:, 1] < self.FRAMES]


class LabelledVideos:
    name = "cuts"

    def measure(self, setup: Setup) -> list[Row]:
        folder = setup.workloads.video_folder()
        labels = score.labels(folder)
        paths, truths = [folder / name for name in labels], list(labels.values())
        ours = score.judge([_extents(houghly.cuts(path, device=setup.device)) for path in paths], truths)
        peer = score.judge([_scenedetect(path) for path in paths], truths)
        rows = [
            Row(
                f"{self.name}, {what}",
                MET if figure >= target else MISSED,
                {"houghly": figure, "OpenCV": peer_figure, "Target": target},
            )
            for what, figure, peer_figure, target in zip(("F", "extent F"), ours, peer, TARGET, strict=True)
        ]
        rows[0].notes.append(PEER_NOTE)
        return rows


class Broadcasts:
    name = "cuts, broadcast"
    TARGETS = (("F", 0.93), ("gradual edits found", 0.8))

    def measure(self, setup: Setup) -> list[Row]:
        labels = score.broadcast_labels(setup.workloads.video_folder().parent / "labelled" / "broadcast")
        truths = list(labels.values())
        ours = [_extents(houghly.cuts(path, device=setup.device)) for path in labels]
        peer = [_scenedetect(path) for path in labels]
        figures = [(score.judge(own, truths).f, score.gradual_share(own, truths)) for own in (ours, peer)]
        return [
            Row(
                f"{self.name}, {what}",
                MET if figure >= target else MISSED,
                {"houghly": figure, "OpenCV": peer_figure, "Target": target},
            )
            for (what, target), figure, peer_figure in zip(self.TARGETS, *figures, strict=True)
        ]


ACCURACY: list[Case] = [LabelledVideos(), Broadcasts()]

CPU = [CpuVideo("bikes.mp4"), CpuVideo("testvideo.mp4")]

GPU = [LoopedVideo()]
