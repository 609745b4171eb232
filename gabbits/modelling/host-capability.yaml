# The manual's modelling guide: a capability of the host.

vars:
  - &new-host 00000000-0000-4000-8000-000000000001
  - &new-cell 00000000-0000-4000-8000-000000000002
  - &old-host 00000000-0000-4000-8000-000000000003
  - &old-cell 00000000-0000-4000-8000-000000000004

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.101

tests:
  - name: create new-host
    POST: /resource_providers
    data: {name: new-host, uuid: *new-host}

  - name: set the traits of new-host
    PUT: /resource_providers/00000000-0000-4000-8000-000000000001/traits
    data:
      resource_provider_generation: 0
      traits: [COMPUTE_VOLUME_MULTI_ATTACH]

  - name: create new-cell
    POST: /resource_providers
    data: {name: new-cell, uuid: *new-cell, parent_provider_uuid: *new-host}

  - name: set the inventories of new-cell
    PUT: /resource_providers/00000000-0000-4000-8000-000000000002/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 8}}

  - name: create old-host
    POST: /resource_providers
    data: {name: old-host, uuid: *old-host}

  - name: create old-cell
    POST: /resource_providers
    data: {name: old-cell, uuid: *old-cell, parent_provider_uuid: *old-host}

  - name: set the inventories of old-cell
    PUT: /resource_providers/00000000-0000-4000-8000-000000000004/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 8}}

  - name: root_required asks the root
    GET: /allocation_candidates?resources=VCPU:2&root_required=COMPUTE_VOLUME_MULTI_ATTACH
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *new-cell : {resources: {VCPU: 2}}

  - name: required asks the providers of resources
    GET: /allocation_candidates?resources=VCPU:2&required=COMPUTE_VOLUME_MULTI_ATTACH
    response_json_paths:
      $.allocation_requests.`len`: 0
