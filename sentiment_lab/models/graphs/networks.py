"""The graphs of the classifiers that are torch networks."""

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from sentiment_lab.models.cnn import CNN
from sentiment_lab.models.graphs import window_max
from sentiment_lab.models.graphs.graph import Graph
from sentiment_lab.models.graphs.ngrams import ending_at
from sentiment_lab.models.graphs.tracing import trace
from sentiment_lab.models.network import EncoderNetwork
from sentiment_lab.models.ratios import ALL_FOLDS, Ratios
from sentiment_lab.text.pretrained import PretrainedTokenizer
from sentiment_lab.text.reader import Reader
from sentiment_lab.text.vocabulary import UNKNOWN

if TYPE_CHECKING:
    from sentiment_lab.models.neural import NeuralClassifier
    from sentiment_lab.models.transformer import TransformerClassifier

_PER_TEXT, _PER_TOKEN = {0: "batch"}, {0: "batch", 1: "length"}
_ORDINARY = "A first text, which is not bad at all. But is the second one any better? I think not!"
_ENCODER_BATCH = 512  # tokens. Texts run one by one anyway, and small batches keep all cores busy


def network_graph(graph: Graph, classifier: "NeuralClassifier") -> tuple[str, str]:
    """Whatever torch's exporter can follow, and a faster form of the usual CNN."""
    runner = classifier.runner
    network: Any = runner.network
    cnn = network.encoder if type(network) is EncoderNetwork else None
    if type(cnn) is CNN and cnn.pooling == "max":  # a subclass may compute anything
        ids, lengths, known = classifier.graph_inputs(graph, runner.batcher, cnn.scoring_budget)
        ratios = _ratios(graph, runner.ratios, ids) if runner.ratios else None
        embedding = network.embedding.weight.numpy(force=True)
        features = window_max.features(graph, cnn, embedding, ids, lengths, ratios)
        head = trace(network.head, (torch.zeros(3, cnn.output_dim), _PER_TEXT))
        return graph.include(head, features), known
    *inputs, known = classifier.graph_inputs(graph, runner.batcher)
    examples = [(torch.full((3, 29), UNKNOWN), _PER_TOKEN), (torch.tensor([29, 7, 1]), _PER_TEXT)]
    if runner.ratios:
        inputs.append(_ratios(graph, runner.ratios, inputs[0]))
        examples.append((torch.zeros(3, 29, runner.ratios.width), _PER_TOKEN))
    return graph.include(trace(network, *examples), *inputs), known


def transformer_graph(graph: Graph, classifier: "TransformerClassifier") -> tuple[str, str]:
    """The encoder reads one text at a time, which wastes nothing on padding."""
    tokenizer = PretrainedTokenizer.of(classifier.tokenizer, classifier.prefix, marks=True)
    reader = Reader(tokenizer, None, classifier.runner.batcher)
    ids, lengths = graph.read(reader, _ENCODER_BATCH)
    example, _ = reader.batcher.pad(reader.encode([_ORDINARY]), np.array([0]))
    pretrained = classifier.network.encoder.pretrained
    attention = pretrained.config._attn_implementation
    pretrained.set_attn_implementation("eager")  # the fused one is written with many more operators
    try:
        traced = trace(_Unpadded(classifier.network), (torch.from_numpy(example), {1: "length"}))
    finally:
        pretrained.set_attn_implementation(attention)

    special = np.array(classifier.tokenizer.all_special_ids)
    blank = (~np.isin(reader.encode([""]).ids, special)).sum()
    steps = graph.Range(0, graph.Squeeze(graph.size(ids, 1)), 1)
    real = graph.Less(steps, graph.Unsqueeze(lengths, [1]))
    ordinary = graph.And(real, graph.Less(graph.look_up(special, ids, -1), 0))
    counts = graph.ReduceSum(graph.cast(ordinary, np.int64), [1], keepdims=0)
    return graph.each_text(traced, example, ids, lengths), graph.Greater(counts, blank)


class _Unpadded(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> Any:
        return self.network(ids, torch.ones_like(ids).sum(dim=1))


def _ratios(graph: Graph, ratios: Ratios, ids: str) -> str:
    """As `Ratios.__call__`."""
    features = [graph.Unsqueeze(each, [2]) for each in ending_at(graph, ratios.ngrams, ids)]
    found = graph.Gather(ratios.tables[ALL_FOLDS], graph.Concat(*features, axis=2))
    return graph.Reshape(found, [0, 0, -1])
