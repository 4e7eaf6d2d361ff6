import csv
import json
import shutil
import tracemalloc
from types import SimpleNamespace

import pytest
from reviews import make_reviews, noisy_reviews, nonce, write_csv

import sentiment_lab
from sentiment_lab.data.dataset import Dataset
from sentiment_lab.data.readers.tables import read_table
from sentiment_lab.inference import labelled, stored_texts

GOOD, BAD = "a great lovely room", "a rude dirty hotel"


@pytest.fixture
def evaluate(cli, trained, tmp_path):
    def confusion_and_messages(rows, *words, run=None):
        path = write_csv(tmp_path / "new.csv", rows)
        run = run or trained("model=nbsvm")
        outcome = cli("evaluate", run, "--input", path, "--format", "json", *words)
        return None if outcome.status else json.loads(outcome.out)["confusion"], outcome.err

    return confusion_and_messages


def test_labels_are_matched_by_name_however_spelled(evaluate):
    rows = [(GOOD, "Positive "), (BAD, "POSITIVE"), ("", "negative"), (BAD, "")]
    confusion, said = evaluate(rows)
    assert confusion == [[0, 0], [1, 1]]
    assert "Skipped 1 (no text): new.csv:4" in said
    assert "Skipped 1 (no label): new.csv:5" in said


@pytest.mark.parametrize(("low", "high"), [("0", "1"), ("-1", "1"), ("2", "10")])
def test_numbers_are_offered_the_sentiments_in_their_order(evaluate, low, high):
    _, said = evaluate([(GOOD, high), (BAD, low)])
    assert f"--label-map={low}:negative,{high}:positive" in said


def test_unknown_labels_are_named_with_the_option_that_maps_them(evaluate):
    rows = [(GOOD, "pos"), (BAD, "neg"), (BAD, "meh")]
    confusion, said = evaluate(rows)
    assert confusion is None
    assert "does not know: neg, meh, pos" in said
    assert "new.csv:3: There are labels" in evaluate([(GOOD, "positive"), (BAD, "negatve")])[1]
    assert "--label-map=neg:negative,meh:null,pos:positive" in said
    for spelled in (
        "neg:negative,meh:null,pos:positive",
        "{neg: negative, meh: null, pos=positive}",
    ):
        confusion, said = evaluate(rows, "--label-map", spelled)
        assert confusion == [[1, 0], [0, 1]]
        assert "Skipped 1 (dropped label)" in said


@pytest.mark.parametrize(
    ("label_map", "message"),
    [
        ("1:postive", "Did you mean 'positive'?"),
        ("positive", "is not OLD:NEW"),
        ("1:null", "drops every row"),
    ],
)
def test_a_faulty_map(evaluate, label_map, message):
    assert message in evaluate([(GOOD, "1"), (BAD, "1")], "--label-map", label_map)[1]


def test_the_map_of_training_applies_only_where_it_fits(evaluate, tmp_path):
    stars = {"negative": "1", "neutral": "3", "positive": "5"}
    write_csv(tmp_path / "a.csv", [(text, stars[label]) for text, label in make_reviews(90, 3)])
    label_map = "dataset.label_map={1:negative,2:negative,3:null,4:positive,5:positive}"
    run = sentiment_lab.train(["model=nbsvm", "dataset.path=a.csv", label_map])
    assert evaluate([(GOOD, "4"), (BAD, "1.0"), (BAD, "3")], run=run)[0] == [[1, 0], [0, 1]]
    assert "does not know: 1, 2" in evaluate([(GOOD, "2"), (BAD, "1")], run=run)[1]


def test_the_threshold_decides(evaluate, trained):
    run = trained("model=nbsvm", "threshold=0.99")
    assert evaluate([("", "positive"), ("the", "positive")], run=run)[0] == [[0, 0], [1, 0]]


def test_messages_name_options_and_not_settings(evaluate):
    said = evaluate([(GOOD, ""), (BAD, "")])[1]
    assert "--label-column" in said
    assert "dataset." not in said


