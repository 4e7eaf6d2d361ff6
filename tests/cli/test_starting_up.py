"""What training does not import, and that the libraries are whole all the same."""

import subprocess
import sys
import textwrap

import pytest

from sentiment_lab.config.resolved import target_of
from sentiment_lab.errors import UserError


def after(folder, words, code):
    """Run the command and then the code, in one new process."""
    start = "import sys\nfrom sentiment_lab.cli.main import main\nassert main() == 0\n"
    program = [sys.executable, "-c", start + textwrap.dedent(code), *words]
    done = subprocess.run(program, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_baselines_import_no_large_library(tmp_path, reviews_csv):
    code = "assert not {'sklearn', 'pandas', 'scipy.optimize', 'scipy.stats'} & set(sys.modules)"
    after(tmp_path, ["-m", "model=naive_bayes,nbsvm", f"dataset.path={reviews_csv}"], code)


def test_a_network_imports_the_rest_of_torchmetrics_only_when_asked(tmp_path, reviews_csv):
    code = """
        assert not {"transformers", "scipy.signal", "torchmetrics.text"} & set(sys.modules)
        import torch
        from torchmetrics.text import BERTScore  # which it has only if it finds transformers
        from torchmetrics import Accuracy, Metric

        assert issubclass(BERTScore, Metric)
        assert Accuracy("binary")(torch.tensor([1, 0]), torch.tensor([1, 1])) == 0.5
        assert not hasattr(sys.modules["torchmetrics"], "Nothing")
    """
    after(tmp_path, ["model=cnn", "trainer.max_epochs=1", f"dataset.path={reviews_csv}"], code)


def test_a_target_whose_module_cannot_be_imported_names_the_cause(tmp_path, monkeypatch):
    (tmp_path / "needy").mkdir()
    (tmp_path / "needy/model.py").write_text("import not_installed\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UserError, match="No module named 'not_installed'"):
        target_of({"_target_": "needy.model.Model"})
