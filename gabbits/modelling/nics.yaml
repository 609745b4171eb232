# The manual's modelling guide: NICs and bandwidth.

vars:
  - &host 00000000-0000-4000-8000-000000000001
  - &cell-0 00000000-0000-4000-8000-000000000002
  - &nic-0 00000000-0000-4000-8000-000000000003
  - &nic-1 00000000-0000-4000-8000-000000000004
  - &cell-1 00000000-0000-4000-8000-000000000005
  - &nic-2 00000000-0000-4000-8000-000000000006

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.101

tests:
  - name: create CUSTOM_PRIVATE
    PUT: /traits/CUSTOM_PRIVATE
    status: 201

  - name: create CUSTOM_PUBLIC
    PUT: /traits/CUSTOM_PUBLIC
    status: 201

  - name: create host
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: create cell-0
    POST: /resource_providers
    data: {name: cell-0, uuid: *cell-0, parent_provider_uuid: *host}

  - name: set the inventories of cell-0
    PUT: /resource_providers/00000000-0000-4000-8000-000000000002/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 8}}

  - name: set the traits of cell-0
    PUT: /resource_providers/00000000-0000-4000-8000-000000000002/traits
    data:
      resource_provider_generation: 1
      traits: [HW_NUMA_ROOT]

  - name: create nic-0
    POST: /resource_providers
    data: {name: nic-0, uuid: *nic-0, parent_provider_uuid: *cell-0}

  - name: set the inventories of nic-0
    PUT: /resource_providers/00000000-0000-4000-8000-000000000003/inventories
    data:
      resource_provider_generation: 0
      inventories: {SRIOV_NET_VF: {total: 8}, NET_BW_EGR_KILOBIT_PER_SEC: {total: 10000000}}

  - name: set the traits of nic-0
    PUT: /resource_providers/00000000-0000-4000-8000-000000000003/traits
    data:
      resource_provider_generation: 1
      traits: [CUSTOM_PUBLIC]

  - name: create nic-1
    POST: /resource_providers
    data: {name: nic-1, uuid: *nic-1, parent_provider_uuid: *cell-0}

  - name: set the inventories of nic-1
    PUT: /resource_providers/00000000-0000-4000-8000-000000000004/inventories
    data:
      resource_provider_generation: 0
      inventories: {SRIOV_NET_VF: {total: 8}, NET_BW_EGR_KILOBIT_PER_SEC: {total: 10000000}}

  - name: set the traits of nic-1
    PUT: /resource_providers/00000000-0000-4000-8000-000000000004/traits
    data:
      resource_provider_generation: 1
      traits: [CUSTOM_PRIVATE]

  - name: create cell-1
    POST: /resource_providers
    data: {name: cell-1, uuid: *cell-1, parent_provider_uuid: *host}

  - name: set the inventories of cell-1
    PUT: /resource_providers/00000000-0000-4000-8000-000000000005/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 8}}

  - name: set the traits of cell-1
    PUT: /resource_providers/00000000-0000-4000-8000-000000000005/traits
    data:
      resource_provider_generation: 1
      traits: [HW_NUMA_ROOT]

  - name: create nic-2
    POST: /resource_providers
    data: {name: nic-2, uuid: *nic-2, parent_provider_uuid: *cell-1}

  - name: set the inventories of nic-2
    PUT: /resource_providers/00000000-0000-4000-8000-000000000006/inventories
    data:
      resource_provider_generation: 0
      inventories: {SRIOV_NET_VF: {total: 8}, NET_BW_EGR_KILOBIT_PER_SEC: {total: 10000000}}

  - name: set the traits of nic-2
    PUT: /resource_providers/00000000-0000-4000-8000-000000000006/traits
    data:
      resource_provider_generation: 1
      traits: [CUSTOM_PRIVATE]

  - name: a port and the cores of its own cell
    GET: /allocation_candidates?resources_cpu=VCPU:2&resources_port=SRIOV_NET_VF:1,NET_BW_EGR_KILOBIT_PER_SEC:1000000&required_port=CUSTOM_PUBLIC&same_subtree=_cpu,_port
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *cell-0 : {resources: {VCPU: 2}}
        *nic-0 : {resources: {SRIOV_NET_VF: 1, NET_BW_EGR_KILOBIT_PER_SEC: 1000000}}

  - name: without same_subtree either cell will do
    GET: /allocation_candidates?resources_cpu=VCPU:2&resources_port=SRIOV_NET_VF:1,NET_BW_EGR_KILOBIT_PER_SEC:1000000&required_port=CUSTOM_PUBLIC
    response_json_paths:
      $.allocation_requests.`len`: 2
      $.allocation_requests[0].allocations:
        *cell-0 : {resources: {VCPU: 2}}
        *nic-0 : {resources: {SRIOV_NET_VF: 1, NET_BW_EGR_KILOBIT_PER_SEC: 1000000}}
      $.allocation_requests[1].allocations:
        *cell-1 : {resources: {VCPU: 2}}
        *nic-0 : {resources: {SRIOV_NET_VF: 1, NET_BW_EGR_KILOBIT_PER_SEC: 1000000}}

  - name: two NICs of one cell
    GET: /allocation_candidates?resources_a=SRIOV_NET_VF:1&resources_b=SRIOV_NET_VF:1&required_cell=HW_NUMA_ROOT&same_subtree=_cell,_a,_b
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *nic-0 : {resources: {SRIOV_NET_VF: 1}}
        *nic-1 : {resources: {SRIOV_NET_VF: 1}}

  - name: siblings need the group for their parent
    GET: /allocation_candidates?resources_a=SRIOV_NET_VF:1&resources_b=SRIOV_NET_VF:1&same_subtree=_a,_b
    response_json_paths:
      $.allocation_requests.`len`: 0
