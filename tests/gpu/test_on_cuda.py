"""The contract suite again, trained and scored on CUDA in full and in mixed precision."""

from functools import cache, partial

import numpy as np
import pytest
import torch
from models.test_contract import (  # noqa: F401
    run,
    test_a_text_scores_the_same_alone_and_in_any_batch,
    test_learns_a_small_corpus,
    test_learns_negation_unless_it_ignores_order,
    test_learns_three_classes_in_chinese,
    test_nothing_is_pickled_or_left_over,
    test_odd_texts_each_get_a_prediction,
)
from reviews import ODD_TEXTS

import sentiment_lab
from sentiment_lab.config.compose import resolve
from sentiment_lab.runs.record import Record

DEVICE = "cuda"

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no CUDA GPU")


@pytest.fixture(scope="module", params=["32-true", "16-mixed", "bf16-mixed"])
def train_anew(train_anew, request):
    def train(model, *words):
        name = model.partition("=")[2]
        if name != "ensemble" and "trainer" not in resolve({"model": name}):
            pytest.skip("a baseline computes on the CPU")
        settings = f"trainer.accelerator={DEVICE}", f"trainer.precision={request.param}"
        return train_anew(model, *words, *settings)

    return train


@pytest.fixture(scope="module")
def trained(train_anew):
    return cache(train_anew)


@pytest.fixture(autouse=True)
def scoring_there(monkeypatch):
    monkeypatch.setattr(sentiment_lab, "load", partial(sentiment_lab.load, device=DEVICE))


def test_the_record_names_the_device_and_the_cpu_agrees(run):  # noqa: F811
    record, texts = Record.read(run), [*ODD_TEXTS, "lovely clean room"]
    assert record.model == "ensemble" or record.device.startswith(DEVICE)
    there, here = (sentiment_lab.load(run, device=each) for each in (DEVICE, "cpu"))
    np.testing.assert_allclose(there.probabilities(texts), here.probabilities(texts), atol=1e-3)
