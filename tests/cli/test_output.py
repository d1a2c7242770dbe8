"""A command fails if its standard output is truncated."""

import os
import resource
import subprocess

import pytest

from benchmarks.drivers.product import COMMAND, ENGLISH

MAX_FILE_BYTES = 8


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("arguments", [("clean", "students.csv"), ("studies", "list")])
@pytest.mark.slow
def test_truncated_output_exits_with_an_error(tmp_path, arguments, unbuffered):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))

    rows = "".join(f"S{index},{index * 7 % 11}\n" for index in range(30))
    (tmp_path / "students.csv").write_text(f"id,income\n{rows}")
    (tmp_path / "a long study name.tierwise").touch()
    environment = {"PYTHONUNBUFFERED": unbuffered, "TIERWISE_WORKSPACE": str(tmp_path)}
    with (tmp_path / "output").open("wb") as output:
        result = subprocess.run(
            [*COMMAND, *arguments],
            cwd=tmp_path,
            env=os.environ | ENGLISH | environment | {"PYTHONDONTWRITEBYTECODE": "1"},
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            preexec_fn=limit_file_size,
        )
    assert (tmp_path / "output").stat().st_size == MAX_FILE_BYTES
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("tierwise: ")
