"""Published vectors, downloaded when first needed."""

from dataclasses import dataclass
from pathlib import Path

from sentiment_lab.data.downloads import Download
from sentiment_lab.embeddings.sources import Pretrained
from sentiment_lab.errors import UserError


@dataclass(frozen=True)
class GloVe(Pretrained):
    """Pennington, Socher and Manning's vectors from Wikipedia and Gigaword."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.path and self.dim not in (None, 50, 100, 200, 300):
            raise UserError(
                f"GloVe has no vectors of {self.dim} dimensions. "
                "Set embedding.dim to 50, 100, 200 or 300."
            )

    def default_file(self) -> Path:
        """GloVe 6B of `dim` dimensions, 50 unless it is set."""
        return Download(
            f"glove.6B.{self.dim or 50}d.txt",
            "https://nlp.stanford.edu/data/glove.6B.zip",
            "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
        ).fetch()


@dataclass(frozen=True)
class GoogleNews(Pretrained):
    """Mikolov et al.'s Word2Vec vectors, 300 dimensions."""

    def default_file(self) -> Path:
        """The archive that gensim publishes."""
        name = "word2vec-google-news-300"
        return Download(
            f"{name}.gz",
            f"https://github.com/RaRe-Technologies/gensim-data/releases/download/{name}/{name}.gz",
            "md5:a5e5354d40acb95f9ec66d5977d140ef",
        ).fetch()
