"""OpenCV 5.1's Canny and HoughLines, with the same arguments and exactly the same results."""

from typing import TYPE_CHECKING

from houghly import _advice
from houghly._native import Canny, HoughLines, HoughLinesWithAccumulator

__all__ = ["Canny", "HoughLines", "HoughLinesWithAccumulator"]

# A type checker would take this for leave to use any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise _advice.missing(__name__, name)
