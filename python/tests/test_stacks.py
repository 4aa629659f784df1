"""One array of many images is one batch, and gives what its images give one by one."""

import pickle

import numpy as np
import PIL.Image
import pytest

import houghly
from scenes import DEGREE, WEDGE, Tensor, assert_same, assert_table_holds, facets, wedge_scene

ROWS, COLUMNS = np.mgrid[:96, :128]


def frames(count=5, channels=None):
    """Straight borders, and a dark disc in all but the second."""
    stack = np.stack([facets(seed, channels=channels) for seed in range(count)])
    for index in set(range(count)) - {1}:
        stack[index, np.hypot(COLUMNS - 40 - 7 * index, ROWS - 45) < 12 + index] = 10
    return stack


def eyes():
    y, x = np.mgrid[:120, :160]
    rings = [[np.hypot(x - at - 2, y - 60) < 15, np.hypot(x - at, y - 60) < 40] for at in (70, 80, 90)]
    stack = np.stack([np.select(ring, [20, 110], 220) for ring in rings]).astype(np.uint8)
    stack[1] = 0
    return stack


def in_layout(axes):
    """A stack, and its images with their channels last."""
    images = frames(channels=None if axes == "NHW" else 3)
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2)) if axes == "NCHW" else images, list(images)


@pytest.mark.parametrize("axes", ["NHW", "NHWC", "NCHW"])
def test_every_layout(device, axes):
    stack, images = in_layout(axes)
    for stated in None, axes:
        assert_same(houghly.edges(stack, axes=stated, device=device), np.stack(houghly.edges(images)))
    for find in houghly.lines, houghly.segments, houghly.circles:
        assert_table_holds(find(stack, device=device), find(images))


FORMS = {
    "reversed": lambda stack: stack[::-1, ::-1],
    "window": lambda stack: stack[:, 5:-3, 2::2],
    "repeated": lambda stack: np.broadcast_to(stack[0], stack.shape),
    "images innermost": np.asfortranarray,
    "byte-swapped": lambda stack: stack.astype(">u2"),
    "float": lambda stack: stack.astype(np.float32),
    "one channel first": lambda stack: stack[:, None],
}


@pytest.mark.parametrize("form", FORMS)
def test_any_strides_and_types(form):
    stack = FORMS[form](frames())
    assert_same(houghly.edges(stack), np.stack([houghly.edges(image.squeeze()) for image in stack]))


@pytest.mark.parametrize("library", ["DLPack", "torch", "jax"])
def test_host_tensors(library):
    stack, images = in_layout("NCHW")
    if library == "DLPack":
        tensor = Tensor(stack)
    else:
        module = pytest.importorskip(library)
        tensor = module.from_numpy(stack) if library == "torch" else module.device_put(stack, module.devices("cpu")[0])
    assert_same(houghly.edges(tensor), np.stack(houghly.edges(images)))
    assert_table_holds(houghly.circles(tensor), houghly.circles(images))


def test_a_long_stack_keeps_its_order_and_names_a_late_bad_item():
    stack = np.zeros((20_000, 8, 8), np.uint8)
    marked = [0, 8191, 8192, 19_999]
    stack[marked, 4] = 255
    assert np.flatnonzero(houghly.cv2.Canny(stack, 50, 150).any((1, 2))).tolist() == marked
    assert houghly.cv2.HoughLines(stack, 1, np.pi / 2, 7)["image"].tolist() == marked
    with pytest.raises(houghly.Error, match="item 19999: rho"):
        houghly.cv2.HoughLines(stack, [1] * 19_999 + [-1], np.pi / 2, 7)


def test_a_short_first_axis_must_be_named():
    colour = facets(0, channels=3)
    planes = colour.transpose(2, 0, 1)
    with pytest.raises(houghly.Error, match=r"\(3, 96, 128\) is ambiguous.*axes='CHW'.*axes='NHW'"):
        houghly.edges(planes)
    assert_same(houghly.edges(planes, axes="CHW"), houghly.edges(colour))
    assert_same(houghly.edges(planes, axes="NHW"), np.stack(houghly.edges(list(planes))))
    assert_same(houghly.lines([planes, planes[:, :50]], axes="CHW"), houghly.lines([colour, colour[:50]]))


