"""Putting a model to work. It trains an NBSVM and a CNN on the default corpus.

    python -m benchmarks.serving [--quick] [--only commands ratios load memory]

commands  each command and call, on a small and a large input
ratios    explanations and exports, against what they could cost at best
load      `serve` with many clients, against a plain FastAPI endpoint
memory    the peaks of the commands that stream, on 100,000 rows and on a million

The first two run by default.
"""

import argparse
import asyncio
import csv
import json
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import httpx

import sentiment_lab
from benchmarks.measuring import (
    IMPORT_TORCH,
    OURS,
    Finished,
    load,
    median_seconds,
    print_markdown,
    run,
)

MODELS = ("nbsvm", "cnn")
SMALL = 300  # rows
CLIENTS = 32
# As tutorials write it: one call of the model per request, in FastAPI's own pool of threads.
PLAIN_SERVER = """
import sys, fastapi, pydantic, uvicorn, sentiment_lab
model, app = sentiment_lab.load(sys.argv[1]), fastapi.FastAPI()
class Question(pydantic.BaseModel):
    texts: list[str]
@app.post("/predict")
def predict(question: Question):
    return {"predictions": model.predict(question.texts)}
uvicorn.run(app, port=int(sys.argv[-1]), log_level="warning", access_log=False)
"""
# What follows `sentiment_lab` to work on a file. OTHER is the other model's run.
ON_FILES = (
    "predict RUN",
    "predict RUN --output out.csv",
    "predict RUN --output out.jsonl",
    "predict RUN --output out.parquet",
    "predict RUN --output out.xlsx",
    "predict RUN --output out.csv --explain",
    "predict EXPORT --output out.csv",
    "evaluate RUN",
    "evaluate RUN OTHER --by shop",
    "summarize RUN",
    "summarize RUN --by shop --by day:week --output out.html",
    "suggest RUN --output sheet.csv --label-column none --no-curve",
)
STREAMING = ("predict RUN --output out.csv", "evaluate RUN", "summarize RUN", ON_FILES[-1])
Rows = Iterator[list[str]]
Time = tuple[str, float | None, float | None]  # a work, its seconds on a small and a large input


@dataclass
class Bench:
    scratch: Path
    quick: bool

    def __post_init__(self) -> None:
        self.large, self.repeats = (2_500, 1) if self.quick else (25_000, 3)
        self.corpus = load("dataset=rotten_tomatoes")
        self.sentences = list(islice(cycle(self.corpus.train.texts), self.large))
        place = f"output_dir={self.scratch}"
        self.runs = {name: sentiment_lab.train([f"model={name}", place]) for name in MODELS}
        self.exporting = {name: self._run(name, "export RUN --output EXPORT") for name in MODELS}

    def commands(self) -> Rows:
        sizes = ("small", f"{self.large:,} texts")
        yield ["work", "small input", *(f"{name}, {size}" for name in MODELS for size in sizes)]
        parts = {"1 text": self._single, f"{SMALL} rows": self._on_files, "none": self._once}
        for small, part in parts.items():
            for times in zip(*map(part, MODELS), strict=True):
                cells = (in_words(seconds) for _, *own in times for seconds in own)
                yield [f"`{times[0][0]}`", small, *cells]

    def ratios(self) -> Rows:
        yield ["model", "work", "time", "against", "its time", "ratio"]
        many, seconds = f"{self.large:,} sentences", partial(median_seconds, repeats=self.repeats)
        importing = median(run(*IMPORT_TORCH).seconds for _ in range(self.repeats))
        for name in MODELS:
            model, exported = map(sentiment_lab.load, (self.runs[name], self.scratch / name))
            one = median(
                self._run(name, "predict EXPORT TEXT").seconds for _ in range(self.repeats)
            )
            plain = seconds(partial(model.predict, self.sentences))
            explaining = seconds(partial(model.predict, self.sentences, explain=True))
            shipped = seconds(partial(exported.predict, self.sentences))
            for work, ours, other, theirs in (
                ("`predict EXPORT`, one sentence", one, "`import torch`", importing),
                (f"explaining {many}", explaining, "labelling them", plain),
                (f"labelling {many} with the export", shipped, "with the run", plain),
            ):
                yield [name, work, in_words(ours), other, in_words(theirs), f"{ours / theirs:.2f}"]

    def load(self) -> Rows:
        seconds = 3 if self.quick else 60
        yield ["model", "plain FastAPI, requests a second", "serve", "ratio", "errors in serve"]
        for name, folder in self.runs.items():
            with serving(sys.executable, "-c", PLAIN_SERVER, folder) as port:
                plain, _ = asyncio.run(under_load(port, self.sentences, seconds))
            with serving(*OURS, "serve", folder, "--port") as port:
                ours, errors = asyncio.run(under_load(port, self.sentences, seconds))
            figures = [f"{plain:,.0f}", f"{ours:,.0f}", f"{ours / plain:.1f}x"]
            yield [name, *figures, f"{errors} in {seconds} s"]

    def memory(self) -> Rows:
        sizes = (10_000, 100_000) if self.quick else (100_000, 1_000_000)
        yield ["with nbsvm", *(f"{size:,} rows" for size in sizes), "time grows", "memory grows"]
        for words in STREAMING:
            few, many = (self._run("nbsvm", f"{words} --input {self._file(n)}") for n in sizes)
            yield [
                f"`{words}`",
                *(f"{each.seconds:.1f} s, {each.peak_gb * 1e3:.0f} MB" for each in (few, many)),
                f"{many.seconds / few.seconds:.1f}",
                f"{many.peak_gb / few.peak_gb:.1f}",
            ]

    def _single(self, name: str) -> Iterator[Time]:
        """The calls that people make with one text as well as with many."""
        model = sentiment_lab.load(self.runs[name])
        texts = [row[0] for row in self._reviews(self.large)]

        def timed(work: str, call: Callable[[list[str]], object], repeats: int = 3) -> Time:
            one = median_seconds(partial(call, texts[:1]), 50)
            return work, one, median_seconds(partial(call, texts), repeats)

        for words in ("predict RUN TEXT", "predict EXPORT TEXT"):
            yield words, self._run(name, words).seconds, None
        yield timed("model.predict", model.predict)
        yield timed("model.probabilities", model.probabilities)
        yield timed("model.predict(explain=True)", partial(model.predict, explain=True), 1)
        with serving(*OURS, "serve", self.runs[name], "--port") as port, connect(port) as client:
            yield timed("POST /predict", partial(post, client))

    def _on_files(self, name: str) -> Iterator[Time]:
        """The commands that read a file, and the calls that take labelled rows."""
        files = self._file(SMALL), self._file(self.large)
        for words in ON_FILES:
            yield words, *(self._run(name, f"{words} --input {file}").seconds for file in files)
        model = sentiment_lab.load(self.runs[name])
        estimator = sentiment_lab.SentimentClassifier(name)
        texts, labels, *_ = map(list, zip(*self._reviews(self.large), strict=True))
        for work, call in {
            "model.evaluate": model.evaluate,
            "SentimentClassifier.fit": estimator.fit,
            "SentimentClassifier.predict": lambda texts, _: estimator.predict(texts),
        }.items():
            call(texts[:SMALL], labels[:SMALL])  # the first call imports
            calls = (partial(call, texts[:size], labels[:size]) for size in (SMALL, self.large))
            yield work, *(median_seconds(each, 1) for each in calls)

    def _once(self, name: str) -> Iterator[Time]:
        """What takes only a model."""
        yield "load", median_seconds(partial(sentiment_lab.load, self.runs[name]), 5), None
        yield "export RUN", self.exporting[name].seconds, None
        words = "export RUN --compact"
        yield words, self._run(name, f"{words} --output COMPACT").seconds, None
        words = "neighbors RUN good"
        yield words, None if name == "nbsvm" else self._run(name, words).seconds, None

    def _run(self, name: str, words: str) -> Finished:
        (other,) = set(MODELS) - {name}
        meant = {"RUN": self.runs[name], "OTHER": self.runs[other], "EXPORT": self.scratch / name}
        meant |= {"TEXT": self.sentences[0], "COMPACT": self.scratch / f"compact_{name}"}
        meant |= {file: self.scratch / file for file in re.findall(r"\w+\.\w+", words)}
        return run(*OURS, *(meant.get(word, word) for word in words.split()))

    def _reviews(self, rows: int) -> Iterator[list[str]]:
        """New reviews, each of parts of three with one label, with a shop and a day."""
        chance, train = random.Random(0), self.corpus.train
        by_label = {label: [] for label in self.corpus.labels}
        for text, target in zip(train.texts, train.targets, strict=True):
            by_label[self.corpus.labels[target]].append(text.split())
        for label in islice(cycle(by_label), rows):
            first, second, third = chance.choices(by_label[label], k=3)
            text = " ".join([*first[:3], *second[3:12], *third[-9:]])
            shop, day = chance.randint(1, 10), chance.randint(1, 31)
            yield [text, label, f"shop {shop}", f"2025-03-{day:02}"]

    def _file(self, rows: int) -> str:
        if not (path := self.scratch / f"{rows}.csv").exists():
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerow(["text", "label", "shop", "day"])
                csv.writer(file).writerows(self._reviews(rows))
        return path.name


