"""torch, CuPy and JAX tensors in GPU memory."""

import os
import pickle

import numpy as np
import pytest

import houghly
from scenes import DEGREE, HAS_GPU, WEDGE, assert_same, assert_table_holds, facets, wedge_scene

pytestmark = pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")

# JAX would take three quarters of the GPU when it starts.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

# About 50 ms: far longer than a call that failed to wait would take.
STALL_CYCLES = 100_000_000


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        self.type = self.module.Tensor

    def upload(self, array):
        return self.module.from_numpy(array.copy()).cuda()

    def download(self, tensor):
        assert type(tensor) is self.type
        assert tensor.is_cuda
        return tensor.cpu().numpy()

    def stream(self, side):
        """A context for work on the default stream, or on one that is not in order with it."""
        self.module.cuda.synchronize()
        return self.module.cuda.stream(self.module.cuda.Stream() if side else None)

    def stall(self):
        self.module.cuda._sleep(STALL_CYCLES)


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.type = self.module.ndarray

    def upload(self, array):
        return self.module.asarray(array.copy())

    def download(self, tensor):
        assert type(tensor) is self.type
        return tensor.get()

    def stream(self, side):
        self.module.cuda.Device().synchronize()
        return self.module.cuda.Stream(non_blocking=True) if side else self.module.cuda.Stream.null

    def stall(self):
        source = (
            f'extern "C" __global__ void stall() {{ auto end = clock64() + {STALL_CYCLES}; while (clock64() < end); }}'
        )
        self.module.RawKernel(source, "stall")((1,), (1,), ())


class Foreign:
    """A tensor of a library that has no `from_dlpack`."""

    def __init__(self, tensor):
        self.tensor = tensor

    def __dlpack__(self, **keywords):
        return self.tensor.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()


class LegacyAbi(Foreign):
    def __dlpack__(self, *, stream=None, **_):
        return self.tensor.__dlpack__(stream=stream)


@pytest.fixture(params=[Torch, CuPy])
def gpu(request):
    return request.param()


def cpu_edges(image, **options):
    return houghly.edges(image, device="cpu", **options)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int64, np.float16, np.float32, np.float64])
@pytest.mark.parametrize("channels", [None, 3, 4])
def test_results_equal_the_cpus(gpu, dtype, channels):
    image = facets(0, 201, 333, channels).astype(dtype)
    tensor = gpu.upload(image)
    assert_same(gpu.download(houghly.edges(tensor)), cpu_edges(image))
    assert_same(houghly.lines(tensor), houghly.lines(image, device="cpu"))
    assert_same(gpu.download(tensor), image)


def test_a_template_of_a_tensor_equals_the_cpus_and_pickles(gpu):
    scene = facets(2, 240, 320)
    part = scene[70:170, 110:210]
    expected = houghly.Template(part, device="cpu").find(scene, device="cpu")
    assert len(expected) > 0
    template = houghly.Template(gpu.upload(part))
    assert_same(template.find(gpu.upload(scene)), expected)
    assert_same(pickle.loads(pickle.dumps(template)).find(scene, device="cpu"), expected)


def test_the_poses_in_a_tensor_equal_the_cpus(gpu):
    mesh, camera, *_ = WEDGE
    model, scene = houghly.Model(mesh, camera=camera, distance=(280, 380)), wedge_scene()
    expected = model.find(scene, device="cpu")
    assert len(expected) > 0
    assert_same(model.find(gpu.upload(scene)), expected)
    assert_same(model.map(gpu.upload(scene)).score, model.map(scene, device="cpu").score)


def test_the_cuts_of_tensors_equal_the_cpus(gpu):
    frames = np.repeat([facets(3), facets(4)], 12, axis=0)
    expected = houghly.cuts(frames, motion=True, device="cpu")
    assert expected[0]["first"].tolist() == [12]
    for video in (gpu.upload(frames), map(gpu.upload, frames)):
        assert_same(list(houghly.cuts(video, motion=True)), list(expected))


@pytest.mark.parametrize("device", ["auto", "cuda", "cuda:0"])
def test_an_edge_map_feeds_the_line_functions_without_leaving_the_gpu(gpu, device):
    image = facets(1, 240, 320)
    expected = houghly.cv2.Canny(image, 50, 150, device="cpu")
    edge_map = houghly.cv2.Canny(gpu.upload(image), 50, 150, device=device)
    assert_same(gpu.download(edge_map), expected)
    for find in (houghly.cv2.HoughLines, houghly.cv2.HoughLinesWithAccumulator):
        assert_same(find(edge_map, 1, DEGREE, 40, device=device), find(expected, 1, DEGREE, 40, device="cpu"))
    for find in (houghly.lines, houghly.accumulator):
        assert_same(find(edges=edge_map > 0, device=device), find(edges=expected, device="cpu"))