def test_narrow_images_can_be_named():
    stack = frames()[:, :, :3]
    assert houghly.edges(stack).shape == (5, 96)
    assert_same(houghly.edges(stack, axes="NHW", mask=stack > 0), np.stack(houghly.edges(list(stack))))


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (frames(), {"axes": "NWH"}, "axes: must be one of"),
        (frames(), {"axes": "NCHW"}, r"axes: 'NCHW' has 4 axes, but image has the shape \(5, 96, 128\)"),
        (list(frames()), {"axes": "NHW"}, "axes: in a list it describes each image"),
        ([frames()], {}, "item 0: image: must be one image"),
        (np.zeros((2, 8, 9, 10)), {}, "8 channels"),
        (np.zeros((5, 0, 9)), {}, "empty"),
        (frames(), {"mask": frames(3)}, "mask: a stack must have one for each image: 5, not 3"),
        (frames(), {"mask": [None]}, "mask: a list must have one value per image"),
        (frames(), {"mask": frames()[:, 1:]}, "mask: it is 128 x 95"),
        (frames()[0], {"mask": frames()}, "mask: must be one image"),
        (frames(), {"low": [1, 2]}, "low: a list must have one value per image"),
        (frames(), {"out": frames()[0]}, r"out: must have the image's shape \(5, 96, 128\)"),
        (frames(), {"out": list(frames())}, "out: for a stack it must be one array"),
        (frames(), {"out": frames().astype(bool)}, "out: must be of dtype uint8"),
    ],
)
def test_mistakes_are_named(image, options, message):
    with pytest.raises(houghly.Error, match=message):
        houghly.edges(image, **options)


def test_no_images():
    stack, image, named = frames()[:0], frames()[0], {"axes": "NHW"}
    assert houghly.edges(stack, **named).shape == houghly.edges_seen("lines", stack, **named).shape == (0, 96, 128)
    assert houghly.edges(stack, out=stack, mask=stack, **named) is stack
    assert houghly.edges(np.ma.masked_less(stack, 5), **named).shape == (0, 96, 128)
    assert houghly.accumulator(stack, **named).shape == (0, *houghly.accumulator(image).shape)
    assert_same(houghly.circles(stack, **named), houghly.circles(frames())[:0])
    assert houghly.unwrap_iris(stack, houghly.iris(stack, **named), **named).shape == (0, 64, 512)
    templates = [houghly.Template(image[20:70, 15:65])] * 2
    assert [len(table) for table in houghly.find_each(templates, stack, **named)] == [0, 0]


@pytest.mark.parametrize("function", [houghly.edges, houghly.lines])
def test_an_empty_stack_needs_no_axes_but_good_options(function):
    assert len(function(frames()[:0])) == 0
    with pytest.raises(houghly.Error, match="sigma"):
        function(frames()[:0], sigma=-1)


def test_too_many_channels_names_both_readings():
    with pytest.raises(houghly.Error, match="8 channels as axes='NHWC' and 50 channels as axes='NCHW'"):
        houghly.lines(np.zeros((2, 50, 60, 8)))


def test_masks_are_shared_or_one_for_each():
    stack, images = in_layout("NCHW")
    masks = np.stack([50 + 15 * index > COLUMNS for index in range(5)])
    expected = np.stack(houghly.edges(images, mask=list(masks)))
    for each in masks, masks[:, None], masks[..., None], list(masks):
        assert_same(houghly.edges(stack, mask=each), expected)
    assert_same(np.stack(houghly.edges(images, mask=masks)), expected)
    for shared in masks[0], masks[:1], masks[:1, None]:
        assert_table_holds(houghly.segments(stack, mask=shared), houghly.segments(images, mask=masks[0]))


@pytest.mark.parametrize("axes", ["NHW", "NHWC", "NCHW"])
def test_masked_arrays(axes):
    stack, images = in_layout(axes)
    hidden = np.stack([40 + 10 * index < ROWS for index in range(5)])
    masked = np.ma.masked_array(stack, np.zeros(stack.shape, bool))
    masked.mask[{"NHW": np.s_[:], "NHWC": np.s_[..., 1], "NCHW": np.s_[:, 1]}[axes]] = hidden
    assert_same(houghly.edges(masked), np.stack(houghly.edges(images, mask=~hidden)))
    left = COLUMNS < 70
    expected = np.stack(houghly.edges(images, mask=~hidden & left))
    for mask in left, np.where(left, -1, np.nan), np.stack([left] * 5), [left] * 5:
        assert_same(houghly.edges(masked, mask=mask), expected)
        assert_same(np.stack(houghly.edges(list(masked), mask=mask, axes=axes[1:])), expected)


def test_stacks_of_edge_maps():
    stack, images = in_layout("NCHW")
    maps = houghly.edges(stack)
    assert_table_holds(houghly.lines(edges=maps), houghly.lines(edges=list(maps)))
    assert_table_holds(houghly.lines(edges=maps[:2], axes="NHW"), houghly.lines(edges=list(maps[:2])))
    assert_table_holds(houghly.circles(stack[:3], edges=maps[:3]), houghly.circles(images[:3], edges=list(maps[:3])))
    assert_same(houghly.accumulator(edges=maps), np.stack(houghly.accumulator(edges=list(maps))))
    assert_same(houghly.edges_seen("circles", stack), np.stack(houghly.edges_seen("circles", images)))
    with pytest.raises(houghly.Error, match=r"one array.*item 4"):
        houghly.accumulator(edges=maps, rho_step=[1, 1, 1, 1, 2])


