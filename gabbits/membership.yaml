# From 1.101 an aggregate on a root covers its whole tree, and resources count wherever they live.
# The fleet is a host with two NUMA nodes, and a disk pool. The host and the pool are in the zone.

vars:
  - &host 11111111-1111-1111-1111-111111111111
  - &child 22222222-2222-2222-2222-222222222222
  - &sibling 33333333-3333-3333-3333-333333333333
  - &pool 55555555-5555-5555-5555-555555555555
  - &zone aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.101

tests:
  - name: create the host
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: put the host in the zone
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/aggregates
    data: {resource_provider_generation: 0, aggregates: [*zone]}

  - name: create the first node
    POST: /resource_providers
    data: {name: node0, uuid: *child, parent_provider_uuid: *host}

  - name: stock the first node
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 4}}}

  - name: create the second node
    POST: /resource_providers
    data: {name: node1, uuid: *sibling, parent_provider_uuid: *host}

  - name: stock the second node
    PUT: /resource_providers/33333333-3333-3333-3333-333333333333/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 4}}}

  - name: create the pool
    POST: /resource_providers
    data: {name: pool, uuid: *pool}

  - name: stock the pool
    PUT: /resource_providers/55555555-5555-5555-5555-555555555555/inventories
    data: {resource_provider_generation: 0, inventories: {DISK_GB: {total: 100}}}

  - name: make it share
    PUT: /resource_providers/55555555-5555-5555-5555-555555555555/traits
    data: {resource_provider_generation: 1, traits: [MISC_SHARES_VIA_AGGREGATE]}

  - name: put the pool in the zone
    PUT: /resource_providers/55555555-5555-5555-5555-555555555555/aggregates
    data: {resource_provider_generation: 2, aggregates: [*zone]}

  - name: either node can serve an unsuffixed group in the zone
    GET: /allocation_candidates?resources=VCPU:2&member_of=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    response_json_paths:
      $.allocation_requests.`len`: 2

  - name: two like groups in the zone give one candidate, with a node each
    GET: /allocation_candidates
    query_parameters:
      resources1: VCPU:1
      member_of1: *zone
      resources2: VCPU:1
      member_of2: *zone
    response_json_paths:
      $.allocation_requests[*].allocations:
        *child : {resources: {VCPU: 1}}
        *sibling : {resources: {VCPU: 1}}

  - name: at 1.39 a suffixed group sees only a provider's own aggregates
    GET: /allocation_candidates?resources1=VCPU:1&member_of1=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    request_headers: {openstack-api-version: placement 1.39}
    response_json_paths:
      $.allocation_requests: []

  - name: forbidding the zone forbids the nodes
    GET: /allocation_candidates?resources1=VCPU:1&member_of1=!aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    response_json_paths:
      $.allocation_requests: []

  - name: at 1.39 like groups come in every arrangement
    GET: /allocation_candidates?resources1=VCPU:1&resources2=VCPU:1&group_policy=isolate
    request_headers: {openstack-api-version: placement 1.39}
    response_json_paths:
      $.allocation_requests.`len`: 2

  - name: a listing of the zone takes in the nodes
    GET: /resource_providers?member_of=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    response_json_paths:
      $.resource_providers[/name][*].name: [host, node0, node1, pool]

  - name: at 1.39 it has direct members only
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.39}
    response_json_paths:
      $.resource_providers[/name][*].name: [host, pool]

  - name: nothing is outside the zone
    GET: /resource_providers?member_of=!aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    response_json_paths:
      $.resource_providers: []

  - name: a node's own aggregates are still none
    GET: /resource_providers/22222222-2222-2222-2222-222222222222/aggregates
    response_json_paths:
      $.aggregates: []

  - name: the host is listed for what its nodes and its pool can give
    GET: /resource_providers?resources=VCPU:4,DISK_GB:100
    response_json_paths:
      $.resource_providers[*].name: host

  - name: at 1.39 one provider must have it all
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.39}
    response_json_paths:
      $.resource_providers: []

  - name: providers that fit alone are listed beside the host
    GET: /resource_providers?resources=VCPU:4
    response_json_paths:
      $.resource_providers[/name][*].name: [host, node0, node1]

  - name: an amount is never split between nodes
    GET: /resource_providers?resources=VCPU:5
    response_json_paths:
      $.resource_providers: []

  - name: a repeated limit is refused
    GET: /allocation_candidates?resources=VCPU:1&limit=1&limit=2
    status: 400
    response_json_paths:
      $.errors[0].detail: /limit/

  - name: so is a repeated group_policy
    GET: /allocation_candidates?resources1=VCPU:1&group_policy=none&group_policy=none
    status: 400
    response_json_paths:
      $.errors[0].detail: /group_policy/

  - name: and a repeated name
    GET: /resource_providers?name=host&name=pool
    status: 400
    response_json_paths:
      $.errors[0].detail: /name/

  - name: and a repeated project
    GET: /usages?project_id=alpha&project_id=beta
    status: 400
    response_json_paths:
      $.errors[0].detail: /project_id/
