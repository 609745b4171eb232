# The manual's modelling guide: several GPUs.

vars:
  - &host 00000000-0000-4000-8000-000000000001
  - &switch-0 00000000-0000-4000-8000-000000000002
  - &gpu-0 00000000-0000-4000-8000-000000000003
  - &gpu-1 00000000-0000-4000-8000-000000000004
  - &nic-0 00000000-0000-4000-8000-000000000005
  - &switch-1 00000000-0000-4000-8000-000000000006
  - &gpu-2 00000000-0000-4000-8000-000000000007
  - &gpu-3 00000000-0000-4000-8000-000000000008

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.101

tests:
  - name: create CUSTOM_PCIE_SWITCH
    PUT: /traits/CUSTOM_PCIE_SWITCH
    status: 201

  - name: create host
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: set the inventories of host
    PUT: /resource_providers/00000000-0000-4000-8000-000000000001/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 64}}}

  - name: create switch-0
    POST: /resource_providers
    data: {name: switch-0, uuid: *switch-0, parent_provider_uuid: *host}

  - name: set the traits of switch-0
    PUT: /resource_providers/00000000-0000-4000-8000-000000000002/traits
    data: {resource_provider_generation: 0, traits: [CUSTOM_PCIE_SWITCH]}

  - name: create gpu-0
    POST: /resource_providers
    data: {name: gpu-0, uuid: *gpu-0, parent_provider_uuid: *switch-0}

  - name: set the inventories of gpu-0
    PUT: /resource_providers/00000000-0000-4000-8000-000000000003/inventories
    data: {resource_provider_generation: 0, inventories: {PGPU: {total: 1}}}

  - name: create gpu-1
    POST: /resource_providers
    data: {name: gpu-1, uuid: *gpu-1, parent_provider_uuid: *switch-0}

  - name: set the inventories of gpu-1
    PUT: /resource_providers/00000000-0000-4000-8000-000000000004/inventories
    data: {resource_provider_generation: 0, inventories: {PGPU: {total: 1}}}

  - name: create nic-0
    POST: /resource_providers
    data: {name: nic-0, uuid: *nic-0, parent_provider_uuid: *switch-0}

  - name: set the inventories of nic-0
    PUT: /resource_providers/00000000-0000-4000-8000-000000000005/inventories
    data: {resource_provider_generation: 0, inventories: {SRIOV_NET_VF: {total: 8}}}

  - name: create switch-1
    POST: /resource_providers
    data: {name: switch-1, uuid: *switch-1, parent_provider_uuid: *host}

  - name: set the traits of switch-1
    PUT: /resource_providers/00000000-0000-4000-8000-000000000006/traits
    data: {resource_provider_generation: 0, traits: [CUSTOM_PCIE_SWITCH]}

  - name: create gpu-2
    POST: /resource_providers
    data: {name: gpu-2, uuid: *gpu-2, parent_provider_uuid: *switch-1}

  - name: set the inventories of gpu-2
    PUT: /resource_providers/00000000-0000-4000-8000-000000000007/inventories
    data: {resource_provider_generation: 0, inventories: {PGPU: {total: 1}}}

  - name: create gpu-3
    POST: /resource_providers
    data: {name: gpu-3, uuid: *gpu-3, parent_provider_uuid: *switch-1}

  - name: set the inventories of gpu-3
    PUT: /resource_providers/00000000-0000-4000-8000-000000000008/inventories
    data: {resource_provider_generation: 0, inventories: {PGPU: {total: 1}}}

  - name: one amount is never split
    GET: /allocation_candidates?resources=VCPU:8,PGPU:2
    response_json_paths:
      $.allocation_requests.`len`: 0

  - name: a group for each GPU gives every pair
    GET: /allocation_candidates?resources=VCPU:8&resources1=PGPU:1&resources2=PGPU:1
    response_json_paths:
      $.allocation_requests.`len`: 6

  - name: earlier versions give each pair twice
    GET: /allocation_candidates?resources=VCPU:8&resources1=PGPU:1&resources2=PGPU:1&group_policy=isolate
    request_headers: {openstack-api-version: placement 1.39}
    response_json_paths:
      $.allocation_requests.`len`: 12

  - name: two under one switch
    GET: /allocation_candidates?resources=VCPU:8&resources1=PGPU:1&resources2=PGPU:1&required_switch=CUSTOM_PCIE_SWITCH&same_subtree=_switch,1,2
    response_json_paths:
      $.allocation_requests.`len`: 2

  - name: and a NIC beside them
    GET: /allocation_candidates?resources=VCPU:8&resources1=PGPU:1&resources2=PGPU:1&resources_nic=SRIOV_NET_VF:1&required_switch=CUSTOM_PCIE_SWITCH&same_subtree=_switch,1,2,_nic
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *host : {resources: {VCPU: 8}}
        *gpu-0 : {resources: {PGPU: 1}}
        *gpu-1 : {resources: {PGPU: 1}}
        *nic-0 : {resources: {SRIOV_NET_VF: 1}}
