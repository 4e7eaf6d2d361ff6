"""What the README and the manual tell a reader to type, and the files that they have them write."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

_FILE = r"[\w./-]+\.(?:py|yaml)"
_BLOCK = re.compile(
    rf"(?:`(?P<file>{_FILE})`:\s+?)?^(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^ *```",
    re.DOTALL | re.MULTILINE,
)
_TO_READ = {"", "text", "json", "yaml", "latex", "markdown", "csv"}


@dataclass(frozen=True)
class Block:
    """A fenced block. It is a file if "`PATH`:" leads to it, or if its first line is "# PATH"."""

    language: str
    text: str
    file: str | None

    @property
    def commands(self):
        """Each on one line. In a `console` block they follow a prompt, and the rest is output."""
        lines = re.sub(r"\s*\\\n\s*", " ", self.text).splitlines()
        if self.language == "console":
            return [line[2:] for line in lines if line.startswith("$ ")]
        return [line for line in lines if line.strip() and not line.startswith("#")]


def blocks(page):
    """Those that are to be run or saved, in order."""
    found = []
    for match in _BLOCK.finditer(page.read_text("utf-8")):
        text = re.sub(rf"(?m)^{match['indent']}", "", match["text"])
        first_line = re.match(rf"# ({_FILE})\n", text)
        file = match["file"] or (first_line and first_line[1])
        if file or match["language"] not in _TO_READ:
            found.append(Block(match["language"], text, file))
    return found


def write_files(page, folder):
    for block in blocks(page):
        if block.file:
            (folder / block.file).parent.mkdir(parents=True, exist_ok=True)
            (folder / block.file).write_text(block.text, "utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()
