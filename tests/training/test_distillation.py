import shutil

import numpy as np
import pytest
from reviews import CUES, in_chinese, make_reviews, noisy_reviews, nonce, write_csv

import sentiment_lab
from sentiment_lab.data.duplicates import has_copy_among, text_hashes
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.data import load_corpus
from sentiment_lab.experiment.plan import make_plan
from sentiment_lab.models.runner import Runner
from sentiment_lab.runs.record import Record
from sentiment_lab.runs.rows import read_seen
from sentiment_lab.training.distillation import inputs
from sentiment_lab.training.distillation.made_up import made_up
from sentiment_lab.training.distillation.student import Student
from sentiment_lab.training.distillation.teacher import Teacher
from sentiment_lab.training.learner import Context, Deadline, TrainingData
from sentiment_lab.training.learners.neural import NeuralLearner

SPLIT = ("dataset.val_share=0.2", "dataset.split_seed=3")
QUICK = ("made_up_texts=1500", "model.num_filters=16")
WITHHELD = {"negative": "broken", "positive": "friendly"}  # the encoder knows them; no row has them


def config_of(*words):
    return make_plan(words, False).jobs[0].config


@pytest.fixture(scope="module")
def teacher(tmp_path_factory, train_anew):
    rows = [row for row in make_reviews(900) if WITHHELD[row[1]] not in row[0]]
    path = write_csv(tmp_path_factory.mktemp("taught") / "reviews.csv", rows)
    return train_anew("model=probe", f"dataset.path={path}", *SPLIT)


@pytest.fixture
def teach(tmp_path):
    return lambda run, *words: sentiment_lab.train(
        [f"teacher={run}", f"output_dir={tmp_path}", *QUICK, *words]
    )


@pytest.fixture
def given_rows(monkeypatch):
    """The training rows of each network that is fitted."""
    found, fit = [], NeuralLearner.fit
    monkeypatch.setattr(
        NeuralLearner, "fit", lambda *args: found.append(args[1].train) or fit(*args)
    )
    return found


def test_a_student_takes_its_teachers_data_and_knows_words_that_its_rows_lack(teacher, teach):
    run = teach(teacher)
    record, model = Record.read(run), sentiment_lab.load(run)
    assert record.fingerprints == Record.read(teacher).fingerprints
    assert (record.choices["tokenizer"], record.choices["embedding"]) == ("pretrained", "distilled")
    assert record.metrics["test"]["accuracy"] > 0.95
    answers = model.predict([f"the room was {word}" for word in WITHHELD.values()])
    assert [each["label"] for each in answers] == list(WITHHELD)
    assert {*WITHHELD.values()} <= {*model.classifier.vocabulary.words}


def test_a_sweep_asks_the_teacher_once_and_ranks_it_with_its_students(teacher, cli, monkeypatch):
    read, outputs = [], Runner.outputs

    def counting(runner, tokens, *rest):
        if type(runner.network).__name__ == "Pooled":
            read.append(len(tokens))
        return outputs(runner, tokens, *rest)

    monkeypatch.setattr(Runner, "outputs", counting)
    words = f"teacher={teacher}", "made_up_texts=2500", "trainer.max_epochs=1"
    outcome = cli("-m", *words, "model=mean,bow")
    assert outcome.status == 0
    assert 500 < sum(read) < 2700  # an earlier test may have cached the others
    assert all(name in outcome.out for name in ("probe", "mean", "bow"))
    assert outcome.out.count("ranked on validation") == 1  # one block


def test_no_held_out_row_or_near_copy_reaches_a_student(tmp_path, train, teach, given_rows):
    long = [(f"{text} {nonce(at)}", label) for at, (text, label) in enumerate(make_reviews(200))]
    # These are words of the teacher's vocabulary, and spans of its training texts.
    short = [(word, label) for label in WITHHELD for word in CUES[label]]
    short += [(" ".join(text.split()[:2]), label) for text, label in long]
    val = [
        (f"{nonce(at)} {text}", label) for at, (text, label) in enumerate(make_reviews(40, 2, 1))
    ]
    held_out = [text for text, _ in short + val]
    unlabelled = [
        *held_out,
        *(f"RT @ann: {text.upper()}!" for text, _ in val),
        "a night in the city",
    ]
    teacher = train(
        long + [(text, "") for text in unlabelled],
        "model=nbsvm",
        f"dataset.val_path={write_csv(tmp_path / 'val.csv', val)}",
        f"dataset.test_path={write_csv(tmp_path / 'test.csv', short)}",
    )
    unguarded = made_up([text for text, _ in long], [], 1500)
    assert {*unguarded} & {*held_out}
    run = teach(teacher)
    assert "test" in Record.read(run).metrics
    (rows,) = given_rows
    assert {"a night in the city", "hotel"} <= {*rows.texts}
    assert not has_copy_among(rows.texts[len(long) :], text_hashes(held_out)).any()
    assert has_copy_among(["a night in the city"], read_seen(run)).all()  # for evaluate