def test_the_table(cli, trained, reviews_csv):
    shown = cli("evaluate", trained("model=nbsvm"), "--input", reviews_csv).out
    assert shown.splitlines()[2].split()[:2] == ["reviews.csv", "100.00%"]


@pytest.mark.parametrize("model", ["nbsvm", "ensemble"])
def test_rows_that_the_model_trained_on_are_left_out(cli, trained, reviews_csv, tmp_path, model):
    run = trained(f"model={model}")
    retweets = [(f"RT @someone: {text.upper()} http://t.co/x", y) for text, y in make_reviews(400)]
    for path in (reviews_csv, write_csv(tmp_path / "retweets.csv", retweets)):
        words = ["evaluate", run, "--input", path, "--format", "json"]
        fair, every = cli(*words), json.loads(cli(*words, "--all-rows").out)
        found = json.loads(fair.out)
        assert (found["rows"], found["rows_seen"], every["rows"]) == (80, 320, 400)
        assert "Left out 320 of 400" in fair.err
    texts, labels = zip(*retweets, strict=True)
    assert sentiment_lab.load(run).evaluate(texts, labels)["confusion"] == found["confusion"]


def test_a_model_moved_alone_cannot_check(cli, trained, reviews_csv, tmp_path):
    shutil.copytree(trained("model=nbsvm") / "model", tmp_path / "alone")
    answer = cli("evaluate", "alone", "--input", reviews_csv, "--format", "json")
    assert json.loads(answer.out)["rows_seen"] is None
    assert "Cannot check" in answer.err


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    """A sound model and a poor one, which lists its classes the other way round; and new rows."""
    folder = tmp_path_factory.mktemp("noisy")
    words = ["model=naive_bayes", f"output_dir={folder}"]
    old = write_csv(folder / "old.csv", noisy_reviews([300, 300]))
    poor = write_csv(folder / "poor.csv", noisy_reviews([300, 300], seed=1, clarity=0))
    shops = ["north", "south", "=east\x1b[2J"]
    rows = [
        (text, "positive" if row % 3 == 1 and row % 4 else label, shops[row % 3], day)
        for row, (text, label) in enumerate(noisy_reviews([450, 450], seed=2))
        for day in [f"2025-03-{row % 14 + 3:02}"]
    ]
    with (folder / "new.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label", "Shop", "at"), ("", "", "x", ""), *rows])
    return SimpleNamespace(
        sound=sentiment_lab.train([*words, f"dataset.path={old}"]),
        poor=sentiment_lab.train(
            [*words, f"dataset.path={poor}", "dataset.classes=[positive,negative]"]
        ),
        new=["--input", folder / "new.csv"],
        rows=rows,
        learned=[old, poor],
    )


def test_the_gate_passes_a_better_model_and_stops_a_worse(cli, noisy):
    gate = [*noisy.new, "--no-worse-than", "1"]
    better = cli("evaluate", noisy.poor, noisy.sound, *gate)
    worse = cli("evaluate", noisy.sound, noisy.poor, *gate)
    assert (better.status, worse.status) == (0, 3)
    assert "Passed" in better.out and "now right" in better.out
    assert "Not passed" in worse.out and "More labelled rows" not in worse.out
    assert cli("evaluate", noisy.sound, noisy.poor, *noisy.new).status == 0


def test_too_few_rows_do_not_pass_even_the_same_model(cli, noisy, tmp_path):
    few = write_csv(tmp_path / "few.csv", [row[:2] for row in noisy.rows[:40]])
    answer = cli("evaluate", noisy.sound, noisy.sound, "--input", few, "--no-worse-than", "1")
    assert answer.status == 3 and "More labelled rows" in answer.out


