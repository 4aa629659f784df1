import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import houghly
from scenes import assert_same, facets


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
