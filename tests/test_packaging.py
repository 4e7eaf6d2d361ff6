import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def test_a_build_holds_every_file_of_the_package_and_of_conf(tmp_path):
    packages = {"sentiment_lab": "sentiment_lab", "conf": "sentiment_lab_conf"}
    for folder in packages:
        ignored = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=ignored)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    build = [sys.executable, "-c", "import setuptools; setuptools.setup()", "-q", "build_py"]
    subprocess.run([*build, "--build-lib", "built"], cwd=tmp_path, check=True)
    for folder, package in packages.items():
        assert files_in(tmp_path / "built" / package) == files_in(tmp_path / folder)
