"""A self-signed certificate, and nginx configured as docs/server.md describes."""

import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from benchmarks.drivers import product


def find_program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def create_certificate(directory):
    """The paths of a certificate and its key."""
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=aid.example -out cert.pem -keyout key.pem"
    )
    names = ["-addext", "subjectAltName=DNS:aid.example,IP:127.0.0.1"]
    subprocess.run([find_program("openssl"), *request.split(), *names], cwd=directory, check=True)
    return str(directory / "cert.pem"), str(directory / "key.pem")


@contextmanager
def run_nginx(upstream_address, certificate, directory):
    """The loopback port on which nginx serves `upstream_address` over TLS."""
    port = product.find_free_port()
    manual = (product.ROOT / "docs" / "server.md").read_text(encoding="utf-8")
    server = (
        re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
        .replace("listen 443", f"listen 127.0.0.1:{port}")
        .replace("http://127.0.0.1:8501", upstream_address)
        .replace("/etc/tierwise/cert.pem", certificate[0])
        .replace("/etc/tierwise/key.pem", certificate[1])
    )
    modules = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temp_paths = "".join(f"{module}_temp_path {module};" for module in modules)
    (directory / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ {temp_paths} {server} }}"
    )
    command = [find_program("nginx"), "-p", directory, "-e", "stderr", "-c", "nginx.conf"]
    with product.run_process(command, port):
        yield port