@pytest.mark.parametrize(
    ("of_teacher", "of_student"),
    [((), ()), ((*SPLIT, "refit=true"), ()), (SPLIT, ("dataset.split_seed=4",))],
    ids=["cross-validated", "refitted", "another split"],
)
def test_a_student_is_unscored_if_its_teacher_saw_the_rows(train, cli, of_teacher, of_student):
    teacher = train(noisy_reviews([160, 40], clarity=0.6), "model=naive_bayes", *of_teacher)
    outcome = cli(f"teacher={teacher}", *QUICK, *of_student, "hydra.run.dir=student")
    assert outcome.status == 0
    assert "left unscored" in outcome.err
    assert "evaluate" in outcome.err
    assert outcome.out == ""
    assert "unscored" in cli("compare", "student", teacher).err
    new = [text for text, _ in noisy_reviews([160, 40], seed=9, clarity=0.6)]
    own, theirs = (sentiment_lab.load(run) for run in ("student", teacher))
    assert own.calibration.fitted
    assert own.task == theirs.task
    assert np.abs(own.probabilities(new) - theirs.probabilities(new)).mean() < 0.1


def test_a_teachers_validation_rows_cannot_test_its_student(tmp_path, train, teach):
    one, other = (write_csv(tmp_path / f"{n}.csv", noisy_reviews([20, 20], n)) for n in (1, 2))
    paths = "dataset.val_path={} dataset.test_path={}"
    teacher = train(noisy_reviews([50, 50]), "model=naive_bayes", *paths.format(one, other).split())
    assert Record.read(teach(teacher, *paths.format(other, one).split())).unscored


def test_folds_score_a_student_whose_teacher_never_saw_them(train, teach, tmp_path, given_rows):
    teacher = train(noisy_reviews([50, 50]), "model=naive_bayes")
    path = write_csv(tmp_path / "new.csv", noisy_reviews([6, 6], seed=1))
    words = "trainer.max_epochs=1", "made_up_texts=50"
    assert Record.read(teach(teacher, f"dataset.path={path}", *words)).metrics["test"]
    texts = {text for text, _ in noisy_reviews([6, 6], seed=1)}
    whole, *folds = (len(texts & {*rows.texts}) for rows in given_rows)
    assert whole == 12 > max(folds)


def test_a_search_keeps_its_teacher_and_needs_scores(train, cli, tmp_path):
    teacher = train(noisy_reviews([50, 50]), "model=naive_bayes")
    words = f"teacher={tmp_path}", "search=cnn", "made_up_texts=50", "trainer.max_epochs=1"
    assert f"teacher={teacher}" in make_plan(words, False).search.words[-1]
    outcome = cli(*words)
    assert outcome.status
    assert "A search needs scores" in outcome.err


def test_a_teachers_config_names_no_code(teacher, tmp_path):
    path = shutil.copytree(teacher, tmp_path / "foreign") / "config.yaml"
    ours = "sentiment_lab.data.dataset.Dataset"
    path.write_text(path.read_text().replace(ours, "builtins.print"))
    assert config_of(f"teacher={path.parent}")["dataset"]["_target_"] == ours


def test_a_refitted_student_is_taught_again(teacher, teach, given_rows):
    run = teach(teacher, "refit=true", "trainer.max_epochs=1")
    first, second = given_rows
    assert Record.read(run).refit
    assert len(second) > len(first) > 1500


def test_a_teacher_without_labels_teaches(train, teach, tiny_encoder):
    described = "dataset.classes={negative:awful dull rude,positive:great lovely superb}"
    rows = [(text, "") for text, _ in make_reviews(200)]
    run = teach(train(rows, "model=probe", f"model.name={tiny_encoder}", described))
    model = sentiment_lab.load(run)
    texts, labels = zip(*make_reviews(100, seed=5), strict=True)
    assert model.evaluate(texts, labels)["accuracy"] > 0.9
    assert not model.calibration.fitted


def test_an_ensemble_lends_its_encoder_even_without_its_runs(teacher, cli, tmp_path, tiny_encoder):
    data = f"dataset.path={Record.read(teacher).settings['dataset.path']}"
    shutil.copytree(teacher.parent, tmp_path / "runs")
    assert cli(data, *SPLIT, "model=nbsvm", "tokenizer=char", "output_dir=runs").status == 0
    assert cli("ensemble", "runs", "--output", "both").status == 0
    assert config_of("teacher=both")["embedding"]["name"] == str(tiny_encoder)
    shutil.rmtree(tmp_path / "runs")
    assert cli("teacher=both", *QUICK, "hydra.run.dir=student").status == 0
    record = Record.read(tmp_path / "student")
    assert record.settings["embedding.name"].startswith(str(tmp_path / "both"))
    assert record.metrics["test"]["accuracy"] > 0.95


