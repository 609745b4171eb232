# The manual's modelling guide: NUMA cells under a host's aggregate.

vars:
  - &host 00000000-0000-4000-8000-000000000001
  - &cell-0 00000000-0000-4000-8000-000000000002
  - &cell-1 00000000-0000-4000-8000-000000000003

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.101

tests:
  - name: create host
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: set the aggregates of host
    PUT: /resource_providers/00000000-0000-4000-8000-000000000001/aggregates
    data:
      resource_provider_generation: 0
      aggregates: [aaaaaaaa-0000-4000-8000-000000000002]

  - name: create cell-0
    POST: /resource_providers
    data: {name: cell-0, uuid: *cell-0, parent_provider_uuid: *host}

  - name: set the inventories of cell-0
    PUT: /resource_providers/00000000-0000-4000-8000-000000000002/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 4}}

  - name: create cell-1
    POST: /resource_providers
    data: {name: cell-1, uuid: *cell-1, parent_provider_uuid: *host}

  - name: set the inventories of cell-1
    PUT: /resource_providers/00000000-0000-4000-8000-000000000003/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 4}}

  - name: either cell will do
    GET: /allocation_candidates?resources=VCPU:2&member_of=aaaaaaaa-0000-4000-8000-000000000002
    response_json_paths:
      $.allocation_requests.`len`: 2
      $.allocation_requests[0].allocations:
        *cell-0 : {resources: {VCPU: 2}}
      $.allocation_requests[1].allocations:
        *cell-1 : {resources: {VCPU: 2}}

  - name: two like groups give one candidate
    GET: /allocation_candidates?resources1=VCPU:1&member_of1=aaaaaaaa-0000-4000-8000-000000000002&resources2=VCPU:1&member_of2=aaaaaaaa-0000-4000-8000-000000000002
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *cell-0 : {resources: {VCPU: 1}}
        *cell-1 : {resources: {VCPU: 1}}

  - name: before 1.101 a suffixed group does not see the aggregates of the root
    GET: /allocation_candidates?resources1=VCPU:1&member_of1=aaaaaaaa-0000-4000-8000-000000000002
    request_headers: {openstack-api-version: placement 1.39}
    response_json_paths:
      $.allocation_requests.`len`: 0

  - name: an amount is never split
    GET: /allocation_candidates?resources=VCPU:6
    response_json_paths:
      $.allocation_requests.`len`: 0

  - name: unless the request splits it
    GET: /allocation_candidates?resources1=VCPU:3&resources2=VCPU:3
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *cell-0 : {resources: {VCPU: 3}}
        *cell-1 : {resources: {VCPU: 3}}
