"""Runs FFmpeg's filters on short clips, in process and in float."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from av.filter.context import FilterContext

from audio.clip import Clip

# Gets the graph and one source for each input, adds its filters, and returns the last of them.
Wiring = Callable[[av.filter.Graph, list[FilterContext]], FilterContext]

BLOCK_FRAMES = 1 << 16
LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad", 5: "5.0", 6: "5.1", 7: "6.1", 8: "7.1"}


def run_graph(inputs: Sequence[Clip], wire: Wiring) -> Clip:
    """Passes clips of one rate and layout through the filters that `wire` adds, and returns the output."""
    rate, layout = inputs[0].rate, LAYOUTS[inputs[0].channels]
    graph = av.filter.Graph()
    graph.threads = 1
    sources = [
        graph.add_abuffer(format="fltp", sample_rate=rate, layout=layout, time_base=Fraction(1, rate))
        for _ in inputs
    ]
    graph.link_nodes(wire(graph, sources), graph.add("aformat", "sample_fmts=fltp"), graph.add("abuffersink"))
    graph.configure()
    for source, clip in zip(sources, inputs, strict=True):
        frame = av.AudioFrame(format="fltp", layout=layout, samples=clip.frames)
        for plane, channel in zip(planes_of(frame), clip.samples, strict=True):
            plane[:] = channel
        frame.sample_rate, frame.pts = rate, 0
        source.push(frame)
        source.push(None)
    blocks = []
    with suppress(EOFError):
        while isinstance(pulled := graph.pull(), av.AudioFrame):
            blocks.append(np.array(planes_of(pulled)))
    return Clip(np.hstack(blocks), rate)


def planes_of(frame: av.AudioFrame) -> list[np.ndarray]:
    """Views of a planar float frame's channels."""
    planes = frame.planes[: frame.layout.nb_channels]
    return [np.frombuffer(memoryview(plane), np.float32, frame.samples) for plane in planes]
