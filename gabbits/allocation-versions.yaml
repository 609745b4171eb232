# How the bodies of allocations change from version to version.

vars:
  - &host 11111111-1111-1111-1111-111111111111
  - &vm cccccccc-cccc-cccc-cccc-cccccccccccc

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.39

tests:
  - name: create a host
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: stock it
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 8}}}

  - name: before 1.8 a claim cannot name an owner
    PUT: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    request_headers: {openstack-api-version: placement 1.7}
    data:
      allocations: [{resource_provider: {uuid: *host}, resources: {VCPU: 1}}]
      project_id: alpha
      user_id: ann
    status: 400

  - name: it is only a list
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.7}
    data: {allocations: [{resource_provider: {uuid: *host}, resources: {VCPU: 1}}]}
    status: 204

  - name: before 1.12 a read shows no owner
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.11}
    response_json_paths:
      $: {allocations: {*host : {resources: {VCPU: 1}, generation: 2}}}

  - name: from 1.12 it does, here the placeholder
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.12}
    response_json_paths:
      $.`len`: 3
      $.project_id: 00000000-0000-0000-0000-000000000000
      $.user_id: 00000000-0000-0000-0000-000000000000

  - name: from 1.8 the owner is required
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.8}
    data: {allocations: [{resource_provider: {uuid: *host}, resources: {VCPU: 1}}]}
    status: 400
    response_json_paths:
      $.errors[0].detail: /project_id|user_id/

  - name: up to 1.11 the claim is still a list
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.11}
    data:
      allocations: [{resource_provider: {uuid: *host}, resources: {VCPU: 2}}]
      project_id: alpha
      user_id: ann
    status: 204

  - name: and not an object
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.11}
    data: {allocations: {*host : {resources: {VCPU: 3}}}, project_id: alpha, user_id: ann}
    status: 400

  - name: from 1.12 it is an object
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.12}
    data: {allocations: {*host : {resources: {VCPU: 3}}}, project_id: alpha, user_id: ann}
    status: 204

  - name: and not a list
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.12}
    data:
      allocations: [{resource_provider: {uuid: *host}, resources: {VCPU: 2}}]
      project_id: alpha
      user_id: ann
    status: 400

  - name: before 1.28 it cannot be empty
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.27}
    data: {allocations: {}, project_id: alpha, user_id: ann}
    status: 400

  - name: or carry a consumer generation
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.27}
    data:
      allocations: {*host : {resources: {VCPU: 3}}}
      project_id: alpha
      user_id: ann
      consumer_generation: 3
    status: 400

  - name: and a read shows none
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.27}
    response_json_paths:
      $.`len`: 3

  - name: 1.28 shows it, and the older writes have counted
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.28}
    response_json_paths:
      $.consumer_generation: 3

  - name: from 1.28 it is required
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.28}
    data: {allocations: {*host : {resources: {VCPU: 3}}}, project_id: alpha, user_id: ann}
    status: 400
    response_json_paths:
      $.errors[0].detail: /consumer_generation/

  - name: before 1.34 mappings are refused
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.33}
    data:
      allocations: {*host : {resources: {VCPU: 3}}}
      mappings: {"": [*host]}
      project_id: alpha
      user_id: ann
      consumer_generation: 3
    status: 400

  - name: from 1.34 they are accepted
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.34}
    data:
      allocations: {*host : {resources: {VCPU: 3}}}
      mappings: {"": [*host]}
      project_id: alpha
      user_id: ann
      consumer_generation: 3
    status: 204

  - name: they are not stored, and 1.37 shows no type
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.37}
    response_json_paths:
      $:
        allocations: {*host : {resources: {VCPU: 3}, generation: 5}}
        project_id: alpha
        user_id: ann
        consumer_generation: 4

  - name: 1.38 shows that the type is unknown
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.38}
    response_json_paths:
      $.consumer_type: unknown

  - name: which is not a type that can be written
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.38}
    data: $RESPONSE['$']
    status: 400

  - name: before 1.38 no type can be written
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.37}
    data:
      allocations: {*host : {resources: {VCPU: 3}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: 4
    status: 400

  - name: from 1.38 one is required
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.38}
    data:
      allocations: {*host : {resources: {VCPU: 3}}}
      project_id: alpha
      user_id: ann
      consumer_generation: 4
    status: 400
    response_json_paths:
      $.errors[0].detail: /consumer_type/

  - name: set the type
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.38}
    data:
      allocations: {*host : {resources: {VCPU: 3}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: 4
    status: 204

  - name: write as an older client
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.28}
    data:
      allocations: {*host : {resources: {VCPU: 4}}}
      project_id: alpha
      user_id: ann
      consumer_generation: 5
    status: 204

  - name: the type is kept
    GET: $LAST_URL
    response_json_paths:
      $.consumer_type: INSTANCE

  - name: before 1.28 a provider's allocations show no consumer generation
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/allocations
    request_headers: {openstack-api-version: placement 1.27}
    response_json_paths:
      $.allocations: {*vm : {resources: {VCPU: 4}}}

  - name: from 1.28 they do
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.28}
    response_json_paths:
      $.allocations: {*vm : {resources: {VCPU: 4}, consumer_generation: 6}}
