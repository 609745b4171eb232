# Workloads, and the rules that keep them apart or together.

vars:
  - &small 11111111-1111-1111-1111-111111111111
  - &large 22222222-2222-2222-2222-222222222222
  - &rule {workloads: [batch, web], policy: soft-anti-affinity}
  - &claim
    allocations: {*large : {resources: {VCPU: 1}}}
    project_id: alpha
    user_id: ann
    consumer_type: INSTANCE
    consumer_generation: null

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

  - name: there are no rules at first
    GET: /affinity_rules
    response_json_paths:
      $: {affinity_rules: []}

  - name: a claim names its workload
    PUT: /allocations/aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    data: {<<: *claim, workload: web}
    status: 204

  - name: which reads show
    GET: $LAST_URL
    response_json_paths:
      $.workload: web

  - name: but not at 1.39
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.39}
    response_json_paths:
      $.`len`: 5

  - name: create a soft rule
    PUT: /affinity_rules/apart
    data: *rule
    status: 201
    response_headers:
      location: /.*\/affinity_rules\/apart$/
    response_json_paths:
      $: {name: apart, workloads: [batch, web], policy: soft-anti-affinity, weight: 1.0, violating_hosts: 0}

  - name: the clean host comes first, whatever the order
    GET: /allocation_candidates?resources=VCPU:2&order=spread&workload=batch
    response_json_paths:
      $.allocation_requests[*].score: [0.5, 0.625]

  - name: a read can be sent back to replace the rule
    PUT: /affinity_rules/apart
    data: {name: apart, workloads: [batch, web], policy: anti-affinity, weight: 2.5, violating_hosts: 0}
    status: 200

  - name: the list has the new one only
    GET: /affinity_rules
    response_json_paths:
      $.affinity_rules:
        - {name: apart, workloads: [batch, web], policy: anti-affinity, weight: 2.5, violating_hosts: 0}

  - name: a hard rule is a step of the explanation
    GET: /allocation_candidates?resources=VCPU:2&workload=batch&explain=true
    response_json_paths:
      $.explanation.steps[-1]: {filter: affinity_rule=apart, remaining: 1}

  - name: it refuses a plain write
    PUT: /allocations/bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    data: {<<: *claim, workload: batch}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.affinity_violation
      $.errors[0].detail: /batch.*anti-affinity rule apart.*web/

  - name: an unknown policy is refused with the choices
    PUT: /affinity_rules/apart
    data: {<<: *rule, policy: apart}
    status: 400
    response_json_paths:
      $.errors[0].detail: /soft-anti-affinity, soft-affinity.*policy/

  - name: one workload is too few
    PUT: /affinity_rules/apart
    data: {<<: *rule, workloads: [web]}
    status: 400
    response_json_paths:
      $.errors[0].detail: /workloads/

  - name: three are too many
    PUT: /affinity_rules/apart
    data: {<<: *rule, workloads: [web, db, batch]}
    status: 400
    response_json_paths:
      $.errors[0].detail: /workloads/

  - name: a workload cannot be empty
    PUT: /affinity_rules/apart
    data: {<<: *rule, workloads: [web, ""]}
    status: 400
    response_json_paths:
      $.errors[0].detail: /workloads/

  - name: a weight is above 0
    PUT: /affinity_rules/apart
    data: {<<: *rule, weight: 0}
    status: 400
    response_json_paths:
      $.errors[0].detail: /weight/

  - name: and is a number
    PUT: /affinity_rules/apart
    data: {<<: *rule, weight: heavy}
    status: 400
    response_json_paths:
      $.errors[0].detail: /weight/

  - name: the name is the path's
    PUT: /affinity_rules/apart
    data: {<<: *rule, name: other}
    status: 400
    response_json_paths:
      $.errors[0].detail: /name/

  - name: an unknown field
    PUT: /affinity_rules/apart
    data: {<<: *rule, project_id: alpha}
    status: 400
    response_json_paths:
      $.errors[0].detail: /project_id/

  - name: a name has no spaces
    PUT: /affinity_rules/my%20rule
    data: *rule
    status: 400
    response_json_paths:
      $.errors[0].detail: /name/

  - name: 1.39 cannot write a workload
    PUT: /allocations/bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    request_headers: {openstack-api-version: placement 1.39}
    data: {<<: *claim, workload: batch}
    status: 400
    response_json_paths:
      $.errors[0].detail: /workload/

  - name: 1.39 has no rules
    GET: /affinity_rules
    request_headers: {openstack-api-version: placement 1.39}
    status: 404
    response_json_paths:
      $.errors[0].detail: /1.101/

  - name: a project member may not list rules
    GET: /affinity_rules
    request_headers: {x-auth-token: ann, x-roles: member}
    status: 403
    response_json_paths:
      $.errors[0].detail: /placement:affinity_rules:list/

  - name: a project member may not show rules
    GET: /affinity_rules/apart
    request_headers: {x-auth-token: ann, x-roles: member}
    status: 403
    response_json_paths:
      $.errors[0].detail: /placement:affinity_rules:show/

  - name: a project member may not update rules
    PUT: /affinity_rules/apart
    request_headers: {x-auth-token: ann, x-roles: member}
    data: *rule
    status: 403
    response_json_paths:
      $.errors[0].detail: /placement:affinity_rules:update/

  - name: a project member may not delete rules
    DELETE: /affinity_rules/apart
    request_headers: {x-auth-token: ann, x-roles: member}
    status: 403
    response_json_paths:
      $.errors[0].detail: /placement:affinity_rules:delete/

  - name: names are case-sensitive
    GET: /affinity_rules/APART
    status: 404
    response_json_paths:
      $.errors[0].detail: /APART/

  - name: none of that changed the rule
    GET: /affinity_rules/apart
    response_json_paths:
      $.policy: anti-affinity

  - name: delete it
    DELETE: /affinity_rules/apart
    status: 204

  - name: it is gone
    DELETE: /affinity_rules/apart
    status: 404

  - name: and the write is granted
    PUT: /allocations/bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    data: {<<: *claim, workload: batch}
    status: 204

  - name: a rule that comes later counts the host that breaks it
    PUT: /affinity_rules/apart
    data: *rule
    status: 201
    response_json_paths:
      $.violating_hosts: 1
