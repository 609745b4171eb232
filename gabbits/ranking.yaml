# From 1.101 a search can be ranked, and can count one consumer's holdings as free.

vars:
  - &small 11111111-1111-1111-1111-111111111111
  - &large 22222222-2222-2222-2222-222222222222

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.101

tests:
  - name: create the small host
    POST: /resource_providers
    data: {name: small, uuid: *small}

  - name: give the small host 4 VCPU
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 4}}}

  - name: create the large host
    POST: /resource_providers
    data: {name: large, uuid: *large}

  - name: give the large host 8 VCPU
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 8}}}

  - name: an unranked candidate has no score
    GET: /allocation_candidates?resources=VCPU:2
    response_json_paths:
      $.allocation_requests[0].`len`: 2

  - name: spread puts the most room left first
    GET: /allocation_candidates?resources=VCPU:2&order=spread
    response_json_paths:
      $.allocation_requests[*].score: [0.75, 0.5]
      $.allocation_requests[0].mappings: {"": [*large]}

  - name: pack puts the least first
    GET: /allocation_candidates?resources=VCPU:2&order=pack
    response_json_paths:
      $.allocation_requests[*].score: [0.5, 0.25]
      $.allocation_requests[0].mappings: {"": [*small]}

  - name: random gives every host
    GET: /allocation_candidates?resources=VCPU:2&order=random
    response_json_paths:
      $.allocation_requests.`len`: 2

  - name: limit comes after ranking, and prunes the summaries
    GET: /allocation_candidates?resources=VCPU:2&order=spread&limit=1
    response_json_paths:
      $.provider_summaries.`len`: 1
      $.provider_summaries..root_provider_uuid: *large

  - name: a candidate can be claimed with its score
    PUT: /allocations/aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    data:
      allocations: {*large : {resources: {VCPU: 2}}}
      mappings: {"": [*large]}
      score: 0.75
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 204

  - name: the whole host is no longer on offer
    GET: /allocation_candidates?resources=VCPU:8
    response_json_paths:
      $.allocation_requests: []

  - name: except to the consumer that is there
    GET: /allocation_candidates?resources=VCPU:8&replacing=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    response_json_paths:
      $.allocation_requests.`len`: 1

  - name: an unknown order is refused with the choices
    GET: /allocation_candidates?resources=VCPU:2&order=best
    status: 400
    response_json_paths:
      $.errors[0].detail: /order.*best.*pack, random, roomiest, spread/

  - name: so is an empty one
    GET: /allocation_candidates?resources=VCPU:2&order=
    status: 400
    response_json_paths:
      $.errors[0].detail: /order/

  - name: order is given once
    GET: /allocation_candidates?resources=VCPU:2&order=pack&order=spread
    status: 400
    response_json_paths:
      $.errors[0].detail: /order/

  - name: replacing is a UUID
    GET: /allocation_candidates?resources=VCPU:2&replacing=vm
    status: 400
    response_json_paths:
      $.errors[0].detail: /replacing/

  - name: a workload has no spaces
    GET: /allocation_candidates?resources=VCPU:2&workload=my%20app
    status: 400
    response_json_paths:
      $.errors[0].detail: /workload/

  - name: 1.39 has no order
    GET: /allocation_candidates?resources=VCPU:2&order=pack
    request_headers: {openstack-api-version: placement 1.39}
    status: 400
    response_json_paths:
      $.errors[0].detail: /order/

  - name: 1.39 has no workload
    GET: /allocation_candidates?resources=VCPU:2&workload=web
    request_headers: {openstack-api-version: placement 1.39}
    status: 400
    response_json_paths:
      $.errors[0].detail: /workload/

  - name: 1.39 has no replacing
    GET: /allocation_candidates?resources=VCPU:2&replacing=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    request_headers: {openstack-api-version: placement 1.39}
    status: 400
    response_json_paths:
      $.errors[0].detail: /replacing/
