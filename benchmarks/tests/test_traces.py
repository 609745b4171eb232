"""The replay of traces, on small made-up ones in their format."""

import pytest

from benchmarks import traces

FILES = {
    "gpu_hosts.csv": "cpu_milli,memory_mib,gpu,model,count\n32000,65536,4,A,5\n48000,65536,2,B,5\n",
    "gpu_jobs_tiny.csv": """cpu_milli,memory_mib,num_gpu,gpu_milli,count
4000,4096,1,300,10
4000,0,1,700,10
8000,8192,1,1000,10
16000,8192,2,1000,3
12000,8192,0,0,8
""",
    "vm_hosts.csv": "cpu1,ram1,cpu2,ram2,rack\n4,8,4,8,0\n8,16,0,0,0\n",
    "vm_requests.csv": "flavor_vcpus,flavor_ram,numa,strategy\n8,16,2,\n8,16,2,\n8,16,1,\n2,4,1,\n",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_dense_gives_out_more_gpus_than_the_other_orders(folder):
    hosts = traces.gpu_hosts(folder)
    jobs = traces.gpu_jobs(folder, "tiny", hosts, seed=1)
    assert sum(job.gpu for job in jobs[:-1]) < 39_000 <= sum(job.gpu for job in jobs)
    with traces.empty_fleet(hosts) as fleet:
        given = {order: sum(job.gpu for job in traces.replay(fleet, jobs, order)[0]) for order in traces.ORDERS}
    assert 30_000 >= given.pop("dense") > max(given.values())


def test_a_server_of_two_cells_needs_both(folder):
    requests = traces.vm_requests(folder)
    with traces.empty_fleet(traces.vm_hosts(folder)) as fleet:
        assert traces.replay(fleet, requests, "dense")[0] == [requests[0], requests[2]]
