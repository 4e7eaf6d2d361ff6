"""Sizes far above real use, past which input is refused before it fills the memory."""

from pathlib import Path

from sentiment_lab.errors import UserError

MAX_TEXT = 1_000_000  # characters
MAX_ROW = 8 * MAX_TEXT  # bytes of one line or quoted cell, with room for any script
MAX_CLASSES = 1_000
MAX_KEYS = 2_000  # different ones in the rows of a JSON file
MAX_COLUMNS = 20_000  # of delimited text; a spreadsheet has fewer
MIN_UNPACKED = 256 * 2**20  # bytes that any compressed file may unpack to
MAX_RATIO = 100  # real text unpacks to between 3 and 10 times its size


def too_long(place: str) -> UserError:
    """The error for a text past `MAX_TEXT`."""
    return UserError(
        f"The text at {place} is too long: the limit is {MAX_TEXT:,} characters. "
        "Shorten or remove it."
    )


def unpacked_limit(path: Path) -> int:
    """How many bytes this file may take once it is unpacked."""
    return max(MIN_UNPACKED, MAX_RATIO * path.stat().st_size)


def check_unpacked(path: Path, size: int) -> None:
    """Refuse a file that would unpack to `size` bytes, if that is past its limit."""
    if size > unpacked_limit(path):
        raise UserError(
            f"{path} unpacks to more than {unpacked_limit(path) >> 20:,} MB, the limit for a "
            "compressed file of its size. If you trust it, save it as plain CSV or JSON lines."
        )


def damaged(path: Path, kind: str, error: Exception) -> UserError:
    """The error for a file that the library for its kind gave up on."""
    cause = " ".join(str(error).split()).rstrip(".")
    return UserError(
        f"{path} cannot be read as {kind}: {cause}. Check that it is complete and that its "
        "suffix is right, or export it again."
    )
