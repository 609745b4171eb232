# The manual's modelling guide: shared storage.

vars:
  - &host-a 00000000-0000-4000-8000-000000000001
  - &host-b 00000000-0000-4000-8000-000000000002
  - &host-c 00000000-0000-4000-8000-000000000003
  - &pool 00000000-0000-4000-8000-000000000004

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.101

tests:
  - name: create host-a
    POST: /resource_providers
    data: {name: host-a, uuid: *host-a}

  - name: set the inventories of host-a
    PUT: /resource_providers/00000000-0000-4000-8000-000000000001/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 16}}

  - name: set the aggregates of host-a
    PUT: /resource_providers/00000000-0000-4000-8000-000000000001/aggregates
    data:
      resource_provider_generation: 1
      aggregates: [aaaaaaaa-0000-4000-8000-000000000001]

  - name: create host-b
    POST: /resource_providers
    data: {name: host-b, uuid: *host-b}

  - name: set the inventories of host-b
    PUT: /resource_providers/00000000-0000-4000-8000-000000000002/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 16}, DISK_GB: {total: 500}}

  - name: set the aggregates of host-b
    PUT: /resource_providers/00000000-0000-4000-8000-000000000002/aggregates
    data:
      resource_provider_generation: 1
      aggregates: [aaaaaaaa-0000-4000-8000-000000000001]

  - name: create host-c
    POST: /resource_providers
    data: {name: host-c, uuid: *host-c}

  - name: set the inventories of host-c
    PUT: /resource_providers/00000000-0000-4000-8000-000000000003/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 16}}

  - name: create pool
    POST: /resource_providers
    data: {name: pool, uuid: *pool}

  - name: set the inventories of pool
    PUT: /resource_providers/00000000-0000-4000-8000-000000000004/inventories
    data:
      resource_provider_generation: 0
      inventories: {DISK_GB: {total: 10000}}

  - name: set the traits of pool
    PUT: /resource_providers/00000000-0000-4000-8000-000000000004/traits
    data:
      resource_provider_generation: 1
      traits: [MISC_SHARES_VIA_AGGREGATE]

  - name: set the aggregates of pool
    PUT: /resource_providers/00000000-0000-4000-8000-000000000004/aggregates
    data:
      resource_provider_generation: 2
      aggregates: [aaaaaaaa-0000-4000-8000-000000000001]

  - name: the request does not say where the disk is
    GET: /allocation_candidates?resources=VCPU:2,DISK_GB:100
    response_json_paths:
      $.allocation_requests.`len`: 3
      $.allocation_requests[0].allocations:
        *host-a : {resources: {VCPU: 2}}
        *pool : {resources: {DISK_GB: 100}}
      $.allocation_requests[1].allocations:
        *host-b : {resources: {VCPU: 2, DISK_GB: 100}}
      $.allocation_requests[2].allocations:
        *host-b : {resources: {VCPU: 2}}
        *pool : {resources: {DISK_GB: 100}}

  - name: local disk only
    GET: /allocation_candidates?resources=VCPU:2,DISK_GB:100&required=!MISC_SHARES_VIA_AGGREGATE
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *host-b : {resources: {VCPU: 2, DISK_GB: 100}}

  - name: the listing has hosts whose disk is in the pool
    GET: /resource_providers?resources=VCPU:2,DISK_GB:100
    response_json_paths:
      $.resource_providers[*].name: [host-a, host-b]

  - name: but not before 1.101
    GET: /resource_providers?resources=VCPU:2,DISK_GB:100
    request_headers: {openstack-api-version: placement 1.39}
    response_json_paths:
      $.resource_providers[*].name: host-b
