"""The curl lines that `placement-api --demo` prints."""

from placement.services.demo import FIRST_HOST


def invitation(url: str) -> str:
    curl = "curl -H 'X-Auth-Token: admin' -H 'OpenStack-API-Version: placement latest'"
    return f"""
The demo fleet is being served at {url}. In another terminal, try these.

Where does a small server fit?
  {curl} '{url}/allocation_candidates?resources=VCPU:2,MEMORY_MB:4096,DISK_GB:20&limit=2'

Claim it on flat-1:
  {curl} -X PUT -H 'Content-Type: application/json' {url}/allocations/11111111-1111-4111-8111-111111111111 \\
    -d '{{"allocations": {{"{FIRST_HOST}": {{"resources": {{"VCPU": 2, "MEMORY_MB": 4096, "DISK_GB": 20}}}}}},
         "project_id": "demo", "user_id": "demo", "consumer_generation": null, "consumer_type": "INSTANCE"}}' -i

Two GPUs, with the disk from the shared pool:
  {curl} '{url}/allocation_candidates?resources=VCPU:8,DISK_GB:100&resources1=PGPU:1&resources2=PGPU:1&limit=1'

Why does nothing fit?
  {curl} '{url}/allocation_candidates?resources=VCPU:2,DISK_GB:20000'
"""