def test_out_may_be_a_view_or_the_images():
    stack = frames()
    expected = houghly.edges(stack)
    side_by_side = np.empty((96, 5, 128), np.uint8).swapaxes(0, 1)
    for out in np.empty_like(stack), np.empty((5, 99, 140), np.uint8)[::-1, 3:, :128], side_by_side:
        assert houghly.edges(stack, out=out) is out
        assert_same(out, expected)
        out[...] = stack
        assert_same(houghly.edges(out, out=out), expected)
    planes, images = in_layout("NCHW")
    assert_same(houghly.edges(planes, out=planes[:, 1]), np.stack(houghly.edges(images)))
    out = np.empty_like(stack)
    assert_same(houghly.edges(list(stack), out=out), list(expected))
    assert_same(out, expected)


def test_an_out_that_disturbs_another_item_is_refused():
    memory = frames(6)
    stack, other = memory[:5], frames()
    one_map = np.lib.stride_tricks.as_strided(other, strides=(0, 128, 1))
    for images, out, mask in [
        (stack, memory[1:], None),
        (stack, stack[::-1], None),
        (stack, one_map, None),
        (other, stack, stack[2]),
        (other, stack, [None, stack[0], None, None, None]),
    ]:
        with pytest.raises(houghly.Error, match=r"out: .*overlaps"):
            houghly.edges(images, out=out, mask=mask)
    assert_same([memory, other], [frames(6), frames()])


def test_options_for_each_image_and_errors():
    stack, limits = frames(), [1, 2, None, 1, 3]
    assert_table_holds(houghly.lines(stack, limit=limits), houghly.lines(list(stack), limit=limits))
    assert_same(houghly.lines(stack, errors="return"), houghly.lines(stack))
    for bad in -1, "wide":
        sigmas = [1, 1, bad, 1, bad]
        with pytest.raises(houghly.Error, match="item 2: sigma"):
            houghly.lines(stack, sigma=sigmas)
        failure = houghly.lines(stack, sigma=sigmas, errors="return")
        assert failure.index == 2
        assert_same(failure.partial, houghly.lines(stack[:2], axes="NHW"))
        assert houghly.edges(stack, sigma=sigmas, errors="return").partial is None


def test_opencvs_functions():
    stack, images = in_layout("NHWC")
    maps = houghly.cv2.Canny(stack, 50, 150)
    assert_same(maps, np.stack(houghly.cv2.Canny(images, 50, 150)))
    assert_same(houghly.cv2.Canny(images[0].transpose(2, 0, 1), 50, 150, axes="CHW"), maps[0])
    each = houghly.cv2.HoughLinesWithAccumulator(list(maps), 1, DEGREE, 30)
    expected = [(index, *line) for index, lines in enumerate(each) for line in lines.tolist()]
    with_votes = houghly.cv2.HoughLinesWithAccumulator(maps, 1, DEGREE, 30)
    assert expected
    assert (with_votes.dtype.names, with_votes.tolist()) == (("image", "rho", "theta", "votes"), expected)
    assert houghly.cv2.HoughLines(maps, 1, DEGREE, 30).tolist() == [row[:3] for row in expected]
    with pytest.raises(houghly.Error, match="image: must be an array"):
        houghly.cv2.Canny(None, 50, 150, maps)


def test_templates():
    stack, images = in_layout("NCHW")
    part = np.s_[20:70, 15:65]
    template = houghly.Template(stack[0][:, *part], axes="CHW")
    expected = houghly.Template(images[0][part]).find(images)
    table = pickle.loads(pickle.dumps(template)).find(stack)
    assert_table_holds(table, expected)
    assert_same(template.outline(table[0]), template.outline(expected[0][0]))
    other = houghly.Template(images[2][part])
    assert_same(houghly.find_each([template, other], stack), [table, other.find(stack)])
    with pytest.raises(houghly.Error, match="must be one image"):
        houghly.Template(stack)


def test_outlines():
    stack, steps = frames(), np.arange(-5, 6)
    outlines = houghly.Outlines([np.c_[steps, -steps], np.c_[steps, 0 * steps]])
    assert_table_holds(outlines.find(stack), outlines.find(list(stack)))
    assert_same(list(outlines.map(stack)), [np.stack(maps) for maps in zip(*outlines.map(list(stack)), strict=True)])