def test_what_the_user_sets_replaces_a_teachers_defaults(teacher, tmp_path):
    def choices(*words):
        chosen = config_of(f"teacher={teacher}", *words)["choices"]
        return chosen["dataset"], chosen.get("tokenizer"), chosen.get("embedding")

    assert choices("tokenizer=word") == ("file", "word", "distilled")
    assert choices("embedding=glove") == ("file", "word", "glove")
    assert choices("embedding=random") == ("file", "pretrained", "random")
    assert choices("model=transformer") == ("file", None, None)
    assert choices("experiment=imdb_lstm_glove") == ("imdb", "word", "glove")
    config = config_of(f"teacher={teacher}", "dataset.val_share=0.3", "batch_size=7")
    assert (config["dataset"]["val_share"], config["dataset"]["split_seed"]) == (0.3, 3)
    assert config["batch_size"] == 7
    assert config_of(f"teacher={teacher}", "dataset=tweets")["dataset"]["split_seed"] == 0


def test_each_job_of_a_sweep_repeats_alone(teacher):
    student, baseline = make_plan([f"teacher={teacher}", "model=cnn,nbsvm"], True).jobs
    assert baseline.config["teacher"] is None
    assert baseline.config["dataset"] == student.config["dataset"]
    assert all(config_of(*job.overrides) == job.config for job in (student, baseline))


def test_runs_without_a_teacher_record_none_of_its_settings(teacher):
    assert not {"teacher", "made_up_texts"} & Record.read(teacher).settings.keys()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["teacher=nowhere"], "There is no folder 'nowhere'"),
        (["teacher=."], "no finished run"),
        (["made_up_texts=5"], "Add teacher=RUN"),
        (["teacher={}", "model=nbsvm"], "Only a network"),
        (["teacher={}", "tokenizer.lowercase=false"], "not a setting"),
        (["teacher={}", "dataset.label_map={{negative:bad,positive:good}}"], "same classes"),
    ],
)
def test_faults_are_named(teacher, cli, words, cause):
    outcome = cli(*(word.format(teacher) for word in words))
    assert outcome.status
    assert cause in outcome.err


def test_only_a_run_takes_a_teacher(teacher):
    with pytest.raises(UserError, match="needs a run"):
        sentiment_lab.build(f"teacher={teacher}")
    estimator = sentiment_lab.SentimentClassifier("cnn", overrides={"teacher": teacher})
    with pytest.raises(UserError, match="needs a run"):
        estimator.fit(*zip(*make_reviews(20), strict=True))


def test_a_budget_cuts_the_made_up_texts_and_never_the_labelled_ones(teacher):
    class Counting:
        def fit(self, data, context):
            return data.train

    corpus = load_corpus(config_of(f"teacher={teacher}")["dataset"])[0]
    student = Student(Counting(), loaded := Teacher.load(teacher), 6000, text_hashes([]))
    data = TrainingData(loaded.model.task, corpus.train, corpus.val, list)
    rows = student.fit(data, Context(deadline=Deadline(0, 0)))
    assert rows.texts[: len(corpus.train)] == corpus.train.texts
    assert len(rows.targets) == len(rows) < 5000


def test_made_up_texts_are_new_and_mostly_outlast_a_change_of_rows():
    texts = [" ".join(nonce(20 * row + at) for at in range(20)) for row in range(300)]
    made = made_up(texts, ["word"], 2000)
    assert len({*made} - {*texts}) == 2000
    assert made_up(texts[::-1], ["word"], 2000) == made
    assert len({*made_up(texts[30:], ["word"], 2000)} & {*made}) > 1500
    assert 0 < len(made_up(["one two", " "], [], 2000)) < 10


def test_a_script_without_spaces_is_cut_too():
    texts = [text * 5 for text, _ in in_chinese(make_reviews(50))]
    spans = made_up(texts, [], 50)
    assert all(len(span) <= 12 and any(span in text for text in texts) for span in spans)


def test_a_teachers_words_are_those_in_the_script_of_the_texts(teacher):
    words = Teacher.load(teacher).words
    assert "lovely" in words(["a room"])
    assert all(word.isascii() and word.isalpha() for word in words(["a room"]))
    assert {word.isascii() for word in words(["房间"])} == {False}


def test_a_unigram_tokenizer_keeps_only_the_pieces_in_use(tmp_path, tiny_encoder):
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    pieces = ["<pad>", "<unk>", "▁ห้อง", "▁the", "▁room", "▁", "s", "▁a", "▁first", "▁text"]
    whole = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 1))
    whole.pre_tokenizer = pre_tokenizers.Metaspace()
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    PreTrainedTokenizerFast(tokenizer_object=whole, unk_token="<unk>").save_pretrained(folder)
    fitted = inputs.EncoderTokenizer(name=str(folder)).fit(["the rooms"])
    assert len(fitted.standard()["model"]["vocab"]) == 4
    assert list(fitted(["rooms the"])) == [["▁room", "s", "▁the"]]


@pytest.mark.parametrize("kind", ["ratings", "labels"])
def test_other_kinds_of_target_are_taught_too(kind, targets, trained, teach):
    teacher = trained("model=nbsvm", *targets[kind], *SPLIT)
    student = teach(teacher, "trainer.max_epochs=6")
    own, theirs = (sentiment_lab.load(run) for run in (student, teacher))
    assert (own.task.kind, own.task.metric) == (kind, theirs.task.metric)
    scores = [Record.read(run).metrics["test"]["macro_f1"] for run in (student, teacher)]
    assert scores[0] > scores[1] - 0.1