def test_several_runs_are_compared_with_the_first(cli, noisy):
    words = [*noisy.new, "--format", "json", "--all-rows"]
    old, new = json.loads(cli("evaluate", noisy.sound, noisy.poor, *words).out)
    assert new["accuracy"] == json.loads(cli("evaluate", noisy.poor, *words).out)["accuracy"]
    gap = new["difference"]
    assert gap["low"] < gap["estimate"] == new["accuracy"] - old["accuracy"] < gap["high"] < 0
    texts = [row[0] for row in noisy.rows]
    before, after = (sentiment_lab.load(run).predict(texts) for run in (noisy.sound, noisy.poor))
    pairs = zip(before, after, strict=True)
    assert {(each["text"], each["before"], each["after"]) for each in new["changed"]} == {
        (one["text"], one["label"], other["label"])
        for one, other in pairs
        if one["label"] != other["label"]
    }
    mended = [each for each in new["changed"] if each["after"] == each["label"]]
    assert {each["change"] for each in mended} == {"now right"}
    broken = len(new["changed"]) - len(mended)
    assert new["changes"] == {"now right": len(mended), "now wrong": broken, "still wrong": 0}
    table = cli("evaluate", noisy.sound, noisy.poor, *noisy.new, "--all-rows").out
    assert f"{broken} now wrong" in table and table.split("now wrong")[-1].count("negative") == 5


def test_rows_that_any_of_the_runs_trained_on_are_left_out(cli, noisy):
    files = [word for path in noisy.learned for word in ("--input", path)]
    found = json.loads(cli("evaluate", noisy.sound, noisy.poor, *files, "--format", "json").out)
    assert [(each["rows"], each["rows_seen"]) for each in found] == [(240, 960)] * 2


def test_each_model_reads_the_columns_that_it_learned(cli, trained, tmp_path):
    for name, seed in (("a.csv", 0), ("b.csv", 5)):
        rows = [(text, "the room", label) for text, label in make_reviews(100, seed=seed)]
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows(
                [("title", "text", "label"), *rows, ("dull", "", rows[0][2])]
            )
    titled = sentiment_lab.train("model=nbsvm dataset.path=a.csv dataset.text_column=title")
    words = ["--input", "b.csv", "--format", "json", "--all-rows"]
    found = json.loads(cli("evaluate", trained("model=nbsvm"), titled, *words).out)
    assert [(each["rows"], each["accuracy"]) for each in found] == [(100, 0.5), (100, 1)]


def test_the_slice_with_spoiled_labels_is_named(cli, noisy):
    words = ["evaluate", noisy.sound, *noisy.new, "--all-rows", "--by"]
    found = json.loads(cli(*words, "shop", "--format", "json").out)["slices"]
    assert [(each["rows"], each["worse"]) for each in found] == [(300, 0), (300, 0), (300, 1)]
    south = [row[:2] for row in noisy.rows if row[2] == "south"]
    alone = sentiment_lab.load(noisy.sound).evaluate(*zip(*south, strict=True), all_rows=True)
    assert found[2]["score"] == alone["accuracy"]
    assert [found[2]["low"], found[2]["high"]] == alone["intervals"]["accuracy"]
    shown = cli(*words, "shop").out
    assert "beyond chance: south." in shown and "\x1b" not in shown
    weeks = json.loads(cli(*words, "at:week", "--format", "json").out)["slices"]
    assert [each["value"] for each in weeks] == ["2025-03-03", "2025-03-10"]


def test_the_share_that_is_automated_is_what_predict_answers(cli, noisy):
    words = ["evaluate", noisy.sound, *noisy.new, "--all-rows", "--format", "json"]
    level = json.loads(cli(*words).out)["automation"][0]
    said = cli("predict", noisy.sound, *noisy.new, "--sure", "0.9", "--format", "csv")
    rows = [row for row in csv.DictReader(said.out.splitlines()) if row["predicted"]]
    assert 0 < len(rows) == level["rows"] < 900
    assert sum(row["predicted"] == row["label"] for row in rows) / len(rows) == level["right"]
    assert f"less sure than 0.9: {901 - len(rows)}" in said.err
    table = cli("predict", noisy.sound, "the", "--sure", "0.9").out
    assert table.splitlines()[1].split() == ["<", "90.0%", "the"]


