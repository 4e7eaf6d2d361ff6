"""`nn.GRU`'s mathematics with a hand-written backward pass, since torch fuses no GRU on the CPU.

The input gates are computed once per distinct word, both directions advance in one batched
product, and no autograd graph is built per step.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from sentiment_lab.models.embedded import Embedded

_aten = torch.ops.aten


def gru_states(directions: Iterable[nn.Module], sides: list[Embedded]) -> list[Tensor]:
    """For each one-layer `nn.GRU` and its order of the same rows, `gru(side.vectors)[0]`."""
    weight_in, weight, bias_in, bias = map(
        torch.stack, zip(*(layer.parameters() for layer in directions), strict=True)
    )
    rows, dim = sides[0].rows, sides[0].rows.shape[1]
    table = torch.addmm(bias_in.flatten(), rows, weight_in[..., :dim].flatten(0, 1).T)
    table = table.view(-1, bias.shape[1])  # one row per word and direction
    index = torch.stack([side.index.T * len(sides) + at for at, side in enumerate(sides)], dim=1)
    ratios = torch.stack([side.ratios_or_empty for side in sides])
    ratios = ratios.permute(2, 0, 1, 3).contiguous()  # (length, sides, batch, width)
    states = _Steps.apply(table, index.flatten(1), weight, bias, weight_in[..., dim:], ratios)
    return [side.transpose(0, 1) for side in states]


class _Steps(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        table: Tensor,
        index: Tensor,
        weight: Tensor,
        bias: Tensor,
        ratio_weight: Tensor,
        ratios: Tensor,
    ) -> tuple[Tensor, ...]:
        (length, both), (sides, _, size) = index.shape, weight.shape
        shape = (sides, both // sides)
        kept = length if any(ctx.needs_input_grad) else 1  # only learning looks back at the gates
        gates = table.new_empty(kept, *shape, 3 * size)  # reset, update, the state's new part
        news = table.new_empty(kept, *shape, size)
        states = table.new_empty(length + 1, *shape, size)
        state = states[0].zero_()
        weight_t, bias = weight.transpose(1, 2).contiguous(), bias[:, None]
        ratio_weight_t = ratio_weight.transpose(1, 2).contiguous()
        inputs = table.new_empty(*shape, 3 * size)
        flat_inputs, (gate_inputs, new_inputs) = inputs.view(both, -1), inputs.split(2 * size, 2)
        views = list(zip(gates, gates[..., : 2 * size], *gates.split(size, 3), news, strict=True))
        for step, (words, following) in enumerate(zip(index, states[1:], strict=True)):
            gate, reset_and_update, reset, update, carried, new = views[step % kept]
            torch.index_select(table, 0, words, out=flat_inputs)
            if ratios.numel():
                inputs.baddbmm_(ratios[step], ratio_weight_t)
            torch.baddbmm(bias, state, weight_t, out=gate)
            reset_and_update.add_(gate_inputs).sigmoid_()
            _tanh_(torch.addcmul(new_inputs, reset, carried, out=new))
            state = torch.lerp(new, state, update, out=following)
        ctx.save_for_backward(index, weight, gates, news, states, ratios)
        ctx.table_shape = table.shape
        return states[1:].unbind(1)

    @staticmethod
    def backward(ctx: Any, *grad_states: Tensor) -> tuple[Tensor | None, ...]:
        index, weight, gates, news, states, ratios = ctx.saved_tensors
        size = weight.shape[2]
        grad_table, grad_weight = weight.new_zeros(ctx.table_shape), torch.zeros_like(weight)
        grad_gate, grad = torch.empty_like(gates[0]), torch.zeros_like(states[0])
        grad_bias, grad_gate_t = torch.zeros_like(grad_gate), grad_gate.transpose(1, 2)
        grad_reset, grad_update, grad_carried = grad_gate.split(size, 2)
        grad_sigmoids, grad_inputs = grad_gate[..., : 2 * size], grad_gate.flatten(0, 1)
        grad_ratio_weight = weight.new_zeros(len(weight), ratios.shape[3], 3 * size)
        steps = zip(
            index, ratios.transpose(2, 3), torch.stack(grad_states, 1), states, news,
            gates[..., : 2 * size], *gates.split(size, 3), strict=False,
        )  # fmt: skip
        for words, ratios_t, arriving, state, new, sigmoids, *gate in reversed(list(steps)):
            reset, update, carried = gate
            grad += arriving
            torch.sub(state, new, out=grad_update).mul_(grad)
            passed_on = grad * update
            grad_new = _aten.tanh_backward(grad.sub_(passed_on), new)
            torch.mul(grad_new, carried, out=grad_reset)
            _aten.sigmoid_backward(grad_sigmoids, sigmoids, grad_input=grad_sigmoids)
            torch.mul(grad_new, reset, out=grad_carried)
            grad = passed_on.baddbmm_(grad_gate, weight)
            grad_weight.baddbmm_(grad_gate_t, state)
            grad_bias += grad_gate
            grad_carried.copy_(grad_new)  # the input's third gate does not pass through the reset
            grad_table.index_add_(0, words, grad_inputs)
            if ratios.numel():
                grad_ratio_weight.baddbmm_(ratios_t, grad_gate)
        return grad_table, None, grad_weight, grad_bias.sum(1), grad_ratio_weight.mT, None


def _tanh_(values: Tensor) -> Tensor:
    """torch's sigmoid is several times faster than its tanh."""
    return values.mul_(2).sigmoid_().mul_(2).sub_(1)
