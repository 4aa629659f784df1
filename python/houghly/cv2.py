"""OpenCV 5.1's Canny and HoughLines, with the same arguments and exactly the same results."""

from houghly._native import Canny, HoughLines, HoughLinesWithAccumulator

__all__ = ["Canny", "HoughLines", "HoughLinesWithAccumulator"]