def test_a_built_in_corpus_is_scored_on_its_test_split(cli, trained):
    words = ["evaluate", trained("model=nbsvm"), "--format", "json", "--dataset"]
    found = json.loads(cli(*words, "rotten_tomatoes").out)
    test = Dataset(name="rotten_tomatoes").load().test
    labels = [("negative", "positive")[target] for target in test.targets]
    expected = sentiment_lab.load(words[1]).evaluate(test.texts, labels)["confusion"]
    assert found["confusion"] == expected
    swapped = cli(*words, "rotten_tomatoes", "--label-map", "negative:positive,positive:null")
    assert json.loads(swapped.out)["confusion"] == [[0, 0], expected[0]]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "either --input FILE or --dataset NAME"),
        ("--dataset tweet", "Did you mean 'tweets'?"),
        ("--dataset tweets --where a:b", "as training does"),
        ("NEW --no-worse-than 1", "compares two models"),
        ("RUN NEW --no-worse-than nan", "not from 0"),
        ("NEW --by shops", "no column 'shops' (--by). Did you mean 'Shop'?"),
        ("NEW --by shop:week", "no dates"),
        ("NEW --metric acuracy", "Did you mean 'accuracy'?"),
    ],
)
def test_refusals(cli, noisy, words, message):
    given = {"NEW": noisy.new, "RUN": [noisy.sound]}
    answer = cli(
        "evaluate", noisy.sound, *(w for one in words.split() for w in given.get(one, [one]))
    )
    assert answer.status == 1 and message in answer.err


def test_models_of_other_classes_are_not_compared(cli, noisy, tmp_path):
    write_csv(tmp_path / "three.csv", make_reviews(90, 3))
    three = sentiment_lab.train("model=naive_bayes dataset.path=three.csv")
    assert "cannot be compared" in cli("evaluate", noisy.sound, three, *noisy.new).err


def test_rows_beyond_those_that_show_the_columns_are_scored(cli, noisy, monkeypatch, tmp_path):
    monkeypatch.setattr(labelled, "_ROWS_TO_JUDGE", 1)
    path = write_csv(tmp_path / "long.csv", make_reviews(20) * 2000)
    assert len(list(read_table(path))) > 1
    words = ["--input", path, "--all-rows", "--format=json"]
    assert json.loads(cli("evaluate", noisy.sound, *words).out)["rows"] == 40_000


@pytest.fixture
def in_small_parts(monkeypatch):
    def shrink(size):
        monkeypatch.setattr(labelled, "_ROWS_TO_JUDGE", 1)
        for name in ("_BYTES_IN_MEMORY", "_BYTES_AT_ONCE", "_BYTES_TO_COMPARE"):
            monkeypatch.setattr(stored_texts, name, size)

    return shrink


def test_texts_that_wait_on_disk_give_the_same_results(cli, noisy, in_small_parts, tmp_path):
    rows = [(f"{nonce(at)} {text}", label) for at, (text, label, *_) in enumerate(noisy.rows)]
    files = [
        noisy.learned[0],
        write_csv(tmp_path / "new.csv", [("", "positive"), *rows]),
        write_csv(tmp_path / "copies.csv", [(f"RT @me: {text}", label) for text, label in rows]),
    ]
    words = [noisy.sound, noisy.poor, "--format=json", *(f"--input={path}" for path in files)]
    whole = json.loads(cli("evaluate", *words).out)
    in_small_parts(2_000)
    assert json.loads(cli("evaluate", *words).out) == whole


def test_memory_does_not_grow_with_the_texts(cli, noisy, in_small_parts, tmp_path):
    in_small_parts(100_000)

    def peak(files):
        paths = [tmp_path / f"{number}.csv" for number in range(files)]
        for number, path in enumerate(paths):
            reviews = enumerate(make_reviews(50), 50 * number)
            write_csv(
                path, [(f"{nonce(n)} {text} {'a' * 4000}", label) for n, (text, label) in reviews]
            )
        tracemalloc.start()
        answer = cli("evaluate", noisy.sound, noisy.poor, *(f"--input={path}" for path in paths))
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert f"Rows scored: {50 * files}" in answer.err
        return found

    peak(1)
    assert peak(18) - peak(2) < 2_000_000  # the further texts take 3,200,000 bytes
