# The manual's modelling guide: quantities and qualities.

vars:
  - &host 00000000-0000-4000-8000-000000000001
  - &slow-gpu 00000000-0000-4000-8000-000000000002
  - &fast-gpu 00000000-0000-4000-8000-000000000003

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.101

tests:
  - name: create CUSTOM_GPU_10GHZ
    PUT: /traits/CUSTOM_GPU_10GHZ
    status: 201

  - name: create CUSTOM_GPU_5GHZ
    PUT: /traits/CUSTOM_GPU_5GHZ
    status: 201

  - name: create host
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: create slow-gpu
    POST: /resource_providers
    data: {name: slow-gpu, uuid: *slow-gpu, parent_provider_uuid: *host}

  - name: set the inventories of slow-gpu
    PUT: /resource_providers/00000000-0000-4000-8000-000000000002/inventories
    data:
      resource_provider_generation: 0
      inventories: {PGPU: {total: 1}}

  - name: set the traits of slow-gpu
    PUT: /resource_providers/00000000-0000-4000-8000-000000000002/traits
    data:
      resource_provider_generation: 1
      traits: [CUSTOM_GPU_5GHZ]

  - name: create fast-gpu
    POST: /resource_providers
    data: {name: fast-gpu, uuid: *fast-gpu, parent_provider_uuid: *host}

  - name: set the inventories of fast-gpu
    PUT: /resource_providers/00000000-0000-4000-8000-000000000003/inventories
    data:
      resource_provider_generation: 0
      inventories: {PGPU: {total: 1}}

  - name: set the traits of fast-gpu
    PUT: /resource_providers/00000000-0000-4000-8000-000000000003/traits
    data:
      resource_provider_generation: 1
      traits: [CUSTOM_GPU_5GHZ, CUSTOM_GPU_10GHZ]

  - name: at least 5 GHz
    GET: /allocation_candidates?resources=PGPU:1&required=CUSTOM_GPU_5GHZ
    response_json_paths:
      $.allocation_requests.`len`: 2
      $.allocation_requests[0].allocations:
        *slow-gpu : {resources: {PGPU: 1}}
      $.allocation_requests[1].allocations:
        *fast-gpu : {resources: {PGPU: 1}}

  - name: at least 10 GHz
    GET: /allocation_candidates?resources=PGPU:1&required=CUSTOM_GPU_10GHZ
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *fast-gpu : {resources: {PGPU: 1}}

  - name: at least 5 and under 10
    GET: /allocation_candidates?resources=PGPU:1&required=CUSTOM_GPU_5GHZ,!CUSTOM_GPU_10GHZ
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.allocation_requests[0].allocations:
        *slow-gpu : {resources: {PGPU: 1}}
