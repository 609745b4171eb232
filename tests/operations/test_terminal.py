"""placement-manage tree, capacity and explain."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.operations.fleet import STORAGE, ZONE
from tests.operations.terminal import words
from tests.support.client import uuid_of
from tests.support.databases import execute
from tests.support.service import write_config

PROGRAM = Path(sys.prefix, "bin/placement-manage")
AWKWARD_NAME = "[bold red]x[/] :smile: \x1b[2J\x9b\u202e\nline"


def test_json_is_what_the_api_answers(fleet, database_url, manage):
    def printed(*arguments):
        status, output, errors = manage(database_url, *arguments, "--json")
        assert (status, errors) == (0, "")
        return json.loads(output)

    def listed(query):
        path = f"/resource_providers?expand=inventories,usages,traits,aggregates&{query}"
        return fleet.read(path)["resource_providers"]

    host = {"resource_providers": listed(f"in_tree={uuid_of('host')}"), "pools": listed("name=pool")}
    for name in ("host", " gpu-1 ", uuid_of("gpu-0").upper()):
        assert printed("tree", name) == host
    assert printed("tree", "flat")["pools"] == printed("tree", "pool")["pools"] == []
    assert printed("capacity") == fleet.read("/capacity")
    filtered = printed("capacity", "--member-of", ZONE, "--member-of", STORAGE, "--required=!CUSTOM_FAST")
    assert [pool["name"] for pool in filtered.pop("pools")] == ["pool"]
    assert filtered == fleet.read(f"/capacity?member_of={ZONE}&member_of={STORAGE}&required=!CUSTOM_FAST")
    for query in ("resources=VCPU:1&limit=1", "resources=VCPU%3A1%2CDISK_GB%3A30"):
        explanation = fleet.search(f"{query}&explain=true")["explanation"]
        assert printed("explain", query) == printed("explain", f"/allocation_candidates?{query}") == explanation


def test_piped_output_is_plain_and_whole(sqlite_fleet, sqlite_url, manage, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert words(manage(sqlite_url, "tree", "gpu-0")[1]) == [
        f"host {uuid_of('host')}",
        "VCPU 75% 6 / 8",
        "traits: COMPUTE_STATUS_DISABLED",
        f"aggregates: {', '.join(sorted([ZONE, STORAGE]))}",
        f"gpu-0 {uuid_of('gpu-0')}",
        "VGPU 75% 3 / 4",
        "traits: CUSTOM_FAST",
        f"aggregates: {STORAGE}",
        f"gpu-1 {uuid_of('gpu-1')}",
        "VGPU 0% 0 / 4",
        "",
        "Linked pools",
        f"pool {uuid_of('pool')}",
        "DISK_GB 40% 40 / 100",
        "traits: MISC_SHARES_VIA_AGGREGATE",
        f"aggregates: {STORAGE}",
    ]
    assert words(manage(sqlite_url, "capacity")[1]) == [
        "Class Use Used Capacity Free Largest Providers",
        "DISK_GB 40% 40 100 60 60 1",
        "VCPU 42% 10 24 14 12 2",
        "VGPU 38% 3 8 5 2 2",
    ]
    query = "root_required=!COMPUTE_STATUS_DISABLED&resources=VCPU:13"
    assert words(manage(sqlite_url, "explain", query)[1]) == [
        "Filter Trees Lost",
        "all trees 3",
        "root_required=!COMPUTE_STATUS_DISABLED 2 1",
        "resources=VCPU:13 0 2",
        "",
        sqlite_fleet.search(query)["explanation"]["message"],
    ]


def test_odd_fleets_are_drawn(sqlite_client, sqlite_url, manage):
    assert manage(sqlite_url, "capacity") == (0, "No inventories were found.\n", "")
    assert "there are no resource providers" in manage(sqlite_url, "explain", "resources=VCPU:1")[1]
    name = uuid_of("a name that looks like a UUID")
    child, parent = sqlite_client.provider(name, {"VCPU": 4}), sqlite_client.provider("younger parent")
    sqlite_client.put(f"/resource_providers/{child}", {"name": name, "parent_provider_uuid": parent})
    sqlite_client.claim(uuid_of("vm"), {child: {"VCPU": 2}})
    sqlite_client.set_inventories(child, {"VCPU": {"total": 4, "reserved": 4}})
    drawn = words(manage(sqlite_url, "tree", name)[1])
    assert drawn == [f"younger parent {parent}", f"{name} {child}", "VCPU over 2 / 0"]


def test_a_name_that_could_mean_two_providers_is_refused(sqlite_fleet, sqlite_url, manage):
    execute(sqlite_url, "UPDATE providers SET name = 'Host', folded_name = 'host', twin = id WHERE name = 'flat'")
    assert "could mean 'Host', 'host'" in manage(sqlite_url, "remove", "HOST", "--with-allocations")[2]
    assert words(manage(sqlite_url, "tree", "Host")[1])[0] == f"Host {uuid_of('flat')}"


def test_a_search_is_explained_at_the_version_given(sqlite_fleet, sqlite_url, manage):
    assert "1 of 3 trees fit" in manage(sqlite_url, "explain", "resources_a=VCPU:1&in_tree_a=GPU-0")[1]
    query = "resources=VCPU:1,VGPU:1"
    assert "1 of 3 trees fit" in manage(sqlite_url, "explain", query)[1]
    assert "0 of 3 trees fit" in manage(sqlite_url, "explain", query, "--microversion", "1.28")[1]


def test_a_failure_is_one_clear_line(sqlite_client, sqlite_url, make_database, manage):
    failures = {
        (sqlite_url, "tree", AWKWARD_NAME): "No resource provider has the name or UUID",
        (sqlite_url, "tree", "\udcff"): "is not UTF-8",
        (sqlite_url, "capacity", "--member-of", "zone"): "is not a 'uuid'",
        (sqlite_url, "hosts", "--in-tree", "nobody"): "No resource provider has the name or UUID",
        (sqlite_url, "hosts", "--required", "CUSTOM_NO"): "No such trait",
        (sqlite_url, "hosts", "--limit", "0"): "at least 1",
        (sqlite_url, "remove", AWKWARD_NAME): "No resource provider has the name or UUID",
        (sqlite_url, "capacity", "--required", "\x1b[2J"): "No such trait",
        (sqlite_url, "explain", ""): "at least one resources parameter",
        (sqlite_url, "explain", "resources=VCPU"): "must be like VCPU:2",
        (sqlite_url, "explain", "resources=VCPU:1", "--microversion", "1.50"): "The versions are",
        (make_database("sqlite"), "capacity"): "db sync",
    }
    for arguments, cause in failures.items():
        status, output, errors = manage(*arguments)
        assert (status, output) == (1, "")
        assert cause in errors
        assert errors.removesuffix("\n").isprintable()


def test_a_terminal_gets_colour_but_none_of_a_names_markup_or_escapes(sqlite_client, sqlite_url, tmp_path):
    provider = sqlite_client.provider(AWKWARD_NAME, {"VCPU": 4})
    reader, terminal = pty.openpty()
    arguments = [PROGRAM, f"--config-file={write_config(tmp_path, sqlite_url)}", "tree", provider]
    subprocess.run(arguments, stdout=terminal, env={"TERM": "xterm", "COLUMNS": "120"}, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(reader, "rb", buffering=0) as file:  # its end is an error
        while chunk := file.read(4096):
            shown += chunk
    text, colours = re.subn("\x1b\\[[0-9;]*m", "", shown.decode())
    assert colours
    assert text.splitlines()[0] == rf"[bold red]x[/] :smile: \x1b[2J\x9b\u202e\nline  {provider}"


def test_other_commands_load_neither_the_api_nor_the_drawing():
    listing = "import sys, placement.cmd.manage; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True).stdout.split()
    assert "placement.cmd.fleet" in loaded
    assert not {"rich.table", "falcon", "placement.api"}.intersection(loaded)
