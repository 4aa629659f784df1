"""The exhaustive circle vote by scatter (SPHT), as a rival to houghly's gather. It only votes."""

from importlib import import_module
from typing import Any

import numpy as np

from bench.timing import Call

SOURCE = """
extern "C" __global__ void scatter(
    const int2* edges, const int3* offsets, int count, int width, int height, int* votes) {
    int index = blockIdx.y * blockDim.x + threadIdx.x;
    if (index >= count) return;
    int2 edge = edges[blockIdx.x];
    int3 offset = offsets[index];
    unsigned x = edge.x + offset.x, y = edge.y + offset.y;
    if (x < width && y < height) atomicAdd(&votes[(offset.z * height + y) * width + x], 1);
}
"""


def circles(tensor: Any, radii: range) -> Call:
    """Clears an accumulator and lets each edge pixel vote on the same outlines that houghly sums."""
    cupy = import_module("cupy")
    edge_map, kernel = cupy.from_dlpack(tensor), cupy.RawKernel(SOURCE, "scatter")
    outlines = []
    for plane, radius in enumerate(radii):
        turns = np.linspace(0, 2 * np.pi, min(6 * radius, 256), endpoint=False)
        outlines.append(np.c_[radius * np.cos(turns), radius * np.sin(turns), np.full(len(turns), plane)])
    offsets = cupy.asarray(np.vstack(outlines).round(), np.int32, order="C")
    edges = cupy.ascontiguousarray(cupy.argwhere(edge_map)[:, ::-1], np.int32)
    votes = cupy.empty((len(radii), *edge_map.shape), np.int32)
    sizes = tuple(map(np.int32, (len(offsets), *edge_map.shape[::-1])))

    def vote() -> None:
        votes.fill(0)
        kernel((len(edges), -(-len(offsets) // 256)), (256,), (edges, offsets, *sizes, votes))
        cupy.cuda.get_current_stream().synchronize()

    return vote
