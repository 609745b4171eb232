"""A refusal names its cause."""

from importlib.metadata import version

import pytest

from tests.support.client import claim_body, error_of, uuid_of

HOST, OTHER = uuid_of("host"), uuid_of("other")
GOOD = {"total": 8}


def inventories(**classes):
    return {"resource_provider_generation": 1, "inventories": classes}


def detail(response, status=400):
    assert response.status_code == status
    return error_of(response)["detail"]


@pytest.mark.parametrize("bad", [{"total": 8, "allocation_ratio": "1.5"}, {"total": 0}, {}, {"total": 8, "x": 1}, 8])
def test_a_bad_inventory_names_its_class(sqlite_client, bad):
    sqlite_client.provider("host", {"VCPU": 8})
    for classes in ({"MEMORY_MB": bad}, {"VCPU": GOOD, "MEMORY_MB": bad, "DISK_GB": bad, "PCPU": GOOD}):
        refused = sqlite_client.put(f"/resource_providers/{HOST}/inventories", inventories(**classes))
        assert "at `$.inventories.MEMORY_MB" in detail(refused)


def test_a_bad_value_in_a_large_body_names_every_key_on_the_way(sqlite_client):
    claims = {uuid_of(str(number)): claim_body({HOST: {"VCPU": 1}}) for number in range(100)}
    claims[uuid_of("57")] = claim_body({HOST: {"VCPU": 1}, OTHER: {"VCPU": 1, "DISK_GB": 0}})
    path = f"{uuid_of('57')}.allocations.{OTHER}.resources.DISK_GB`"
    assert detail(sqlite_client.post("/allocations", claims)).endswith(f"`$.{path}")
    shapes = {HOST: inventories(VCPU=GOOD), OTHER: inventories(VCPU=GOOD)}
    refused = sqlite_client.post("/reshaper", {"inventories": shapes, "allocations": claims})
    assert detail(refused).endswith(f"`$.allocations.{path}")
    shapes[OTHER] = inventories(VCPU={"total": 1, "reserved": 2})
    refused = sqlite_client.post("/reshaper", {"inventories": shapes, "allocations": {}})
    assert detail(refused).endswith(f"`$.inventories.{OTHER}.inventories.VCPU`")
    refused = sqlite_client.post("/allocations", {OTHER: claim_body({HOST: {"vcpu": 1}})})
    assert detail(refused).endswith(f"`$.{OTHER}.allocations.{HOST}.resources`")
    listed = {"allocations": [{"resource_provider": {"uuid": HOST}, "resources": {"VCPU": 1, "DISK_GB": "1"}}]}
    refused = sqlite_client.put(f"/allocations/{OTHER}", listed, version="1.0")
    assert detail(refused).endswith("`$.allocations[0].resources.DISK_GB`")


def test_a_standard_name_that_is_too_new_says_what_to_upgrade(sqlite_client):
    client = sqlite_client
    client.provider("host", {"VCPU": 8})

    def refusals(name):
        traits = {"resource_provider_generation": 1, "traits": [name]}
        yield "os-traits", client.get(f"/allocation_candidates?resources=VCPU:1&root_required=!{name}")
        yield "os-traits", client.put(f"/resource_providers/{HOST}/traits", traits)
        yield "os-traits", client.get(f"/traits/{name}")
        yield "os-resource-classes", client.get(f"/allocation_candidates?resources={name}:1")
        yield "os-resource-classes", client.try_claim(OTHER, {HOST: {name: 1}})
        yield "os-resource-classes", client.put(f"/resource_providers/{HOST}/inventories", inventories(**{name: GOOD}))

    for library, refused in [*refusals("HW_NEXT_YEAR"), ("os-traits", client.put("/traits/HW_NEXT_YEAR"))]:
        assert f"{library} {version(library)} lacks, upgrade {library}" in error_of(refused)["detail"]
    for _, refused in [*refusals("CUSTOM_MISSING"), (None, client.put("/traits/HW_CPU_X86_AVX"))]:
        assert "upgrade" not in error_of(refused)["detail"]


def test_a_conflict_names_what_is_in_the_way(client):
    client.provider("host")
    for number in range(7):
        gpu = client.provider(f"gpu-{number}", {"VGPU": 2, "VCPU": 1}, parent=HOST, traits=["CUSTOM_FAST"])
    vm = client.claim(uuid_of("vm"), {gpu: {"VGPU": 1, "VCPU": 1}})

    five = "'gpu-0', 'gpu-1', 'gpu-2', 'gpu-3', 'gpu-4' and 2 more."
    assert detail(client.delete(f"/resource_providers/{HOST}"), 409).endswith(five)
    assert detail(client.delete("/traits/CUSTOM_FAST"), 409).endswith(five)
    assert detail(client.delete(f"/resource_providers/{gpu}"), 409).endswith(f"held by '{vm}'.")
    assert detail(client.delete(f"/resource_providers/{gpu}/inventories"), 409).endswith(f"held by '{vm}'.")
    assert detail(client.post("/resource_providers", {"name": "new", "uuid": gpu}), 409).endswith("'gpu-6'.")
