# POST /placements chooses hosts and claims them in one call.

vars:
  - &small 11111111-1111-1111-1111-111111111111
  - &large 22222222-2222-2222-2222-222222222222
  - &vm aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
  - &second_vm bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
  - &body
    request: resources=VCPU:3
    consumers: [*vm]
    project_id: alpha
    user_id: ann
    consumer_type: INSTANCE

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

  - name: a dry run only chooses
    POST: /placements
    data: {<<: *body, dry_run: true}
    response_json_paths:
      $.placements:
        *vm :
          root_provider_uuid: *large
          allocations: {*large : {resources: {VCPU: 3}}}
          mappings: {"": [*large]}
          score: 0.625

  - name: a batch that is too big says how many would fit
    POST: /placements
    data: {<<: *body, request: "resources=VCPU:5", consumers: [*vm, *second_vm]}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.no_valid_host
      $.errors[0].fitted: 1
      $.errors[0].explanation.steps[*].filter: [resources=VCPU:5, consumers=2]

  - name: neither has claimed anything
    GET: /usages?project_id=alpha
    response_json_paths:
      $.usages: {}

  - name: place two, with every option and a request that is percent-encoded
    POST: /placements
    data:
      <<: *body
      request: ?resources=VCPU%3A3&root_required=%21COMPUTE_STATUS_DISABLED
      consumers: [*vm, *second_vm]
      workload: batch
      order: pack
      selection: first_hosts
      host_subset_size: 1
      dry_run: false
    response_json_paths:
      $.placements["aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"].root_provider_uuid: *small
      $.placements["bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb"].root_provider_uuid: *large

  - name: they are ordinary consumers
    GET: /allocations/aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    response_json_paths:
      $:
        allocations: {*small : {resources: {VCPU: 3}, generation: 2}}
        project_id: alpha
        user_id: ann
        consumer_type: INSTANCE
        consumer_generation: 1
        workload: batch

  - name: a request that is sent again cannot claim twice
    POST: /placements
    data: *body
    status: 409
    response_json_paths:
      $.errors[0].detail: /already holds allocations/

  - name: 1.39 has no such route
    POST: /placements
    request_headers: {openstack-api-version: placement 1.39}
    data: *body
    status: 404
    response_json_paths:
      $.errors[0].detail: /1.101/

  - name: a project member may not place
    POST: /placements
    request_headers: {x-auth-token: ann, x-roles: member}
    data: *body
    status: 403
    response_json_paths:
      $.errors[0].detail: /placement:placements:create/

  - name: a field is missing
    POST: /placements
    data: {request: "resources=VCPU:1", consumers: [*vm], project_id: alpha, user_id: ann}
    status: 400
    response_json_paths:
      $.errors[0].detail: /consumer_type/

  - name: a field is unknown
    POST: /placements
    data: {<<: *body, count: 2}
    status: 400
    response_json_paths:
      $.errors[0].detail: /count/

  - name: no consumers
    POST: /placements
    data: {<<: *body, consumers: []}
    status: 400
    response_json_paths:
      $.errors[0].detail: /consumers/

  - name: a consumer that is not a UUID
    POST: /placements
    data: {<<: *body, consumers: [vm]}
    status: 400
    response_json_paths:
      $.errors[0].detail: /vm.*consumers/

  - name: one consumer in two spellings
    POST: /placements
    data: {<<: *body, consumers: [*vm, AAAAAAAA-AAAA-AAAA-AAAA-AAAAAAAAAAAA]}
    status: 400
    response_json_paths:
      $.errors[0].detail: /twice.*consumers/

  - name: a request that is not a string
    POST: /placements
    data: {<<: *body, request: {resources: VCPU}}
    status: 400
    response_json_paths:
      $.errors[0].detail: /request/

  - name: an empty request
    POST: /placements
    data: {<<: *body, request: ""}
    status: 400
    response_json_paths:
      $.errors[0].detail: /^request.*resources/

  - name: a malformed request
    POST: /placements
    data: {<<: *body, request: resources=VCPU}
    status: 400
    response_json_paths:
      $.errors[0].detail: /^request.*resources/

  - name: a request with a limit
    POST: /placements
    data: {<<: *body, request: "resources=VCPU:1&limit=1"}
    status: 400
    response_json_paths:
      $.errors[0].detail: /^request.*limit/

  - name: a request for an unknown class
    POST: /placements
    data: {<<: *body, request: "resources=CUSTOM_NONE:1"}
    status: 400
    response_json_paths:
      $.errors[0].detail: /^request.*CUSTOM_NONE/

  - name: an unknown order
    POST: /placements
    data: {<<: *body, order: best}
    status: 400
    response_json_paths:
      $.errors[0].detail: /order.*pack, random, roomiest, spread/

  - name: an unknown selection
    POST: /placements
    data: {<<: *body, selection: best}
    status: 400
    response_json_paths:
      $.errors[0].detail: /selection.*first_hosts, reweigh/

  - name: a subset of no hosts
    POST: /placements
    data: {<<: *body, host_subset_size: 0}
    status: 400
    response_json_paths:
      $.errors[0].detail: /host_subset_size/

  - name: a workload with a space
    POST: /placements
    data: {<<: *body, workload: my app}
    status: 400
    response_json_paths:
      $.errors[0].detail: /workload/

  - name: a dry_run that is not a boolean
    POST: /placements
    data: {<<: *body, dry_run: "false"}
    status: 400
    response_json_paths:
      $.errors[0].detail: /dry_run/

  - name: an empty project
    POST: /placements
    data: {<<: *body, project_id: ""}
    status: 400
    response_json_paths:
      $.errors[0].detail: /project_id/
