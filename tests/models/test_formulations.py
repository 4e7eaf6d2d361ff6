"""Each fast formulation against torch's own layer, in outputs and gradients."""

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from sentiment_lab.models.cnn import CNN
from sentiment_lab.models.embedded import Embedded, mask_of
from sentiment_lab.models.fast import onednn
from sentiment_lab.models.fast.dropout import Dropout
from sentiment_lab.models.gru import GRU
from sentiment_lab.models.lstm import LSTM
from sentiment_lab.models.network import Head

DIM = 5


@pytest.fixture(params=[0, 2], ids=["words", "ratios"])
def ratio_width(request):
    return request.param


@pytest.fixture(
    params=[[9, 1, 4, 9, 2], [1], [300] * 20 + [7], [3, 1] * 150],
    ids=["mixed", "one", "long", "many"],
)
def batch(request, ratio_width):
    torch.manual_seed(0)
    lengths = torch.tensor(request.param)
    index = torch.randint(1, 12, (len(lengths), max(request.param)))
    rows = torch.randn(12, DIM - ratio_width, dtype=torch.float64)
    rows[0] = 0
    mask = mask_of(lengths, index.shape[1])
    ratios = torch.randn(*index.shape, ratio_width, dtype=torch.float64) * mask[..., None]
    return Embedded(rows.requires_grad_(), index * mask, lengths, ratios if ratio_width else None)


def assert_same(ours, reference, batch, our_weights, reference_weights):
    torch.testing.assert_close(ours, reference)
    direction = torch.randn_like(ours)
    rows, *weights = torch.autograd.grad(ours, [batch.rows, *our_weights], direction)
    rows_too, *weights_too = torch.autograd.grad(
        reference, [batch.rows, *reference_weights], direction
    )
    torch.testing.assert_close([rows[1:], *weights], [rows_too[1:], *weights_too])


@pytest.mark.parametrize("pooling", ["max", "mean"])
@pytest.mark.parametrize(("stride", "padding"), [(1, None), (1, 0), (2, 1), (3, 4)])
def test_cnn_equals_conv1d_on_each_text_alone(batch, stride, padding, pooling):
    cnn = CNN(DIM, [1, 4, 5], 3, stride, padding, pooling).double()

    def alone(layer, vectors):
        width = layer.kernel_size[0]
        zeros = width // 2 if padding is None else padding
        padded = nn.functional.pad(vectors.T, (zeros, max(zeros, width - zeros - len(vectors))))
        answers = layer(padded).relu()
        return answers.max(dim=1).values if pooling == "max" else answers.mean(dim=1)

    reference = torch.stack(
        [
            torch.cat([alone(layer, vectors[:length]) for layer in cnn.convolutions])
            for vectors, length in zip(batch.vectors, batch.lengths, strict=True)
        ]
    )
    with torch.no_grad():
        torch.testing.assert_close(cnn(batch), reference)
    assert_same(cnn(batch), reference, batch, cnn.parameters(), cnn.parameters())


@pytest.mark.parametrize("kind", [GRU, LSTM])
@pytest.mark.parametrize("pooling", ["last", "max", "mean"])
@pytest.mark.parametrize(("layers", "bidirectional"), [(1, True), (1, False), (2, True)])
def test_recurrent_equals_the_packed_layer(batch, kind, layers, bidirectional, pooling):
    ours = kind(DIM, 4, layers, bidirectional, pooling).double()
    theirs = kind.layer_type(DIM, 4, layers, batch_first=True, bidirectional=bidirectional).double()
    nn.utils.vector_to_parameters(
        nn.utils.parameters_to_vector(ours.parameters()), theirs.parameters()
    )
    packed, final = theirs(pack_padded_sequence(batch.vectors, batch.lengths, True, False))
    states = pad_packed_sequence(packed, batch_first=True)[0]
    reference = {
        "last": torch.cat(list((final[0] if kind is LSTM else final)[-ours.directions :]), dim=1),
        "max": states.masked_fill(~batch.mask[..., None], -torch.inf).max(dim=1).values,
        "mean": states.sum(dim=1) / batch.lengths[:, None],
    }[pooling]
    with torch.no_grad():
        torch.testing.assert_close(ours(batch), reference)
    assert_same(ours(batch), reference, batch, ours.parameters(), theirs.parameters())


@pytest.mark.parametrize("encoder", [CNN(DIM, [2, 3], 3), GRU(DIM, 4, 2), LSTM(DIM, 4, 2)])
def test_the_layers_that_gpus_and_export_use_agree_with_the_fast_path(batch, encoder, monkeypatch):
    fast = encoder.double()(batch)
    monkeypatch.setattr(Embedded, "on_plain_cpu", False)
    assert_same(fast, encoder(batch), batch, encoder.parameters(), encoder.parameters())


def test_a_sigmoid_head_has_the_binary_cross_entropy():
    head, features, labels = Head(sigmoid=True).build(3, 2), torch.randn(6, 3), torch.arange(6) % 2
    binary = nn.functional.binary_cross_entropy_with_logits(head[0](features)[:, 0], labels.float())
    torch.testing.assert_close(nn.functional.cross_entropy(head(features), labels), binary)


def test_an_lstm_in_training_meets_few_shapes_whatever_the_lengths():
    lstm, lengths = LSTM(DIM, 4, bidirectional=False), set()
    lstm.layers[0][0].register_forward_pre_hook(lambda _, inputs: lengths.add(inputs[0].shape[1]))
    for length in range(10, 800, 64):
        index = torch.ones(1, length, dtype=torch.long)
        lstm(Embedded(torch.randn(2, DIM), index, torch.tensor([length])))
    assert lengths == {10, 64}


@pytest.mark.parametrize("dropped", [False, True])
def test_nothing_depends_on_torchs_private_names(dropped, monkeypatch):
    layer, inputs = nn.Linear(DIM, 3).requires_grad_(False), torch.randn(2, 4, DIM)
    monkeypatch.setattr(onednn, "_has_linear", onednn._has_linear.__wrapped__)
    if dropped:
        monkeypatch.setattr(torch.ops, "mkldnn", object())
        monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported", raising=False)
        assert not onednn.cpu_has_bfloat16()
    with onednn.onednn_linear():
        found = layer(inputs)
    torch.testing.assert_close(found, layer(inputs))


@pytest.mark.parametrize("words", [3, 64, 100, 2048])
def test_projected_rows_are_followed_by_a_spare_one(words):
    rows, weight = torch.randn(words, DIM), torch.randn(7, DIM)
    table = onednn.project(rows, weight)
    torch.testing.assert_close(table[:words], rows @ weight.T)
    assert len(table) > words and not table[words:].any()


def test_projections_come_in_few_shapes():
    weight = torch.ones(1, 1)
    assert len({len(onednn.project(torch.ones(n, 1), weight)) for n in range(64, 8000, 7)}) < 70


@pytest.mark.parametrize("rate", [0.05, 0.3, 0.9])
def test_dropout_drops_its_share_of_each_column_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    ones, dropout = torch.ones(40_001, 4), Dropout(rate)  # one draw decides a whole row
    found = dropout(ones)
    assert found.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert (found == 0).float().mean(dim=0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert (found[:, :2] == 0).all(dim=1).float().mean() == pytest.approx(rate**2, abs=0.01)
    assert dropout(ones[:3, :3]).shape == (3, 3) and dropout.eval()(ones) is ones
