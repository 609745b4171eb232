from tests.support.client import uuid_of

ZONE, STORAGE = uuid_of("zone"), uuid_of("storage")


def build_fleet(client):
    """A flat host, a disabled host whose GPUs are on children, a disk pool for the latter, two consumers."""
    client.version = "1.101"
    cores = {"total": 10, "reserved": 2, "allocation_ratio": 2.0}
    flat = client.provider("flat", {"VCPU": cores}, traits=["HW_CPU_X86_AVX"], aggregates=[ZONE])
    host = client.provider("host", {"VCPU": 8}, traits=["COMPUTE_STATUS_DISABLED"], aggregates=[ZONE, STORAGE])
    gpu = client.provider("gpu-0", {"VGPU": 4}, parent=host, traits=["CUSTOM_FAST"], aggregates=[STORAGE])
    client.provider("gpu-1", {"VGPU": {"total": 4, "max_unit": 2}}, parent=host)
    pool = client.pool("pool", {"DISK_GB": {"total": 100, "step_size": 20}}, [STORAGE])
    client.claim(uuid_of("web"), {flat: {"VCPU": 4}}, workload="web")
    amounts = {host: {"VCPU": 6}, gpu: {"VGPU": 3}, pool: {"DISK_GB": 40}}
    client.claim(uuid_of("job"), amounts, project_id="lab", user_id="ann", consumer_type="MIGRATION")
    return client
