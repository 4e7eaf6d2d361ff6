"""The data folder, and fetching what is missing from it."""

import os
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from sentiment_lab.errors import UserError
from sentiment_lab.files import cleanup_on_sigterm
from sentiment_lab.terminal import progress, say


def data_folder() -> Path:
    """Where downloads are kept: SENTIMENT_LAB_DATA, or else in the user's cache folder."""
    chosen = os.environ.get("SENTIMENT_LAB_DATA")
    if chosen:
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_cache_path("sentiment_lab") / "data"


@dataclass(frozen=True)
class Download:
    """A file or folder of the data folder, and where it comes from."""

    name: str  # its path in the data folder, and in the archive if it comes in one
    url: str
    checksum: str  # SHA-256, or "md5:..."

    def fetch(self) -> Path:
        """The local copy. One that is already there is used as it is."""
        target = data_folder() / self.name
        if target.exists():
            return target
        from filelock import FileLock

        target.parent.mkdir(parents=True, exist_ok=True)
        served = self.url.rpartition("/")[2]
        packed = served.endswith((".zip", ".tar.gz")) and served != target.name
        download = target.with_name(served) if packed else target
        # A second process waits for the first one's copy instead of fetching its own.
        with FileLock(download.with_name(f".{download.name}.lock")), cleanup_on_sigterm():
            if not target.exists():
                self._download(download)
                if packed:
                    self._unpack(download, target)
        return target

    def _download(self, path: Path) -> None:
        import pooch

        if not path.exists():
            say(f"Downloading {self.url} to {path.parent}")
        log, level = pooch.get_logger(), pooch.get_logger().level
        log.setLevel("WARNING")
        try:
            with progress(desc=path.name, unit="B", unit_scale=True, total=1) as bar:
                downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16)
                pooch.retrieve(self.url, self.checksum, path.name, path.parent, None, downloader)
        except (OSError, ValueError) as error:  # the errors of `requests`, and a wrong checksum
            cause = "it is not the expected file (wrong checksum)"
            if isinstance(error, OSError):
                status = getattr(getattr(error, "response", None), "status_code", None)
                cause = f"the server answered {status}" if status else "no connection"
                cause = error.strerror or cause  # such as a full disk
            raise UserError(
                f"Could not download {self.url}: {cause}. Try again, or fetch it another way "
                f"and put it at {path}. SENTIMENT_LAB_DATA moves that folder."
            ) from error
        finally:
            log.setLevel(level)

    def _unpack(self, archive: Path, target: Path) -> None:
        """The archive stays: it may hold other files that are asked for later."""
        say(f"Unpacking {self.name} from {archive.name}")
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as draft:
            if archive.suffix == ".zip":
                with zipfile.ZipFile(archive) as zipped:
                    zipped.extract(self.name, draft)
            else:
                with tarfile.open(archive) as tar:
                    # Python has filters from 3.11.4. Before, the checksum alone vouches for it.
                    tar.extraction_filter = getattr(tarfile, "data_filter", None)
                    tar.extractall(draft)
            (Path(draft) / self.name).replace(target)
