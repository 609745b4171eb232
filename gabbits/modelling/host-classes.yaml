# The manual's modelling guide: a flavor for a class of hosts.

vars:
  - &gold-host 00000000-0000-4000-8000-000000000001
  - &plain-host 00000000-0000-4000-8000-000000000002

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.101

tests:
  - name: create CUSTOM_GOLD
    PUT: /traits/CUSTOM_GOLD
    status: 201

  - name: create gold-host
    POST: /resource_providers
    data: {name: gold-host, uuid: *gold-host}

  - name: set the inventories of gold-host
    PUT: /resource_providers/00000000-0000-4000-8000-000000000001/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 16}}

  - name: set the traits of gold-host
    PUT: /resource_providers/00000000-0000-4000-8000-000000000001/traits
    data:
      resource_provider_generation: 1
      traits: [CUSTOM_GOLD]

  - name: set the aggregates of gold-host
    PUT: /resource_providers/00000000-0000-4000-8000-000000000001/aggregates
    data:
      resource_provider_generation: 2
      aggregates: [aaaaaaaa-0000-4000-8000-000000000003]

  - name: create plain-host
    POST: /resource_providers
    data: {name: plain-host, uuid: *plain-host}

  - name: set the inventories of plain-host
    PUT: /resource_providers/00000000-0000-4000-8000-000000000002/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 16}}

  - name: by trait
    GET: /allocation_candidates?resources=VCPU:2&root_required=CUSTOM_GOLD
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *gold-host : {resources: {VCPU: 2}}

  - name: by aggregate
    GET: /allocation_candidates?resources=VCPU:2&member_of=aaaaaaaa-0000-4000-8000-000000000003
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *gold-host : {resources: {VCPU: 2}}

  - name: neither keeps other requests out
    GET: /allocation_candidates?resources=VCPU:2
    response_json_paths:
      $.allocation_requests.`len`: 2
      $.allocation_requests[0].allocations:
        *gold-host : {resources: {VCPU: 2}}
      $.allocation_requests[1].allocations:
        *plain-host : {resources: {VCPU: 2}}

  - name: they must forbid the trait
    GET: /allocation_candidates?resources=VCPU:2&root_required=!CUSTOM_GOLD
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *plain-host : {resources: {VCPU: 2}}

  - name: or the aggregate
    GET: /allocation_candidates?resources=VCPU:2&member_of=!aaaaaaaa-0000-4000-8000-000000000003
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *plain-host : {resources: {VCPU: 2}}
