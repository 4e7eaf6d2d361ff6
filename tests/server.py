"""`serve` as a process of its own, on a free port of loopback."""

import re
import subprocess
import sys
from contextlib import contextmanager

import httpx


@contextmanager
def serving(*words):
    """A client of that server, and its process."""
    command = [sys.executable, "-m", "sentiment_lab", "serve", *words, "--port", "0"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    try:
        found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in process.stdout)
        address = next(filter(None, found))[0]
        with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
            yield client, process
    finally:
        process.kill()
        process.communicate()
