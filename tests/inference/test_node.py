"""Exports in other languages: the standard tokenizer file, and the example for Node."""

import json
import os
import shutil
import subprocess
from dataclasses import replace

import pytest
import tokenizers
from reviews import ODD_TEXTS, make_reviews, mixed_reviews

import sentiment_lab
from sentiment_lab.inference.ensemble import Ensemble
from sentiment_lab.inference.export.folder import export
from sentiment_lab.text.subword import SubwordTokenizer

CASUAL = [
    "@Airline it isn’t GREAT… see http://t.co/x1Y?a=b &amp; call 555-0100!!! #fail",
    "Große Straße, ΟΔΟΣ, café and cafe\u0301: 3.5/5 &lt;3 ❤️ 👍🏽 👨‍👩‍👧 🇩🇪🇫🇷",
    "a <b>lovely</b> room<br /><A HREF='x'>here</a>, 房间很干净。I'd say x_y ｆｕｌｌ",
]


@pytest.mark.parametrize(
    "settings", [{}, {"lowercase": False, "markup": True}, {"stop_words": ["a", "and", "!"]}]
)
def test_the_standard_file_of_subword_cuts_as_we_do(settings):
    ours = SubwordTokenizer(size=200, **settings).fit(CASUAL * 2)
    theirs = tokenizers.Tokenizer.from_str(json.dumps(ours.standard()))
    texts = [*CASUAL, *ODD_TEXTS]
    assert [theirs.encode(ours.clean(text)).tokens for text in texts] == list(ours(texts))


@pytest.fixture(scope="module")
def in_node(tmp_path_factory):
    """Asserts that a model's export answers these texts in Node as the model does."""
    if (npm := shutil.which("npm")) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("npm is not on PATH")
    project = tmp_path_factory.mktemp("node")

    def compare(model, texts):
        export(model, folder := project / model.task.kind)
        if not (project / "node_modules").exists():
            shutil.copy(folder / "package.json", project)
            subprocess.run(
                [npm, "install", "--ignore-scripts", "--no-audit"], cwd=project, check=True
            )
        printed = subprocess.check_output(
            ["node", folder / "example.mjs"], input="\n".join(texts), encoding="utf-8"
        )
        for one, other in zip(
            map(json.loads, printed.splitlines()), model.predict(texts), strict=True
        ):
            assert one.pop("probabilities") == pytest.approx(other.pop("probabilities"), abs=1e-4)
            assert one.pop("score", 0) == pytest.approx(other.pop("score", 0), abs=1e-4)
            assert one == other

    return compare


@pytest.mark.parametrize("kind", ["ratings", "labels"])
def test_node_gives_scores_and_several_labels(trained, targets, in_node, kind):
    run = trained("model=nbsvm", "tokenizer=subword", *targets[kind])
    in_node(sentiment_lab.load(run), [text for text, _ in mixed_reviews(20)])


def test_node_reads_with_an_encoder_and_with_subwords(trained, in_node):
    runs = [trained("model=probe"), trained("model=nbsvm", "tokenizer=subword")]
    members = list(map(sentiment_lab.load, runs))
    model = replace(members[0], classifier=Ensemble(members, [0.2, 0.1], [0.0, 0.0]))
    texts = [*CASUAL, *ODD_TEXTS, *(text for text, _ in make_reviews(30, seed=4))]
    texts.append("awful " * 20 + "the " * 100 + "great " * 9)  # both of its ends are read
    in_node(model, texts)


def test_a_word_model_has_no_example_for_node(trained, cli, tmp_path):
    cli("export", trained("model=nbsvm"), "--output", "shipped")
    assert [path.name for path in (tmp_path / "shipped").glob("example.*")] == ["example.py"]
