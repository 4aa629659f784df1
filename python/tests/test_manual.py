"""The manual's examples and links. Its page on clusters runs in test_ray.py, which has one."""

import re

import pytest

from manual import PAGES, blocks, run_page
from scenes import HAS_GPU, ROOT


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page) and page != "docs/ray.md"])
def test_examples(page):
    run_page(page)


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
def test_examples_with_cuda_tensors():
    pytest.importorskip("torch")
    run_page("docs/python.md", with_torch=True)


def test_examples_with_a_data_loader():
    pytest.importorskip("torch")
    pytest.importorskip("pandas")
    run_page("docs/guides/pytorch.md", with_torch=True)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    source = ROOT / page
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", source.read_text()):
        target = source.parent / path if path else source
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings], path
