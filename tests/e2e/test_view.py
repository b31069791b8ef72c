"""tarry view from outside: its file and its server. test_viewer.py drives the page."""

import http.client
import json
import pathlib
import re
import socket
import struct
import urllib.parse

import pytest

from bench.browser import serving
from harness import ROOT, TARRY, measure, mpirun, tarry


@pytest.fixture
def stacks():
    pathlib.Path("stacks.folded").write_text("main;solve 30\nmain;io 10\n")
    return "stacks.folded"


@pytest.fixture
def address(stacks):
    with serving(TARRY, stacks) as text:
        yield urllib.parse.urlsplit(text)


def ask(address, path, method="GET", host=None):
    connection = http.client.HTTPConnection(address.hostname, address.port, timeout=60)
    try:
        connection.request(method, path, headers={"Host": host or address.netloc})
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def test_the_page_is_one_file_that_names_no_other(stacks):
    tarry("view", stacks, "-o", "my page.html")
    page = pathlib.Path("my page.html").read_text()
    assert "default-src 'none'" in page
    assert not re.search(r"https?:|\bsrc=|@import|url\(", page)


def test_the_same_input_gives_the_same_page(stacks):
    for name in "a.html", "b.html":
        tarry("view", stacks, "-o", name)
    assert pathlib.Path("a.html").read_bytes() == pathlib.Path("b.html").read_bytes()


@pytest.mark.parametrize("target", ["stacks.folded", ".", "missing/page.html"])
def test_a_page_replaces_nothing_but_a_page(stacks, target):
    before = pathlib.Path(stacks).read_text()
    assert target in tarry("view", stacks, "-o", target, status=1).stderr
    assert pathlib.Path(stacks).read_text() == before


def test_bad_input_leaves_the_old_page():
    pathlib.Path("page.html").write_text("old")
    assert "nothing" in tarry("view", "nothing", "-o", "page.html", status=1).stderr
    assert pathlib.Path("page.html").read_text() == "old"


@pytest.mark.unsanitized
def test_the_page_of_lammps_is_under_a_megabyte():
    melt = (ROOT / "bench" / "melt.lammps").read_text().replace("0 16", "0 8")
    pathlib.Path("in").write_text(melt + "run 700\n")
    measure("lmp", "-in", "in", "-log", "none", launcher=mpirun(2))
    tarry("view", "-o", "page.html")
    assert pathlib.Path("page.html").stat().st_size < 1_000_000


def test_the_server_answers_who_has_the_token(address):
    status, body = ask(address, address.path + "run")
    (size,) = struct.unpack_from("<I", body)
    assert status == 200
    assert json.loads(body[4:][:size])["values"]["metrics"][0]["total"] == 40


def test_each_server_has_its_own_token(address, stacks):
    assert re.fullmatch("/[0-9a-f]{32}/", address.path)
    with serving(TARRY, stacks) as other:
        assert ask(address, urllib.parse.urlsplit(other).path)[0] == 403


def test_the_server_refuses_a_wrong_token(address):
    for path in "/", "/run", address.path[:-2] + "/", address.path[:-2] + "x/run":
        assert ask(address, path)[0] == 403


def test_the_server_checks_the_host(address):
    for host in "localhost", "localhost:1234", "127.0.0.1:80", "[::1]:9":
        assert ask(address, address.path, host=host)[0] == 200
    for host in "other.invalid", "localhost.invalid", "127.0.0.1.invalid:80", "localhost:1@x":
        assert ask(address, address.path, host=host)[0] == 403


def test_the_server_gives_only_parts_of_the_result(address):
    for path in "stacks.folded", "../stacks.folded", "%2e%2e/stacks.folded", "cells/99999", "tree/":
        assert ask(address, address.path + path)[0] == 404
    assert ask(address, address.path, "DELETE")[0] == 405


def test_the_server_refuses_a_window_that_makes_no_sense(address):
    for query in "", "from=2&to=1&pixels=9", "from=0&to=nan&pixels=9", "from=0&to=1&pixels=1e9":
        assert ask(address, f"{address.path}window?{query}&locations=0")[0] == 400


def test_the_server_listens_on_loopback_alone(address):
    rows = [line.split() for line in pathlib.Path("/proc/net/tcp").read_text().splitlines()]
    listening = [row[1] for row in rows if row[1].endswith(f":{address.port:04X}")]
    assert [socket.inet_ntoa(struct.pack("=I", int(at[:8], 16))) for at in listening] == [
        "127.0.0.1"
    ]


def test_a_port_in_use_is_named(address, stacks):
    assert str(address.port) in tarry("view", stacks, "--port", address.port, status=1).stderr
