# Groups in POST /placements, GET /headroom and POST /drain_plans.

vars:
  - &small 11111111-1111-1111-1111-111111111111
  - &large 22222222-2222-2222-2222-222222222222
  - &web aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
  - &db bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
  - &owner {project_id: alpha, user_id: ann, consumer_type: INSTANCE}
  - &webs {request: "resources=VCPU:3", consumers: [*web], workload: web}
  - &dbs {request: "resources=VCPU:6", consumers: [*db]}

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.102

tests:
  - name: an empty fleet has no headroom
    GET: /headroom?resources=VCPU:1
    response_json_paths: {$.count: 0, $.hosts: 0, $.exact: true}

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

  - name: headroom counts whole consumers on each host
    GET: /headroom?resources=VCPU:3
    response_json_paths:
      $.count: 3
      $.hosts: 2
      $.exact: true
      $.explanation.message: /2 run out of VCPU/

  - name: headroom is new in 1.102
    GET: /headroom?resources=VCPU:3
    request_headers: {openstack-api-version: placement 1.101}
    status: 404

  - name: headroom is for operators
    GET: /headroom?resources=VCPU:3
    request_headers: {x-auth-token: "ann:alpha", x-roles: member}
    status: 403

  - name: headroom needs resources
    GET: /headroom?workload=web
    status: 400
    response_json_paths:
      $.errors[0].code: placement.query.missing_value

  - name: headroom takes no limit
    GET: /headroom?resources=VCPU:3&limit=1
    status: 400

  - name: groups are new in 1.102
    POST: /placements
    request_headers: {openstack-api-version: placement 1.101}
    data: {<<: *owner, groups: [*webs]}
    status: 400
    response_json_paths:
      $.errors[0].detail: /groups/

  - name: groups stand in place of a workload
    POST: /placements
    data: {<<: *owner, groups: [*webs], workload: web}
    status: 400
    response_json_paths:
      $.errors[0].detail: /groups.*in place of.*workload/

  - name: without groups there must be a request
    POST: /placements
    data: {<<: *owner, consumers: [*web]}
    status: 400
    response_json_paths:
      $.errors[0].detail: /request/

  - name: there must be a group
    POST: /placements
    data: {<<: *owner, groups: []}
    status: 400

  - name: a consumer is in one group only
    POST: /placements
    data: {<<: *owner, groups: [*webs, {<<: *dbs, consumers: [AAAAAAAA-AAAA-AAAA-AAAA-AAAAAAAAAAAA]}]}
    status: 400
    response_json_paths:
      $.errors[0].detail: /given twice/

  - name: a bad request names its group
    POST: /placements
    data: {<<: *owner, groups: [*webs, {<<: *dbs, request: "resources=CUSTOM_NONE:1"}]}
    status: 400
    response_json_paths:
      $.errors[0].detail: /^groups\[1\]\.request.*CUSTOM_NONE/

  - name: one group that does not fit refuses them all
    POST: /placements
    data: {<<: *owner, groups: [*webs, {<<: *dbs, request: "resources=VCPU:9"}]}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.no_valid_host
      $.errors[0].detail: /groups\[1\]/
      $.errors[0].fitted: 1
      $.errors[0].exact: true

  - name: the first group gives way to the second
    POST: /placements
    data: {<<: *owner, groups: [*webs, *dbs]}
    response_json_paths:
      $.placements["aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"].root_provider_uuid: *small
      $.placements["aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"].score: 0.25
      $.placements["bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb"].root_provider_uuid: *large

  - name: each consumer has its group's workload
    GET: /allocations/aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    response_json_paths: {$.workload: web}

  - name: the small host cannot be drained
    POST: /drain_plans
    data: {hosts: [*small]}
    response_json_paths:
      $: {fits: false, exact: true, moves: {}, unplaced: [*web]}

  - name: release the database
    DELETE: /allocations/bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    status: 204

  - name: now it can
    POST: /drain_plans
    data: {hosts: [*small]}
    response_json_paths:
      $:
        fits: true
        exact: true
        moves: {*web : {root_provider_uuid: *large, allocations: {*large : {resources: {VCPU: 3}}}}}
        unplaced: []

  - name: a plan moves nothing
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/usages
    response_json_paths: {$.usages.VCPU: 3}

  - name: plans are new in 1.102
    POST: /drain_plans
    request_headers: {openstack-api-version: placement 1.101}
    data: {hosts: [*small]}
    status: 404

  - name: plans are for operators
    POST: /drain_plans
    request_headers: {x-auth-token: "ann:alpha", x-roles: member}
    data: {hosts: [*small]}
    status: 403

  - name: a plan needs hosts
    POST: /drain_plans
    data: {}
    status: 400
    response_json_paths:
      $.errors[0].detail: /either hosts or member_of/

  - name: but not in both ways
    POST: /drain_plans
    data: {hosts: [*small], member_of: *large}
    status: 400

  - name: a host that does not exist
    POST: /drain_plans
    data: {hosts: [*small, *web]}
    status: 400
    response_json_paths:
      $.errors[0].code: placement.resource_provider.not_found
      $.errors[0].detail: /aaaaaaaa-aaaa/

  - name: an aggregate with no hosts
    POST: /drain_plans
    data: {member_of: *web}
    status: 400
    response_json_paths:
      $.errors[0].detail: /No host/

  - name: a trait that does not exist
    POST: /drain_plans
    data: {hosts: [*large], to: root_required=CUSTOM_NONE}
    status: 400
    response_json_paths:
      $.errors[0].detail: /CUSTOM_NONE/
