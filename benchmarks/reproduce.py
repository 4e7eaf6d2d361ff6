"""`make reproduce`: the tutorial presets as one sweep, then their published scores beside ours."""

import sys

import sentiment_lab
from benchmarks.measuring import print_markdown
from sentiment_lab.errors import UserError
from sentiment_lab.runs.record import Record, find_runs

PUBLISHED = {  # accuracy in percent
    "hotel_mlp": "75.6 (on booking_zh)",
    "imdb_lstm_glove": "65",
    "tweets_cnn": "none",
    "imdb_naive_bayes": "86.7 (validation)",
    "imdb_word2vec_svc": "80.2 (validation)",
    "imdb_word2vec_gru": "91.96 (validation)",
    "sst5_bow": "none",
}


def row(record: Record) -> list[str]:
    preset = record.choices["experiment"]
    scores = (record.metrics.get(split) for split in ("val", "test"))
    ours = [f"{100 * found['accuracy']:.1f}" if found else "-" for found in scores]
    return [preset, PUBLISHED[preset], *ours, record.status]


if __name__ == "__main__":
    try:
        sweep = sentiment_lab.train(
            [f"experiment={','.join(PUBLISHED)}", *sys.argv[1:]], sweep=True
        )
    except UserError as error:
        sys.exit(f"Error: {error}")
    records = [Record.read(folder) for folder in find_runs(sweep)]
    header = ["Preset", "Published", "Ours, validation", "Ours, test", "Status"]
    print_markdown(header, map(row, records))
    sys.exit(any(record.status != "finished" for record in records))
