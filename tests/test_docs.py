"""Run the curl examples of the README and the manual, each page in one shell against a fresh demo fleet.

In a `console` block, a command starts with `$ ` and the lines after it are its output, in which white space
is ignored and `...` stands for any text. Commands that start with curl are run, and so are assignments.
Each curl must succeed, unless the output that is shown holds its status.
"""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import textwrap
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from wsgiref.simple_server import make_server

import pytest

from placement.cmd import demo
from tests.support.processes import free_port, running_server

ROOT = Path(__file__).parent.parent
ADDRESS = "http://127.0.0.1:8778"
_BLOCK = re.compile(r"^( *)\.\. code-block:: console\n((?:\1 +.*\n|\n)+)", re.MULTILINE)
_IS_RUN = re.compile(r"curl\b|(export )?\w+=")
# Whatever a command expands to, --connect-to sends it to the test's own server and nowhere else.
_PRELUDE = """
set -o pipefail
curl() {{
    command curl -q --noproxy '*' --connect-to ::127.0.0.1:{port} "$@" --stderr "$STEP.log" --dump-header "$STEP.head"
}}
"""


@dataclass
class Example:
    command: str
    shown: str = ""


def _is_unfinished(command):
    """By the shell's own judgement of quotes and brackets."""
    if command.endswith("\\"):
        return True
    return subprocess.run(["bash", "-n", "-c", command], capture_output=True).returncode != 0


def examples_in(text):
    examples = []
    for _, block in _BLOCK.findall(text + "\n"):
        lines, example = iter(textwrap.dedent(block).splitlines()), Example("")
        for line in lines:
            if not line.startswith("$ "):
                example.shown += line + "\n"
                continue
            example = Example(line.removeprefix("$ "))
            if _IS_RUN.match(example.command):
                while _is_unfinished(example.command):
                    more = next(lines, None)
                    assert more is not None, f"This command has no end: {example.command}"
                    example.command += "\n" + more
                examples.append(example)
    return examples


def matches(shown, output):
    pieces = "".join(shown.split()).split("...")
    return bool(re.fullmatch(".*?".join(map(re.escape, pieces)), "".join(output.split())))


@contextlib.contextmanager
def demo_service(folder):
    port, log = free_port(), folder / "service.log"
    command = [Path(sys.prefix, "bin", "placement-api"), "--local", "--demo", "--workers=1"]
    with running_server([*command, f"--bind=127.0.0.1:{port}"], port, log):
        yield port


def faults_of(examples, port, folder):
    script, own = _PRELUDE.format(port=port), f"http://127.0.0.1:{port}"
    for number, example in enumerate(examples):
        if strays := set(re.findall(r"\w+://[^/\s'\"]*", example.command)) - {ADDRESS}:
            return [f"{example.command}\nnames {strays.pop()}, but examples may use only {ADDRESS}"]
        command = example.command.replace(ADDRESS, own)
        script += f"STEP=step{number}\n{{ {command}\n}} >$STEP.out 2>&1 </dev/null; echo $? >$STEP.exit\n"
    subprocess.run(["bash", "-c", script], cwd=folder, env={"PATH": os.environ["PATH"]}, timeout=300, check=True)
    faults = []
    for number, example in enumerate(examples):
        step = {path.suffix: path.read_text().replace(own, ADDRESS) for path in folder.glob(f"step{number}.*")}
        if fault := _fault_of(example, step):
            faults.append(f"{example.command}\n{fault}\n{step['.out'][:3000]}")
    return faults


def _fault_of(example, step):
    statuses = re.findall(r"^HTTP/\S+ (\d+)", step.get(".head", ""), re.MULTILINE)
    expected = re.search(r'(?:"status": *|HTTP/1\.1 )([1-5]\d\d)\b', example.shown)
    if ".log" in step and not (statuses and statuses[-1].startswith(expected[1] if expected else "2")):
        return f"answered {statuses[-1] if statuses else 'nothing'}:"
    if int(step[".exit"]) and not expected:
        return f"exited with {int(step['.exit'])}:"
    if example.shown.strip() and not matches(example.shown, step[".out"]):
        return f"is shown to print:\n{example.shown.strip()}\nbut printed:"
    return None


PAGES = [
    page
    for page in [ROOT / "README.rst", *sorted(ROOT.glob("docs/**/*.rst"))]
    if any(re.search(r"^ *\$ .*\bcurl ", block, re.MULTILINE) for _, block in _BLOCK.findall(page.read_text()))
]
pytestmark = pytest.mark.skipif(not all(map(shutil.which, ["curl", "jq"])), reason="needs curl and jq")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_do_what_the_page_shows(page, tmp_path):
    examples = examples_in(page.read_text())
    assert examples
    with demo_service(tmp_path) as port:
        if faults := faults_of(examples, port, tmp_path):
            pytest.fail("\n\n".join(faults), pytrace=False)


def test_the_lines_that_the_demo_prints_work(tmp_path):
    printed = demo.invitation(ADDRESS).splitlines()
    block = "\n".join(line.replace("  curl", "  $ curl") for line in printed if line.startswith("  "))
    examples = examples_in(f".. code-block:: console\n\n{block}")
    assert len(examples) == block.count("curl ") > 0
    with demo_service(tmp_path) as port:
        assert faults_of(examples, port, tmp_path) == []


def test_a_wrong_example_is_caught(tmp_path):
    cases = {
        f"$ curl -s {ADDRESS}/traits": "answered 401",
        f"$ curl -s {ADDRESS}/ | jq .versions[0].id\n   v2.0": "but printed",
        f"$ curl -si {ADDRESS}/\n   HTTP/1.1 404 ...": "answered 200",
        f"$ curl -s {ADDRESS}/ | jq 'no filter'": "exited with",
        "$ API=http://127.0.0.1:8779": "may use only",
    }
    with demo_service(tmp_path) as port:
        for number, (block, says) in enumerate(cases.items()):
            (folder := tmp_path / str(number)).mkdir()
            (fault,) = faults_of(examples_in(f".. code-block:: console\n\n   {block}"), port, folder)
            assert says in fault


def test_an_answer_that_keeps_curl_waiting_is_read(tmp_path):
    """curl redraws its progress meter each second, in among whatever else it reports."""

    def slowly(_environ, start_response):
        time.sleep(1.1)
        start_response("404 Not Found", [])
        return []

    with make_server("127.0.0.1", 0, slowly) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        (fault,) = faults_of([Example(f"curl {ADDRESS}/")], server.server_port, tmp_path)
    assert "answered 404" in fault


def test_every_query_of_the_modelling_guide_is_in_a_gabbit():
    page = re.sub(r"\n +&", "&", (ROOT / "docs" / "modelling.rst").read_text())
    gabbits = "".join(path.read_text() for path in ROOT.glob("gabbits/modelling/*.yaml"))
    tested = re.sub("[0-9a-f-]{36}", "UUID", gabbits)
    queries = re.findall(r"^ +GET (/\S+)$", re.sub(r"<\w+>", "UUID", page), re.MULTILINE)
    assert len(queries) > 10
    assert [query for query in queries if f"GET: {query}\n" not in tested] == []
