"""A user's own Lightning callback, which brings about the fault that a test asks for."""

import os
import signal
from pathlib import Path

from pytorch_lightning import Callback


class Fault(Callback):
    """FAULT="SIGKILL 3_seed-3 2" strikes in epoch 2 of the run whose folder has that name."""

    def on_train_batch_end(self, trainer, *_):
        what, _, when = os.environ.get("FAULT", "").partition(" ")
        folder = Path(trainer.default_root_dir)
        if when != f"{folder.name} {trainer.current_epoch + 1}":
            return
        if what == "SIGUSR2" and len((folder / "processes.txt").read_text().split()) > 1:
            return  # submitit has requeued the job, with the same environment
        os.kill(os.getpid(), getattr(signal, what))

    def on_train_start(self, trainer, module):
        with (Path(trainer.default_root_dir) / "processes.txt").open("a") as file:
            print(os.getpid(), file=file)
