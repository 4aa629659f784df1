"""Windows find the large circles that the whole image gives."""

import cv2
import numpy as np
import pytest

import houghly


@pytest.mark.parametrize("radii", [(300, 294), (420, 410, 400), (205, 197), (201, 180), (199.9,)])
def test_close_large_rims_are_told_apart(tmp_path, radii):
    rows, columns = np.ogrid[:1000, :1000]
    distance = np.hypot(columns - 500.3, rows - 499.6)
    cover = sum((-1) ** k * np.clip(r + 0.5 - distance, 0, 1) for k, r in enumerate(radii))
    image = np.full((2100, 4400), 40, np.uint8)
    image[600:1600, 1500:2500] = cv2.GaussianBlur(40 + 150 * cover, (0, 0), 0.8)
    cv2.imwrite(str(tmp_path / "rims.tif"), image)
    found = np.sort(houghly.Windows(tmp_path / "rims.tif", "circles", window=1024).run(), order="r")[::-1]
    truth = [(2000.3, 1099.6, r) for r in radii]
    assert np.c_[found["x"], found["y"], found["r"]] == pytest.approx(np.array(truth), abs=0.2)
