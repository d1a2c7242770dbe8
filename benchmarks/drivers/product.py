"""Running the `tierwise` command and its server in subprocesses."""

import os
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

ROOT = Path(__file__).resolve().parents[2]
COMMAND = (sys.executable, str(ROOT))
ENGLISH = {"TIERWISE_LANGUAGE": "en", "STREAMLIT_SERVER_HEADLESS": "true"}
TIMEOUT_SECONDS = 120

type Command = Sequence[str | Path]


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[str]
    printed_url: str


SERVERS: dict[str, Server] = {}
"""The running `tierwise serve` at each address."""


def run_tierwise(
    *arguments: object,
    command: Command = COMMAND,
    env: Mapping[str, str] | None = None,
    **options: Any,
) -> subprocess.CompletedProcess[str]:
    """Run the command and capture its output. `options` go to `subprocess.run`."""
    return subprocess.run(
        [*command, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=_build_environment(env),
        **options,
    )


def wait_until(condition: Callable[[], object]) -> None:
    """Poll `condition` until it is true, or raise `TimeoutError`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the condition was false for {TIMEOUT_SECONDS} seconds")
        time.sleep(0.02)


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for_port(port: int, process: subprocess.Popen[Any]) -> None:
    def is_listening() -> bool:
        assert process.poll() is None, f"the server exited before it listened on port {port}"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(is_listening)


@contextmanager
def run_process(command: Command, port: int, **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """Yield the process once it listens on `port`, and kill it on exit."""
    process = subprocess.Popen(command, **options)
    try:
        wait_for_port(port, process)
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def start_listener(
    command: Command, port_option: str, env: Mapping[str, str] | None = None, **options: Any
) -> Iterator[tuple[str, subprocess.Popen[Any]]]:
    """Run `command` with a free port as `port_option`, and yield its address and process."""
    port = find_free_port()
    command = [*command, port_option, str(port)]
    with run_process(command, port, env=_build_environment(env), **options) as process:
        yield f"http://127.0.0.1:{port}", process


@contextmanager
def start_server(
    workspace: str | Path,
    *arguments: str,
    command: Command = COMMAND,
    stdout: IO[str] | int | None = None,
    **options: Any,
) -> Iterator[str]:
    """Yield the address of `tierwise serve` on `workspace`, without its access token.

    Pages from `browsing.open_page` present the token automatically.
    """
    command = [*command, "serve", "--workspace", str(workspace), *arguments]
    options |= {"stdout": subprocess.PIPE, "encoding": "utf-8"}
    with start_listener(command, "--port", **options) as (address, process):
        assert process.stdout
        urls = (re.search(r"https?://[!-~]+", line) for line in process.stdout)
        printed_url = next(filter(None, urls), None)
        assert printed_url, "the server exited before it printed its URL"
        SERVERS[address] = Server(process, printed_url[0])
        threading.Thread(target=_copy_lines, args=(process.stdout, stdout), daemon=True).start()
        try:
            yield address
        finally:
            del SERVERS[address]


def _build_environment(overrides: Mapping[str, str] | None) -> dict[str, str]:
    return {**os.environ, **ENGLISH, **(overrides or {})}


def _copy_lines(source: IO[str], destination: IO[str] | int | None) -> None:
    with source:
        for line in source:
            if not isinstance(destination, int):  # subprocess.DEVNULL discards the lines
                print(line, end="", file=destination, flush=True)
