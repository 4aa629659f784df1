import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest

import houghly
from scenes import DATA, WEDGE, assert_same, facets, wedge_scene


def detect(image, device="cpu"):
    return [houghly.edges(image, device=device), houghly.lines(image, device=device)]


def test_five_threads_get_what_one_does(device):
    images = [facets(seed, 40 + 9 * seed, 70 - 5 * seed) for seed in range(5)]

    def distinct_answers(image):
        return {b"".join(result.tobytes() for result in detect(image, device)) for _ in range(500)}

    expected = [{b"".join(result.tobytes() for result in detect(image))} for image in images]
    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(distinct_answers, images)) == expected


def test_the_thread_count_does_not_change_the_answer():
    image = facets(0, 900, 1100)
    expected = detect(image)
    for count in (1, 3, os.cpu_count()):
        houghly.set_threads(count)
        assert_same(detect(image), expected)


def test_calls_release_the_gil():
    image = facets(1, 600, 800)
    detect(image)
    go, ran = threading.Event(), threading.Event()
    bystander = threading.Thread(target=lambda: go.wait() and ran.set())
    bystander.start()
    interval = sys.getswitchinterval()
    # Now the interpreter never takes the GIL away, so the bystander runs only if a call gives it up.
    sys.setswitchinterval(1000)
    try:
        go.set()
        ran_during_a_call = any(detect(image) and ran.is_set() for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        bystander.join()
    assert ran_during_a_call


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_other_threads_are_in_calls_works():
    image = facets(2, 700, 900)
    expected = detect(image)
    stop = threading.Event()

    def keep_busy():
        while not stop.is_set():
            detect([image, image[:50, :50]])

    with ThreadPoolExecutor(1) as threads:
        busy = threads.submit(keep_busy)
        try:
            for _ in range(5):
                with multiprocessing.get_context("fork").Pool(2) as children:
                    assert_same(children.map_async(detect, [image] * 2).get(timeout=60), [expected] * 2)
        finally:
            stop.set()
        busy.result()


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_every_feature_works_in_a_child_forked_after_use(tmp_path, device):
    image, path = facets(3, 700, 900), tmp_path / "image.tif"
    # Large and compressed, so that threads decode it.
    PIL.Image.fromarray(image).save(path, compression="tiff_lzw")
    template, scene = houghly.Template(image[300:380, 400:480]), wedge_scene()
    model = houghly.Model(WEDGE[0], camera=WEDGE[1], distance=(280, 340))
    laz = DATA / "points" / "powerline_corridor.laz"

    def use_all(device):
        return [
            *(function(image, device=device) for function in (houghly.segments, houghly.circles, houghly.iris)),
            template.find(image, device=device),
            model.find(scene, device=device),
            houghly.Outlines([np.c_[range(9), range(9)]]).find(image, limit=5, device=device),
            houghly.lines3d(np.random.default_rng(0).normal(size=(2000, 3)) * (9, 0.01, 0.01), device=device),
            houghly.lines3d(laz, classes=14, device=device) if laz.exists() else np.zeros(0),
            houghly.cuts([facets(4)] * 9 + [facets(5)] * 9, device=device),
            houghly.read(path),
            houghly.Windows(path, "segments").run(device=device),
        ]

    def in_child():
        assert_same(use_all("auto"), expected)
        if device != "cpu":
            with pytest.raises(houghly.Error, match="fork"):
                houghly.edges(image, device=device)

    expected = use_all(device)
    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