def test_models():
    mesh, camera, *_ = WEDGE
    model, scene = houghly.Model(mesh, camera=camera, distance=(280, 380)), wedge_scene()
    stack, axes = np.stack([0 * scene, scene]), "NHWC"[: scene.ndim + 1]
    table = model.find(stack, axes=axes)
    assert_table_holds(table, model.find(list(stack)))
    assert_same(model.outline(table[0]), model.outline(model.find(scene)[0]))
    assert_same(model.map(stack[1:], axes=axes)[0].score, model.map(scene).score)


def test_a_ring_for_each_row_of_irises():
    stack = eyes()
    table = houghly.iris(stack, axes="NHW")
    assert_table_holds(table, houghly.iris(list(stack)))
    assert table["image"].tolist() == [0, 2]
    expected = np.stack([houghly.unwrap_iris(stack[row["image"]], row) for row in table])
    assert_same(houghly.unwrap_iris(stack, table, axes="NHW"), expected)
    assert_same(houghly.unwrap_iris(stack[::2], list(table), axes="NHW"), expected)
    with pytest.raises(houghly.Error, match="row: it is of image 2, but the stack has 2"):
        houghly.unwrap_iris(stack[:2], table, axes="NHW")


def test_the_rows_of_one_image_are_drawn():
    stack, images = in_layout("NCHW")
    table = houghly.circles(stack)
    drawn = houghly.draw(stack[2], table[table["image"] == 2], axes="CHW")
    assert_same(drawn, houghly.draw(images[2], houghly.circles(images[2])))
    with pytest.raises(houghly.Error, match="result: it has rows of several images"):
        houghly.draw(images[2], table)


def test_frames_with_their_channels_first_are_a_video():
    video = np.repeat([facets(3, channels=3), facets(4, channels=3)], 12, axis=0)
    planes, expected = video.transpose(0, 3, 1, 2), houghly.cuts(video)
    assert expected["first"].tolist() == [12]
    assert_same([houghly.cuts(planes), houghly.cuts(iter(planes), axes="CHW")], [expected] * 2)


def test_a_table_is_a_data_frame():
    pandas = pytest.importorskip("pandas")
    for table in houghly.circles(frames()), houghly.cv2.HoughLines(houghly.edges(frames()), 1, DEGREE, 30):
        frame = pandas.DataFrame(table)
        assert tuple(frame.columns) == table.dtype.names
        assert frame.groupby("image").size().sum() == len(table) > 0


def save_pages(path, pages, **options):
    first, *rest = map(PIL.Image.fromarray, pages)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


@pytest.mark.parametrize("extension", ["tif", "png", "webp", "gif"])
@pytest.mark.parametrize("options", [{}, {"colour": True}, {"band": 0}], ids=str)
def test_all_the_pages_of_a_file(tmp_path, extension, options):
    path = save_pages(tmp_path / f"pages.{extension}", frames(), lossless=True)
    stack = houghly.read(path, page="all", **options)
    assert houghly.page_count(path) == 5
    assert_same(stack, np.stack([houghly.read(path, page=page, **options) for page in range(5)]))
    assert_same(stack.reshape(5, 96, 128, -1)[..., 0], frames())


def test_a_still_image_is_a_stack_of_one(tmp_path):
    PIL.Image.fromarray(facets(0)).save(tmp_path / "still.png")
    assert_same(houghly.read(tmp_path / "still.png", page="all"), facets(0)[None])


def test_missing_pixels_of_later_pages_are_masked(tmp_path):
    pages = np.full((3, 8, 9, 4), 200, np.uint8)
    pages[1, 2, 3, 3] = 0
    stack = houghly.read(save_pages(tmp_path / "pages.tif", pages), page="all")
    assert np.argwhere(stack.mask).tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (facets(1, 40, 50), "page 0 is 128x96 and page 2 is 50x40"),
        (facets(1).astype(np.uint16), "0 and 2 differ in depth"),
    ],
)
def test_unlike_pages_make_no_stack(tmp_path, last, message):
    with pytest.raises(houghly.Error, match=message):
        houghly.read(save_pages(tmp_path / "pages.tif", [facets(0), facets(0), last]), page="all")


@pytest.mark.parametrize("extension", ["png", "gif"])
def test_an_animation_that_is_cut_short_makes_no_stack(tmp_path, extension):
    path = save_pages(tmp_path / f"pages.{extension}", frames())
    path.write_bytes(path.read_bytes()[:-3000])
    assert_same(houghly.read(path), frames()[0])
    with pytest.raises(houghly.Error, match="cannot read"):
        houghly.read(path, page="all")
