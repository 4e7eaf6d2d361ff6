import signal
import subprocess
import sys
import time

import pytest

from sentiment_lab.files import atomic

TERMINATED = """
import signal, sys
from pathlib import Path
from sentiment_lab.files import atomic, write_text

with atomic(Path(sys.argv[1]) / "folder") as draft:
    write_text(draft / "first.txt", "whole")
    with atomic(draft / "second.txt") as inner:
        inner.write_text("half")
        signal.raise_signal(signal.SIGTERM)
"""


def test_sigterm_removes_the_drafts_and_still_ends_the_process(tmp_path):
    done = subprocess.run([sys.executable, "-c", TERMINATED, tmp_path], capture_output=True)
    assert (done.returncode, done.stderr) == (-signal.SIGTERM, b"")
    assert not list(tmp_path.iterdir())


def test_a_terminated_predict_leaves_the_earlier_output_alone(trained, tmp_path):
    (tmp_path / "texts.txt").write_text("a fine film with a dull end\n" * 1_000_000)
    (tmp_path / "labels.csv").write_text("earlier")
    words = [trained("model=naive_bayes"), "--input", "texts.txt", "--output", "labels.csv"]
    command = [sys.executable, "-m", "sentiment_lab", "predict", *words]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while process.poll() is None and not list(tmp_path.glob(".partial-*")):
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert {path.name for path in tmp_path.iterdir()} == {"texts.txt", "labels.csv"}
    assert (tmp_path / "labels.csv").read_text() == "earlier"


@pytest.fixture
def on_sigterm():
    before = signal.getsignal(signal.SIGTERM)
    yield lambda handler: signal.signal(signal.SIGTERM, handler)
    signal.signal(signal.SIGTERM, before)


def test_another_handler_stays_in_charge(on_sigterm, tmp_path):
    received = []
    on_sigterm(lambda number, _: received.append(number))
    with atomic(tmp_path / "file") as draft:
        signal.raise_signal(signal.SIGTERM)
        draft.write_text("whole")
    assert (received, (tmp_path / "file").read_text()) == ([signal.SIGTERM], "whole")


def test_no_handler_is_left_behind(on_sigterm, tmp_path):
    on_sigterm(signal.SIG_DFL)
    with atomic(tmp_path / "file") as draft:
        draft.touch()
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