def in_words(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1e3:.2g} ms" if seconds < 0.0995 else f"{seconds:.2f} s"


@contextmanager
def serving(*command: object) -> Iterator[int]:
    """Start a server whose last argument is its port, and yield that once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen([*map(str, command), str(port)], stderr=subprocess.DEVNULL)
    try:
        while server.poll() is None:
            with suppress(httpx.TransportError), connect(port) as client:
                post(client, ["ready?"])
                break
            time.sleep(0.2)
        else:
            sys.exit(f"{command} ended before it answered.")
        yield port
    finally:
        server.terminate()
        server.wait()


def connect(port: int) -> httpx.Client:
    return httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)


def post(client: httpx.Client, texts: list[str]) -> None:
    for start in range(0, len(texts), 1_000):
        question = {"texts": texts[start : start + 1_000]}
        client.post("/predict", json=question).raise_for_status().json()


async def under_load(port: int, texts: list[str], seconds: float) -> tuple[float, int]:
    """Answers a second, and errors. Raw sockets, since an HTTP library would be the bottleneck."""
    head = (
        b"POST /predict HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
        b"Content-Length: %d\r\n\r\n%s"
    )
    bodies = cycle([json.dumps({"texts": [text]}).encode() for text in texts])
    started, outcomes = time.perf_counter(), []

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while time.perf_counter() - started < seconds:
            body = next(bodies)
            writer.write(head % (len(body), body))
            header = await reader.readuntil(b"\r\n\r\n")
            answer = await reader.readexactly(int(re.search(rb"content-length: (\d+)", header)[1]))
            outcomes.append(header.startswith(b"HTTP/1.1 200") and b"probabilities" in answer)
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return sum(outcomes) / (time.perf_counter() - started), outcomes.count(False)


def main() -> None:
    parts = ("commands", "ratios", "load", "memory")
    parser = argparse.ArgumentParser(
        "python -m benchmarks.serving",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows, 3 s of load")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts[:2], help="these parts")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), arguments.quick)
        for part in arguments.only:
            print()
            rows = getattr(bench, part)()
            print_markdown(next(rows), rows)


if __name__ == "__main__":
    main()
