"""Execution of a peer in a virtual environment of its own."""

import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import platformdirs

from benchmarks.drivers.product import ROOT

CACHE_DIRECTORY = platformdirs.user_cache_path("tierwise-benchmarks", False)
PREVIOUS_RELEASE_COMMIT = "49dbe5e"  # version 0.2.0

_SCIKIT = ("scikit-learn==1.10.0", "scikit-optimize==0.10.2")
# Each environment's Python executable, then its pip arguments.
ENVIRONMENTS = {
    # It needs NumPy 1, which has no build after Python 3.12.
    "ncafs": ("python3.12", "ncafs==0.2.1", "numpy==1.26.4", "scikit-learn==1.9.1"),
    # It supports Python up to 3.13. These extras are its tree models; it skips the neural networks.
    "autogluon": ("python3.13", "autogluon.tabular[lightgbm,catboost,xgboost]==1.6.3"),
    "tuners": (sys.executable, *_SCIKIT, "optuna==5.1.0", "lightgbm==4.7.0"),
    "optbinning": ("python3.13", "optbinning==1.1.0"),
}


@dataclass(frozen=True)
class PeerResult:
    seconds: float
    cpu_seconds: float
    result: Any


def query_peer(
    peer: str, *, environment: str = "tuners", reuse: bool = False, **arrays: Any
) -> PeerResult:
    """Run `prepare_{peer}` of `program.py`. With `reuse`, return any cached result for `arrays`."""
    digest = hashlib.sha256(b"".join(np.asarray(array).tobytes() for array in arrays.values()))
    result_path = CACHE_DIRECTORY / f"{peer}-{digest.hexdigest()[:16]}.json"
    if not (reuse and result_path.exists()):
        if environment == "release":  # the development environment has its dependencies
            python, variables = (
                Path(sys.executable),
                {"PYTHONPATH": str(extract_previous_release())},
            )
        else:
            python, variables = _install_environment(environment), {}
        command = [python, Path(__file__).with_name("program.py"), peer, "inputs.npz", result_path]
        with TemporaryDirectory() as directory:
            np.savez(Path(directory, "inputs.npz"), **arrays)
            subprocess.run(
                list(map(str, command)), cwd=directory, env=os.environ | variables, check=True
            )
    return PeerResult(**json.loads(result_path.read_text()))


def extract_previous_release() -> Path:
    """Return a directory with the files of `PREVIOUS_RELEASE_COMMIT`."""
    directory = CACHE_DIRECTORY / PREVIOUS_RELEASE_COMMIT
    if not directory.exists():
        archive = subprocess.check_output(["git", "archive", PREVIOUS_RELEASE_COMMIT], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(directory)
    return directory


def _install_environment(environment: str) -> Path:
    """Return the Python executable of `environment`, which is installed on first use."""
    directory = CACHE_DIRECTORY / environment
    python = directory / ("Scripts" if os.name == "nt" else "bin") / "python"
    pins_path, (base_python, *pins) = directory / "pins.txt", ENVIRONMENTS[environment]
    if not pins_path.exists() or pins_path.read_text().splitlines() != pins:
        subprocess.run([base_python, "-m", "venv", "--clear", directory], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *pins], check=True)
        pins_path.write_text("\n".join(pins))
    return python
