import os
import subprocess
import sys

import pytest

KERNEL_SOURCE = """
import numpy as np
from core.ml.jit import compile_kernel

@compile_kernel()
def create_zeros(length):
    return np.zeros(length)
"""


@pytest.mark.slow
def test_cached_kernel_loads_under_a_second_module_name(tmp_path, pytestconfig):
    (tmp_path / "package").mkdir()
    (tmp_path / "package/kernel.py").write_text(KERNEL_SOURCE)
    for directory, module in ((tmp_path / "package", "kernel"), (tmp_path, "package.kernel")):
        program = (
            f"import sys; sys.path.append({str(directory)!r});"
            f"from {module} import create_zeros; assert len(create_zeros(3)) == 3"
        )
        subprocess.run(
            [sys.executable, "-c", program],
            cwd=pytestconfig.rootpath,
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
            check=True,
        )
    assert len(list(tmp_path.rglob("*.nbi"))) == 2
