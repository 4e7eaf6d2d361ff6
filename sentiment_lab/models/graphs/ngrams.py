"""Finding n-grams within a graph."""

from typing import TYPE_CHECKING

from sentiment_lab.text.key_index import ABSENT
from sentiment_lab.text.ngrams import Ngrams
from sentiment_lab.text.vocabulary import UNKNOWN

if TYPE_CHECKING:
    from sentiment_lab.models.graphs.graph import Graph


def ending_at(graph: "Graph", ngrams: Ngrams, ids: str) -> list[str]:
    """As `Ngrams.ending_at`, for padded texts."""
    known, first = graph.Greater(ids, UNKNOWN), ngrams.words
    numbers = graph.Where(known, ids, ABSENT)
    features = [numbers]
    for table in ngrams.tables:
        keys = graph.Add(graph.Mul(_previous(graph, numbers), ngrams.words), ids)
        numbers = graph.look_up(table, graph.Where(known, keys, ABSENT), ABSENT)
        features.append(graph.Where(graph.Less(numbers, 0), ABSENT, graph.Add(numbers, first)))
        first += len(table)
    return features


def distinct_features(graph: "Graph", ngrams: Ngrams, ids: str) -> str:
    """Each text's distinct features, with `ABSENT` among them."""
    found = graph.Concat(*ending_at(graph, ngrams, ids), axis=1)
    ordered, _ = graph.add_with(2, "TopK", found, graph.size(found, 1))  # repeats are now adjacent
    return graph.Where(graph.Equal(ordered, _previous(graph, ordered)), ABSENT, ordered)


def _previous(graph: "Graph", values: str) -> str:
    return graph.Slice(graph.Pad(values, [0, 1, 0, 0], ABSENT), [0], [-1], [1])
