"""A CNN with max pooling as a graph, in the formulation of `fast.window_max`.

Each distinct word of a batch is multiplied once, and windows only add rows. torch's exporter
could not write the loop that keeps those sums in the processor's cache.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from torch import nn

from sentiment_lab.models.cnn import CNN
from sentiment_lab.models.graphs.graph import Graph

_WINDOWS_AT_ONCE = 2048


def features(
    graph: Graph,
    cnn: CNN,
    embedding: NDArray[np.float32],
    ids: str,
    lengths: str,
    ratios: str | None,
) -> str:
    """`(batch, output_dim)`, as `cnn` gives for the embedded texts."""
    words, index = _distinct(graph, ids, len(embedding))
    vectors = graph.Gather(embedding, words)
    size = graph.Add(graph.Div(_WINDOWS_AT_ONCE, graph.size(ids, 1)), 1)
    pooled = []
    for layer in cnn.convolutions:
        assert isinstance(layer, nn.Conv1d) and layer.bias is not None
        taps = layer.weight.numpy(force=True).transpose(2, 1, 0)  # (width, input_dim, filters)
        of_words, of_ratios = np.split(taps, [embedding.shape[1]], axis=1)
        tables = [graph.MatMul(vectors, tap) for tap in of_words]  # (words, filters) each
        before, after = cnn.margins(layer)
        best = partial(
            _best_window,
            graph,
            tables,
            of_ratios.reshape(-1, layer.out_channels),
            layer.stride[0],
            graph.Pad(index, [0, before, 0, after]),
            ratios and graph.Pad(ratios, [0, before, 0, 0, after, 0]),
            graph.Max(graph.Add(lengths, 2 * before - len(taps)), 0),
        )
        pooled.append(graph.Add(graph.in_blocks(ids, size, best), layer.bias.numpy(force=True)))
    return graph.Relu(graph.Concat(*pooled, axis=1))


def _distinct(graph: Graph, ids: str, words: int) -> tuple[str, str]:
    """The batch's words, padding first, and each id's place among them. `Unique` is slower."""
    flat = graph.Pad(graph.Reshape(ids, [-1]), [1, 0])
    marks = graph.Expand(np.int32(1), graph.Shape(flat))
    seen = graph.ScatterElements(graph.Expand(np.int32(0), [words]), flat, marks)
    places = graph.Sub(graph.CumSum(seen, 0), np.int32(1))
    return graph.Squeeze(graph.NonZero(seen), [0]), graph.Gather(places, ids)


def _best_window(
    graph: Graph,
    tables: list[str],
    of_ratios: NDArray[np.float32],
    stride: int,
    index: str,
    ratios: str | None,
    last_starts: str,
    rows: str,
) -> str:
    """For the texts at `rows`, each filter's highest answer to a window."""
    last_starts = graph.Gather(last_starts, rows)
    end = graph.Add(graph.ReduceMax(last_starts), 1)

    def under_taps(values: str) -> list[str]:
        own = graph.Gather(values, rows)
        taps = range(len(tables))
        return [graph.Slice(own, [tap], graph.Add(end, tap), [1], [stride]) for tap in taps]

    answers = list(map(graph.Gather, tables, under_taps(index)))  # (texts, windows, filters) each
    if ratios:
        answers.append(graph.MatMul(graph.Concat(*under_taps(ratios), axis=2), of_ratios))
    starts = graph.Unsqueeze(graph.Range(0, graph.Squeeze(end), stride), [1])
    beyond = graph.Greater(starts, graph.Unsqueeze(last_starts, [1, 2]))
    total = graph.Sum(*answers, graph.Where(beyond, np.float32(-np.inf), np.float32(0)))
    return graph.ReduceMax(total, [1], keepdims=0)
