"""What pages/_app/hosting.py relies on in Streamlit and Starlette, checked on a real server."""

import ast
import os
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from benchmarks.drivers import product
from benchmarks.drivers.clients import HttpClient
from benchmarks.drivers.product import wait_until

DOCUMENTED_MODULES = {"streamlit.typing", "streamlit.delta_generator"}
# Logs each temporary file that is created.
AUDITED_COMMAND = f"""
import runpy, sys, tempfile
def log_and_create(*arguments, create=tempfile.TemporaryFile, **options):
    print("temporary file", file=sys.stderr, flush=True)
    return create(*arguments, **options)
tempfile.TemporaryFile = log_and_create
runpy.run_path({str(product.ROOT)!r}, run_name="__main__")
"""


def test_only_hosting_imports_streamlit_internals():
    paths = [product.ROOT / "app.py", *(product.ROOT / "pages").rglob("*.py")]
    importers = {
        path.name
        for path in paths
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom)
        and node.module.startswith("streamlit")
        and node.module not in DOCUMENTED_MODULES
    }
    assert importers == {"hosting.py"}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("hosting")


@pytest.fixture(scope="module")
def address(directory):
    """A server whose browser only records its arguments."""
    browser_path = directory / "browser"
    browser_path.write_text(f'#!/bin/sh\necho "$@" > {directory}/arguments\n')
    browser_path.chmod(0o700)
    environment = {
        "BROWSER": str(browser_path),
        "STREAMLIT_SERVER_HEADLESS": "false",
        "STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1",
    }
    command = (sys.executable, "-c", AUDITED_COMMAND)
    with (
        (directory / "log").open("w") as log,
        product.start_server(
            directory / "workspace", command=command, env=environment, stderr=log
        ) as server_address,
    ):
        yield server_address


@pytest.fixture
def client(address):
    client = HttpClient(address)
    client.request("GET", product.SERVERS[address].printed_url.removeprefix(address))
    client.request("GET", "/_stcore/health")
    return client


def upload_file(client, session_id, data):
    body = b'--b\r\nContent-Disposition: form-data; name="f"; filename="a"\r\n\r\n%b\r\n--b--\r\n'
    headers = {
        "Content-Type": "multipart/form-data; boundary=b",
        "X-Xsrftoken": client.cookies["_streamlit_xsrf"],
    }
    return client.request("PUT", f"/_stcore/upload_file/{session_id}/f", body % data, headers)


@pytest.mark.slow
def test_browser_gets_the_token_through_a_private_file(client, address, directory):
    printed_url = product.SERVERS[address].printed_url
    arguments = (directory / "arguments").read_text().strip()
    redirect_path = Path.from_uri(arguments)
    assert re.fullmatch(r"token=[\w-]{43}", urlsplit(printed_url).query)
    assert printed_url in redirect_path.read_text()
    assert redirect_path.stat().st_mode & 0o777 == 0o600


@pytest.mark.slow
def test_large_upload_creates_no_temporary_file(client, directory):
    with client.tab() as tab:
        assert upload_file(client, tab.open().id, os.urandom(3 * 2**20)).status == 204
    assert "temporary file" not in (directory / "log").read_text()


@pytest.mark.parametrize("event", ["change of screen", "closed tab"])
@pytest.mark.slow
def test_upload_is_released_from_memory(client, address, event):
    upload_bytes = 100 * 2**20
    statm_path = Path(f"/proc/{product.SERVERS[address].process.pid}/statm")

    def get_resident_bytes():
        return int(statm_path.read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    with client.tab() as tab:
        tab.open("data").open("home")
        threshold_bytes = get_resident_bytes() + upload_bytes / 2
        upload_file(client, tab.id, b"x" * upload_bytes)
        assert get_resident_bytes() > threshold_bytes
        if event == "change of screen":
            tab.open("data")
            wait_until(lambda: get_resident_bytes() < threshold_bytes)
    wait_until(lambda: get_resident_bytes() < threshold_bytes)
