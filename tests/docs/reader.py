"""A reader who follows a page from top to bottom, and types whatever it says."""

import argparse
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pytest
from docs.examples import fill_in, labelled, provide
from docs.pages import ROOT, blocks, write_files
from server import serving

from sentiment_lab.cli.main import COMMANDS

# Every command that is not named here runs as it is written.
NOT_RUN = {
    r"^(make|pip|source|pytest|python -m benchmarks)\b": "it installs, tests or measures",
    r"^git ": "it needs the internet",
    r"^(npm|node) ": "it needs npm's registry; test_node.py runs an export in Node",
    r"hydra/launcher=(submitit_slurm|ray)": "it needs a cluster",
    r"accelerator=(gpu|cuda)|--device (cuda|mps)|trainer\.devices=2": "it needs a GPU",
    r"experiment=imdb_best": "it trains many large networks, which is slow even on a few rows",
}
# These are long even on a few rows, so they get one more word.
SHORTENED = {
    r"experiment=(auto|quick)|search=(cnn|gru|mine)": "budget_minutes=0.03",
    r"model=cnn,gru.*split_seed=": "trainer.max_epochs=1",
}

_PROGRAM = re.compile(r"(python -m sentiment_lab|sentiment-lab)(?= |$)")


@dataclass
class Printed:
    out: str
    err: str


def bash(script):
    """With this environment's `python` and `sentiment-lab`, as after `activate`."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    environment = os.environ | {"PATH": path, "no_proxy": "*"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    return Printed(done.stdout, done.stderr)


def is_left_out(text):
    return any(re.search(pattern, text) for pattern in NOT_RUN)


def arguments(command):
    """What a shell would hand to our program. None for another program, or for a pipeline."""
    tokens = shlex.shlex(command, punctuation_chars=True)
    if not (program := _PROGRAM.match(command)) or {"|", "<", ">", "&&", ";"} & {*tokens}:
        return None
    return bash(f"printf '%s\\0' - {command[program.end() :]}").out.split("\0")[1:-1]


class Reader(ExitStack):
    """Works in the current folder. Our program and Python run in this process, to save time."""

    def __init__(self, cli):
        super().__init__()
        self.cli = cli
        self.address = None  # of the server that the page has started
        reviews = labelled(0)
        self.names = {"texts": reviews["text"], "labels": reviews["label"]}  # for Python blocks

    def follow(self, page):
        """Yields each block once it has run, with what came of each of its commands."""
        write_files(page, Path())
        for block in blocks(page):
            for name in re.findall(r"(?<!--output )(?<![\w./])[\w./]+", block.text):
                provide(Path(name))
            if block.file:
                continue
            if block.language == "python":
                code = compile(block.text, page.name, "exec")
                if not is_left_out(block.text):
                    exec(code, self.names)
                yield block, []
            else:
                assert block.language in ("sh", "console"), f"Cannot run {block.language}."
                yield block, [self.type(command) for command in block.commands]

    def type(self, command):
        if command.startswith("make run"):  # less the install; a page goes on from its runs
            command = re.search(r"\nrun:.*\n.*/(.+)", (ROOT / "Makefile").read_text())[1]
        words = arguments(command)
        if is_left_out(command):
            return None if words is None else self._check(words)
        if words is None:
            return self._in_shell(command)
        if words[:1] == ["serve"]:
            client, _ = self.enter_context(serving(*words[1:]))
            self.address = str(client.base_url).rstrip("/")
            return None
        outcome = self._run(*words, *(w for key, w in SHORTENED.items() if re.search(key, command)))
        if words[:1] == ["suggest"]:
            fill_in(Path(words[words.index("--output") + 1]))
        return outcome

    def _run(self, *words):
        outcome = self.cli(*words)
        assert outcome.status == 0, f"{shlex.join(words)}\n{outcome.err}"
        return outcome

    def _check(self, words):
        """Short of running it: parse a command's options, or compose a training's overrides."""
        if words[0] in COMMANDS:
            parser = argparse.ArgumentParser()
            import_module(f"sentiment_lab.cli.{words[0]}").add_arguments(parser)
            parser.parse_intermixed_args(words[1:])
        else:
            self._run(*words, "--cfg", "all")

    def _in_shell(self, command):
        if command.startswith("cd "):
            return os.chdir(shlex.split(command)[1])
        if re.fullmatch(r"python \S+\.py", command):
            return runpy.run_path(command.split()[1], run_name="__main__")
        if command.startswith("curl ") and not shutil.which("curl"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("curl is not on PATH")
        for address in re.findall(r"https?://[^/\s]+", command):
            assert self.address and "//127.0.0.1:" in address, "It is not the page's own server."
            command = command.replace(address, self.address).replace("curl ", "curl --fail ")
        return bash(command)