VIEWS = {
    "window": lambda image: image[3:-5, 7:-2, 0],
    "spaced": lambda image: image[::2, ::3],
    "transposed": lambda image: image.swapaxes(0, 1),
    "one row": lambda image: image[5:6],
    "one column": lambda image: image[:, 5:6, 1],
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_strided_tensors(gpu, view, dtype):
    image = facets(2, 150, 203, 3).astype(dtype)
    assert_same(gpu.download(houghly.edges(VIEWS[view](gpu.upload(image)))), cpu_edges(VIEWS[view](image)))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_negative_strides(dtype):
    gpu, image = CuPy(), facets(3).astype(dtype)
    assert_same(gpu.download(houghly.edges(gpu.upload(image)[::-1, ::-1])), cpu_edges(image[::-1, ::-1]))


def test_masks(gpu):
    image, mask = facets(4), np.tri(96, 128, 40, dtype=bool)
    tensor, gpu_mask = gpu.upload(image), gpu.upload(mask)
    assert_same(gpu.download(houghly.edges(tensor, mask=gpu_mask)), cpu_edges(image, mask=mask))
    assert_same(houghly.lines(tensor, mask=gpu_mask), houghly.lines(image, mask=mask, device="cpu"))


def test_the_mask_and_out_may_be_on_the_host(gpu):
    image, mask = facets(4), np.tri(96, 128, 40, dtype=bool)
    found = houghly.edges(gpu.upload(image), mask=mask, out=np.empty_like(image))
    assert_same(found, cpu_edges(image, mask=mask))


def test_out_may_be_a_window_or_the_image(gpu):
    image, canvas = facets(5, 400, 500), np.full((420, 530), 7, np.uint8)
    tensor, gpu_canvas = gpu.upload(image), gpu.upload(canvas)
    out = gpu_canvas[10:410, 3:503]
    assert houghly.edges(tensor, out=out) is out
    canvas[10:410, 3:503] = cpu_edges(image)
    assert_same(gpu.download(gpu_canvas), canvas)
    assert houghly.edges(tensor, out=tensor) is tensor
    assert_same(gpu.download(tensor), cpu_edges(image))


def test_a_batch_may_mix_host_and_gpu_images_and_bad_ones(gpu):
    images = [facets(seed, 60 + 41 * seed, 200 - 23 * seed) for seed in range(3)]
    batch = [gpu.upload(images[0]), images[1], gpu.upload(images[2]), gpu.upload(np.zeros(4))]
    first, second, third, failure = houghly.edges(batch, errors="return")
    assert_same([gpu.download(first), second, gpu.download(third)], cpu_edges(images))
    assert failure.index == 3
    assert_same(houghly.lines(batch[:3]), houghly.lines(images, device="cpu"))


@pytest.mark.parametrize("side", [False, True], ids=["default stream", "side stream"])
def test_pending_work_is_waited_for(gpu, side):
    image = facets(6, 240, 320)
    source = gpu.upload(image)
    # The first round loads kernels, which makes the whole device wait and would hide a missing wait.
    for _ in range(2):
        tensors = [gpu.upload(np.zeros_like(image)) for _ in range(3)]
        with gpu.stream(side):
            gpu.stall()
            tensors[0][...] = source
            assert_same(gpu.download(houghly.edges(tensors[0])), cpu_edges(image))
            gpu.stall()
            tensors[1][...] = source
            assert_same(houghly.lines(tensors[1]), houghly.lines(image, device="cpu"))
            gpu.stall()
            tensors[2][...] = source
            assert_same(gpu.download(houghly.edges(source, out=tensors[2])), cpu_edges(image))


@pytest.mark.parametrize("side", [False, True], ids=["default stream", "side stream"])
def test_a_dropped_map_is_not_reused_while_queued_work_reads_it(gpu, side):
    image, other = facets(7, 240, 320), facets(8, 240, 320)
    tensor, other_tensor = gpu.upload(image), gpu.upload(other)
    for _ in range(2):
        copy = gpu.upload(np.zeros_like(image))
        with gpu.stream(side):
            edge_map = houghly.edges(tensor)
            gpu.stall()
            copy[...] = edge_map
            del edge_map
        houghly.edges(other, device="cuda")
        houghly.edges(other_tensor)
        with gpu.stream(side=False):
            assert_same(gpu.download(copy), cpu_edges(image))


def stack_of(channels=None, count=6):
    return np.stack([facets(seed, channels=channels) for seed in range(count)])


@pytest.mark.parametrize("side", [False, True], ids=["default stream", "side stream"])
@pytest.mark.parametrize("axes", ["NHW", "NHWC", "NCHW"])
def test_stacks_equal_the_cpus_images(gpu, axes, side):
    images, masks = stack_of(None if axes == "NHW" else 3), stack_of() > 100
    tensor, gpu_masks = gpu.upload(images.transpose(0, 3, 1, 2) if axes == "NCHW" else images), gpu.upload(masks)
    with gpu.stream(side):
        assert_same(gpu.download(houghly.edges(tensor)), cpu_edges(images))
        assert_same(gpu.download(houghly.edges(tensor[::2], axes=axes)), cpu_edges(images)[::2])
        assert_same(gpu.download(houghly.edges(tensor, mask=gpu_masks)), cpu_edges(images, mask=masks))
        assert_table_holds(houghly.lines(tensor), houghly.lines(list(images), device="cpu"))
        assert_same(houghly.lines(list(tensor), axes=axes[1:]), houghly.lines(list(images), device="cpu"))
        maps = houghly.cv2.Canny(tensor, 50, 150)
        expected = houghly.cv2.HoughLines(houghly.cv2.Canny(images, 50, 150, device="cpu"), 1, DEGREE, 40, device="cpu")
        assert_same(houghly.cv2.HoughLines(maps, 1, DEGREE, 40), expected)


def test_a_stack_may_be_its_own_out_or_empty(gpu):
    tensor = gpu.upload(stack_of())
    assert houghly.edges(tensor, out=tensor) is tensor
    assert_same(gpu.download(tensor), cpu_edges(stack_of()))
    assert gpu.download(houghly.edges(tensor[:0], axes="NHW")).shape == (0, 96, 128)
    assert len(houghly.circles(tensor[:0], axes="NHW")) == 0


def test_a_stack_may_have_more_pixels_than_an_image():
    gpu, image = Torch(), facets(0, 1024, 1024)
    maps = houghly.cv2.Canny(gpu.upload(image).expand(2100, -1, -1), 50, 150)
    assert_same(gpu.download(maps[-1]), houghly.cv2.Canny(image, 50, 150, device="cpu"))


@pytest.mark.parametrize("side", [False, True], ids=["default stream", "side stream"])
def test_images_may_be_freed_as_soon_as_the_call_returns(gpu, side):
    images = stack_of()
    source = gpu.upload(images)
    for _ in range(2):
        with gpu.stream(side):
            gpu.stall()
            maps = houghly.edges(source + 0)
            successor = source * 0
            assert_same(gpu.download(maps), cpu_edges(images))
            del successor


def test_maps_in_flight_on_two_streams_do_not_share_memory(gpu):
    image, other = facets(7, 240, 320), facets(8, 240, 320)
    tensor, other_tensor = gpu.upload(image), gpu.upload(other)
    for _ in range(2):
        slow, quick = gpu.stream(side=True), gpu.stream(side=True)
        with slow:
            gpu.stall()
            houghly.edges(tensor)
        with quick:
            edge_map = houghly.edges(other_tensor)
        with gpu.stream(side=False):
            assert_same(gpu.download(edge_map), cpu_edges(other))


def test_a_mask_and_an_out_of_another_library_are_ordered():
    torch, cupy, image, mask = Torch(), CuPy(), facets(4), np.tri(96, 128, 40, dtype=bool)
    tensor, source = torch.upload(image), cupy.upload(mask)
    for _ in range(2):
        late_mask, out = cupy.upload(~mask), cupy.upload(np.zeros_like(image))
        with torch.stream(side=True), cupy.stream(side=True):
            cupy.stall()
            late_mask[...] = source
            assert_same(torch.download(houghly.edges(tensor, mask=late_mask)), cpu_edges(image, mask=mask))
            torch.stall()
            assert_same(cupy.download(houghly.edges(tensor, out=out)), cpu_edges(image))


def test_a_side_stream_waits_for_the_map_of_an_upload(gpu):
    images = stack_of()
    held = houghly.upload(images)
    for low in (10, 40):
        side = gpu.stream(side=True)
        gpu.stall()
        maps = houghly.edges(held, low=low, high=2 * low)
        with side:
            assert_same(gpu.download(gpu.module.from_dlpack(maps)), cpu_edges(images, low=low, high=2 * low))


def test_maps_that_are_alive_do_not_share_memory(gpu):
    images = [facets(seed) for seed in range(6)]
    maps = [houghly.edges(gpu.upload(image)) for image in images]
    assert_same([gpu.download(edge_map) for edge_map in maps], cpu_edges(images))


def test_other_libraries_get_a_dlpack_array_in_either_abi(gpu):
    image = facets(9)
    found = houghly.edges(LegacyAbi(gpu.upload(image)))
    assert isinstance(found, houghly.GpuArray)
    assert (found.shape, found.__dlpack_device__()) == (image.shape, (2, 0))
    assert '"dltensor"' in repr(found.__dlpack__())
    assert '"dltensor_versioned"' in repr(found.__dlpack__(max_version=(1, 0)))
    assert_same(houghly.lines(edges=found), houghly.lines(edges=cpu_edges(image), device="cpu"))
    tensors = [gpu.module.from_dlpack(found), gpu.module.from_dlpack(LegacyAbi(found))]
    del found
    houghly.edges(gpu.upload(facets(10)))
    assert_same([gpu.download(tensor) for tensor in tensors], [cpu_edges(image)] * 2)


@pytest.mark.parametrize("side", [False, True], ids=["default stream", "side stream"])
def test_a_copy_to_the_host_waits_for_a_consumers_writes(gpu, side):
    image = facets(9)
    source = gpu.upload(image)
    for _ in range(2):
        held = houghly.upload(np.zeros_like(image))
        with gpu.stream(side):
            tensor = gpu.module.from_dlpack(held)
            gpu.stall()
            tensor[...] = source
            assert_same(np.asarray(held), image)


def test_a_map_of_another_library_comes_to_the_host(gpu):
    image = facets(9)
    found = houghly.edges(Foreign(gpu.upload(image)))
    assert_same([np.asarray(found), np.from_dlpack(found, device="cpu")], [cpu_edges(image)] * 2)


def test_an_out_in_the_old_abi_is_written_if_it_takes_assignment(gpu):
    class Mutable(LegacyAbi):
        def __setitem__(self, index, value):
            self.tensor[index] = value

    image = facets(9)
    tensor = gpu.upload(image)
    houghly.edges(tensor, out=Mutable(tensor))
    assert_same(gpu.download(tensor), cpu_edges(image))


def test_jax_arrays_are_read_in_place_and_never_written():
    jax, image = pytest.importorskip("jax"), facets(10)
    if jax.default_backend() != "gpu":
        pytest.skip("needs JAX with CUDA")
    array = jax.device_put(image)
    edge_map = houghly.edges(array)
    assert isinstance(edge_map, jax.Array)
    assert edge_map.devices() == array.devices()
    assert_same(np.asarray(edge_map), cpu_edges(image))
    with pytest.raises(houghly.Error, match=r"out: .*immutable"):
        houghly.edges(array, out=array)
    assert_same(np.asarray(array), image)
    assert_same(np.asarray(houghly.edges(jax.device_put(stack_of()))), cpu_edges(stack_of()))


@pytest.mark.parametrize("side", [False, True], ids=["default stream", "side stream"])
def test_a_tensor_need_not_be_on_the_current_gpu(side):
    gpu, image = Torch(), facets(10)
    cuda = gpu.module.cuda
    if cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    with cuda.device(1), gpu.stream(side):
        source = gpu.upload(image)
        tensor = gpu.module.zeros_like(source)
        gpu.stall()
        tensor[...] = source
        with cuda.device(0):
            edge_map = houghly.edges(tensor)
            assert (edge_map.device.index, cuda.current_device()) == (1, 0)
        assert_same(gpu.download(edge_map), cpu_edges(image))


def test_pinned_host_tensors_are_host_images():
    torch, image = pytest.importorskip("torch"), facets(11)
    pinned = torch.from_numpy(image).pin_memory()
    assert_same(houghly.edges([pinned, Foreign(pinned)]), [cpu_edges(image)] * 2)


def test_the_wrong_place_is_refused(gpu):
    image = facets(12)
    tensor = gpu.upload(image)
    for call in (
        lambda: houghly.edges(tensor, device="cpu"),
        lambda: houghly.edges(image, mask=tensor),
        lambda: houghly.edges(image, out=tensor),
        lambda: houghly.draw(tensor, image),
    ):
        with pytest.raises(houghly.Error):
            call()
