"""Putting a model to work: each interface, `serve` under load, and a million rows from a file.

    python -m benchmarks.serving RUN... [--quick] [--only interfaces load streaming]

The texts are the sentences of the default corpus, repeated as often as needed.
"""

import argparse
import asyncio
import csv
import json
import os
import re
import runpy
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import httpx

import sentiment_lab
from benchmarks.measuring import IMPORT_TORCH, OURS, median_seconds, print_markdown, run
from sentiment_lab.data.builtin import BUILTINS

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
Rows = Iterator[list[str]]


@dataclass
class Bench:
    runs: list[Path]
    scratch: Path
    quick: bool

    def __post_init__(self) -> None:
        with BUILTINS["rotten_tomatoes"].locate().open(encoding="utf-8", newline="") as file:
            rows = csv.DictReader(file)
            self.sentences = [row["text"] for row in rows if row["source"] == "rotten_tomatoes"]

    def streaming(self) -> Rows:
        """The rate leaves out the time that the command takes on a file of one row."""
        sizes = (10_000, 100_000) if self.quick else (100_000, 1_000_000)
        yield ["model", "rows", "peak MB", "rows a second", "memory ratio", "rate ratio"]
        for folder in self.runs:
            start = median(self._predict_file(folder, 1).seconds for _ in range(3))
            results = [self._predict_file(folder, size) for size in sizes]
            rates = [size / (r.seconds - start) for size, r in zip(sizes, results, strict=True)]
            for size, result, rate in zip(sizes, results, rates, strict=True):
                ratios = (result.peak_gb / results[0].peak_gb, rate / rates[0])
                figures = [f"{size:,}", f"{result.peak_gb * 1e3:.0f}", f"{rate:,.0f}"]
                yield [model_name(folder), *figures, *(f"{ratio:.2f}x" for ratio in ratios)]

    def load(self) -> Rows:
        seconds = 3 if self.quick else 60
        yield ["model", "plain FastAPI, requests a second", "serve", "ratio", "errors in serve"]
        for folder in self.runs:
            with serving(sys.executable, "-c", PLAIN_SERVER, folder) as port:
                plain, _ = asyncio.run(under_load(port, self.sentences, seconds))
            with serving(*OURS, "serve", folder, "--port") as port:
                ours, errors = asyncio.run(under_load(port, self.sentences, seconds))
            figures = [f"{plain:,.0f}", f"{ours:,.0f}", f"{ours / plain:.1f}x"]
            yield [model_name(folder), *figures, f"{errors} in {seconds} s"]

    def interfaces(self) -> Rows:
        many = self._texts(2_500 if self.quick else 25_000)
        yield ["model", "interface", "one text", f"{len(many):,} texts"]
        for folder in self.runs:
            for row in self._interfaces(folder, many):
                yield [model_name(folder), *row]

    def _interfaces(self, folder: Path, many: list[str]) -> Rows:
        repeats = 1 if self.quick else 5

        def timed(predict):
            predict(many[:1])
            one = median_seconds(partial(predict, many[:1]), 20 * repeats)
            whole = median_seconds(partial(predict, many), repeats)
            return [f"{one * 1e3:.2f} ms", f"{whole:.2f} s"]

        torch = median(run(*IMPORT_TORCH).seconds for _ in range(repeats))
        one = median(run(*OURS, "predict", folder, many[0]).seconds for _ in range(repeats))
        whole = median(self._predict_file(folder, len(many)).seconds for _ in range(repeats))
        yield ["command line", f"{one:.2f} s ({one / torch:.2f}x import torch)", f"{whole:.2f} s"]

        model = sentiment_lab.load(folder)
        yield ["Python", *timed(model.predict)]
        yield ["Python, explained", *timed(partial(model.predict, explain=True))]

        with serving(*OURS, "serve", folder, "--port") as port, connect(port) as client:
            yield ["HTTP", *timed(partial(post, client))]

        exported = Path(tempfile.mkdtemp(dir=self.scratch))
        run(*OURS, "export", folder, "--output", exported)
        sys.path.append(str(exported))
        yield ["ONNX Runtime", *timed(runpy.run_path(str(exported / "example.py"))["predict"])]

    def _texts(self, count: int) -> list[str]:
        return list(islice(cycle(self.sentences), count))

    def _file(self, rows: int) -> Path:
        path = self.scratch / f"{rows}.csv"
        if not path.exists():
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerow(["id", "text"])
                csv.writer(file).writerows(enumerate(islice(cycle(self.sentences), rows)))
        return path

    def _predict_file(self, folder: Path, rows: int):
        output = self.scratch / "labelled.csv"
        return run(*OURS, "predict", folder, "--input", self._file(rows), "--output", output)


def model_name(folder: Path) -> str:
    return json.loads((folder / "run.json").read_text("utf-8"))["model"]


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
    parts = ("streaming", "load", "interfaces")
    parser = argparse.ArgumentParser("python -m benchmarks.serving", description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows, 3 s of load")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="some parts alone")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.runs, Path(scratch), arguments.quick)
        for part in filter(arguments.only.__contains__, parts):
            print()
            rows = getattr(bench, part)()
            print_markdown(next(rows), rows)


if __name__ == "__main__":
    main()
