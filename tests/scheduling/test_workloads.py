"""A consumer keeps its workload, and so its rules, in the hands of clients that know of neither."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from placement.db.records import kept
from tests.scheduling.nova import OWNER, Nova, group_key, held_on, workload_key
from tests.scheduling.scheduler import ONE, refusal
from tests.support.client import claim_body, succeeded, uuid_of

VM, MIGRATION, OTHER = uuid_of("vm"), uuid_of("migration"), uuid_of("other")


@pytest.fixture
def nova(any_api):
    any_api.hosts(source=8, target=8, occupied=8)
    any_api.run("web", "source", consumer=VM)
    return Nova(any_api)


def test_rewrites_at_every_older_form_keep_the_workload(nova):
    api, path, target = nova.api, f"/allocations/{VM}", uuid_of("target")
    listed = {"allocations": [{"resource_provider": {"uuid": target}, "resources": {"VCPU": 1}}]}
    shape = {"resource_provider_generation": api.generation(target), "inventories": {"VCPU": {"total": 9}}}
    reshape = {"inventories": {target: shape}, "allocations": {VM: nova.body(VM, held_on("target"))}}
    writes = [
        lambda: api.post("/reshaper", reshape, version="1.30"),
        lambda: api.put(path, listed, version="1.0"),
        lambda: api.put(path, listed | OWNER, version="1.8"),
        lambda: api.put(path, OWNER | {"allocations": held_on("source")}, version="1.12"),
        lambda: api.post("/allocations", {VM: OWNER | {"allocations": held_on("target")}}, version="1.13"),
        lambda: api.put(path, api.read(path, version="1.39"), version="1.39"),
        lambda: api.put(path, api.read(path, version="1.39")),
        lambda: api.put(path, api.read(path)),
    ]
    for write in writes:
        succeeded(write())
        assert api.consumer(VM)["workload"] == "web"


def test_a_workload_outlives_its_allocations_and_ends_with_null_or_delete(nova):
    api = nova.api
    api.rule("web", "web", "anti-affinity")
    api.run("web", "occupied")
    emptying = [lambda: api.release(VM), lambda: succeeded(nova.claim(VM))]
    for empty in emptying:
        empty()
        assert api.consumer(VM) == {"allocations": {}}
        refusal(nova.claim(VM, "occupied"), 409, "affinity_violation")
        succeeded(nova.claim(VM, "source"))
        assert api.consumer(VM)["workload"] == "web"
    endings = [
        lambda: (api.run(None, "source", consumer=VM, consumer_generation=1), api.release(VM)),
        lambda: api.claim(VM, {}, consumer_generation=1, workload=None),
        lambda: (api.release(VM), nova.label(VM, None)),
    ]
    for end in endings:
        end()
        succeeded(nova.claim(VM, "source"))
        assert api.consumer(VM)["workload"] is None
        nova.label(VM, "web")


def test_later_releases_clear_out_workloads_kept_for_over_90_days(nova, monkeypatch):
    api, start = nova.api, kept.now()
    api.release(VM)
    for days, status in ((90, 200), (91, 404)):
        monkeypatch.setattr(kept, "now", lambda days=days: start + timedelta(days=days))
        api.run("web", "source", consumer=OTHER)
        api.release(OTHER)
        assert api.get(f"/consumers/{VM}/workload", version="1.102").status_code == status


def test_setting_a_workload_changes_nothing_else_and_is_never_refused(nova):
    api = nova.api
    api.rule("db", "db", "anti-affinity")
    api.run("db", "source")
    before = api.consumer(VM)
    assert api.ranking(f"{ONE}&workload=db") == ["target", "occupied"]
    nova.label(VM, "db")
    assert api.consumer(VM) == before | {"workload": "db"}
    assert api.read("/affinity_rules/rule")["violating_hosts"] == 1
    for consumer in (OTHER, "no-uuid"):
        refusal(api.put(f"/consumers/{consumer}/workload", {"workload": "db"}, version="1.102"), 404)
    refusal(api.put(f"/consumers/{VM}/workload", {"workload": "two words"}, version="1.102"), 400)
    refusal(api.delete(f"/consumers/{VM}/workload", version="1.101"), 404)


def test_a_claim_does_not_undo_a_workload_that_was_set_after_it_read_the_kept_one(nova, monkeypatch):
    nova.api.release(VM)
    replace = kept.replace

    def after_a_rival(connection, *changes):
        monkeypatch.undo()
        attempts.append(connection.execute(sa.text("UPDATE kept_workloads SET workload = 'db'")))
        with pytest.raises(kept.LostRace):
            replace(connection, *changes)
        raise kept.LostRace

    attempts = []
    monkeypatch.setattr(kept, "replace", after_a_rival)
    succeeded(nova.claim(VM, "source"))
    assert len(attempts) == 1


def test_like_consumers_handed_over_in_one_write_each_keep_their_own(nova):
    api, takers = nova.api, [uuid_of(f"migration {n}") for n in range(3)]
    givers = {VM: "web", OTHER: "db", uuid_of("plain"): None}
    for consumer in list(givers)[1:]:
        api.run(givers[consumer], "source", consumer=consumer)
    body = {giver: nova.body(giver, {}) for giver in givers} | {t: nova.body(t, held_on("source")) for t in takers}
    succeeded(api.post("/allocations", body, version="1.28"))
    assert [api.consumer(taker)["workload"] for taker in takers] == list(givers.values())
    for consumer, workload in givers.items():
        succeeded(nova.claim(consumer, "target"))
        assert api.consumer(consumer)["workload"] == workload


@pytest.mark.parametrize("own", [{"project_id": "other"}, {"user_id": "other"}, {"workload": "web"}], ids=str)
def test_one_that_takes_a_preempted_place_is_no_stand_in(api, own):
    api.hosts(source=8)
    api.run("web", "source", consumer=VM)
    api.rule("web", "web", "anti-affinity")
    taking = claim_body({uuid_of("source"): {"VCPU": 1}}, **own)
    succeeded(api.post("/allocations", {VM: claim_body({}, consumer_generation=1), OTHER: taking}))
    assert api.consumer(OTHER)["workload"] == own.get("workload")
    Nova(api).label(OTHER, "web")
    refusal(Nova(api).claim(VM, "source"), 409, "affinity_violation")


@pytest.mark.parametrize("how", ["labelled", "rewritten with a workload", "moved", "migrated"])
def test_a_stand_in_that_shows_a_life_of_its_own_counts_by_itself(api, how):
    api.hosts(source=8, target=8)
    api.run("web", "source", consumer=VM)
    api.rule("web", "web", "anti-affinity")
    nova, host = Nova(api), "target" if how in ("moved", "migrated") else "source"
    nova.hand_over(VM, OTHER)
    if how == "labelled":
        nova.label(OTHER, "web")
    elif how == "rewritten with a workload":
        api.run("web", "source", consumer=OTHER, consumer_generation=1)
    else:
        if how == "migrated":
            nova.hand_over(OTHER, MIGRATION)
        succeeded(nova.claim(OTHER, "target"))
    refusal(nova.claim(VM, host), 409, "affinity_violation")


def test_a_flavors_workload_survives_a_read_sent_back_and_yields_to_one_set_by_hand(nova):
    api, path = nova.api, f"/allocations/{OTHER}"
    succeeded(nova.claim(OTHER, "target", keys=[workload_key("WEB")]))
    succeeded(api.put(path, api.read(path) | {"consumer_type": "INSTANCE"}))
    assert nova.label_of(OTHER) == {"workload": "WEB", "from_flavor": True}
    api.run("db", "target", consumer=OTHER, consumer_generation=2, mappings={workload_key("WEB"): [uuid_of("target")]})
    succeeded(nova.claim(OTHER, "target", keys=[workload_key("WEB")]))
    assert nova.label_of(OTHER) == {"workload": "db", "from_flavor": False}


@pytest.mark.parametrize(
    "keys",
    [
        ["_butterfly_"],
        ["_butterfly_workload_"],
        ["_butterfly_workload__WEB"],
        ["_butterfly_workload_WEB\n"],
        [workload_key("W" * 45)],
        ["_butterfly_standing_clean_1.5"],
        ["_butterfly_group_abc_t"],
        [group_key("g", 0)],
        [group_key("g", 10**9)],
        [workload_key("WEB"), workload_key("DB")],
        [group_key("g", 1), group_key("g")],
    ],
    ids=str,
)
def test_a_malformed_key_of_ours_is_named_and_changes_nothing(api, keys):
    api.hosts(source=8)
    detail = refusal(Nova(api).claim(VM, "source", keys=keys), 400)["detail"]
    assert all(key.strip() in detail for key in keys)
    assert api.consumer(VM) == {"allocations": {}}


def test_a_plain_claim_and_its_release_run_no_statement_about_workloads(api):
    api.hosts(source=8)
    statements = []
    sa.event.listen(api.app.service.database.engine, "before_cursor_execute", lambda *a: statements.append(a[2]))
    succeeded(api.try_claim(VM, {uuid_of("source"): {"VCPU": 1}}, mappings={"": [uuid_of("source")]}))
    assert sum(statement.startswith("SELECT") for statement in statements) == 2
    api.release(VM)
    assert not [one for one in statements if "affinity_rules" in one or "INTO kept_workloads" in one]


def test_a_move_carries_the_workload_and_obeys_its_rules(nova):
    api = nova.api
    api.rule("web", "web", "anti-affinity")
    api.run("web", "occupied")
    nova.hand_over(VM, MIGRATION)
    assert api.ranking(f"{ONE}&workload=web") == ["target"]
    refusal(nova.claim(VM, "occupied"), 409, "affinity_violation")
    succeeded(nova.claim(VM, "target"))
    assert api.ranking(f"{ONE}&workload=web") == []
    api.release(MIGRATION)
    assert api.consumer(VM)["workload"] == "web"
    assert api.ranking(f"{ONE}&workload=web") == ["source"]


@pytest.mark.parametrize("target", ["target", "source", None], ids=["moved", "resized in place", "unscheduled"])
def test_a_move_can_be_reverted(nova, target):
    api = nova.api
    api.rule("web", "web", "anti-affinity")
    nova.hand_over(VM, MIGRATION)
    if target:
        succeeded(nova.claim(VM, target))
    assert api.read("/affinity_rules/rule")["violating_hosts"] == 0
    nova.hand_over(MIGRATION, VM)
    assert api.consumer(VM)["workload"] == "web"
    assert api.ranking(f"{ONE}&workload=web") == ["target", "occupied"]


def test_a_migration_keeps_others_off_its_host_even_in_the_write_that_moves_its_instance(nova):
    nova.api.rule("web", "web", "anti-affinity")
    nova.api.run("web", "occupied", consumer=OTHER)
    nova.hand_over(VM, MIGRATION)
    both = {VM: nova.body(VM, held_on("target")), OTHER: nova.body(OTHER, held_on("source"))}
    refusal(nova.api.post("/allocations", both, version="1.28"), 409, "affinity_violation")


def test_only_the_sole_member_of_a_group_that_attracts_can_leave_its_host(nova):
    nova.api.rule("web", "web", "affinity")
    nova.hand_over(VM, MIGRATION)
    succeeded(nova.claim(VM, "target"))
    nova.api.release(MIGRATION)
    succeeded(nova.claim(VM, "target", "source"))  # an evacuation holds both for a while
    succeeded(nova.claim(VM, "source"))
    nova.api.run("web", "source")
    refusal(nova.claim(VM, "source", "target"), 409, "affinity_violation")
    nova.hand_over(VM, MIGRATION)
    refusal(nova.claim(VM, "target"), 409, "affinity_violation")
