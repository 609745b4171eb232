# GET /allocation_candidates: what each version adds to the question and to the answer.
# The fleet is a host with a NIC as its child, and a small flat host.

vars:
  - &host 11111111-1111-1111-1111-111111111111
  - &child 22222222-2222-2222-2222-222222222222
  - &other 44444444-4444-4444-4444-444444444444
  - &zone aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
  - &cell bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.39

tests:
  - name: create the host
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: stock the host
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 10, reserved: 2, allocation_ratio: 2.0}, DISK_GB: {total: 100}}

  - name: give the host a trait
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/traits
    data: {resource_provider_generation: 1, traits: [HW_CPU_X86_AVX]}

  - name: put the host in the zone and the cell
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/aggregates
    data: {resource_provider_generation: 2, aggregates: [*zone, *cell]}

  - name: create the NIC
    POST: /resource_providers
    data: {name: nic, uuid: *child, parent_provider_uuid: *host}

  - name: stock the NIC
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222/inventories
    data: {resource_provider_generation: 0, inventories: {SRIOV_NET_VF: {total: 4}}}

  - name: create the small host
    POST: /resource_providers
    data: {name: small, uuid: *other}

  - name: stock the small host
    PUT: /resource_providers/44444444-4444-4444-4444-444444444444/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 2}}}

  - name: put the small host in the zone
    PUT: /resource_providers/44444444-4444-4444-4444-444444444444/aggregates
    data: {resource_provider_generation: 1, aggregates: [*zone]}

  - name: claim from the host
    PUT: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    data:
      allocations: {*host : {resources: {VCPU: 3}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 204

  - name: 1.9 has no such route
    GET: /allocation_candidates?resources=VCPU:4
    request_headers: {openstack-api-version: placement 1.9}
    status: 404

  - name: 1.10 gives allocations as a list, and sums up the classes asked for
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.10}
    response_json_paths:
      $.allocation_requests: [{allocations: [{resource_provider: {uuid: *host}, resources: {VCPU: 4}}]}]
      $.provider_summaries: {*host : {resources: {VCPU: {capacity: 16, used: 3}}}}

  - name: 1.11 still gives a list
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.11}
    response_json_paths:
      $.allocation_requests[0].allocations[0].resource_provider.uuid: *host

  - name: 1.12 gives an object
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.12}
    response_json_paths:
      $.allocation_requests: [{allocations: {*host : {resources: {VCPU: 4}}}}]

  - name: 1.16 shows no traits
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.16}
    response_json_paths:
      $.provider_summaries.*.`len`: 1

  - name: 1.17 does
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.17}
    response_json_paths:
      $.provider_summaries.*.traits: [HW_CPU_X86_AVX]

  - name: 1.26 shows only the classes asked for
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.26}
    response_json_paths:
      $.provider_summaries.*.resources: {VCPU: {capacity: 16, used: 3}}

  - name: 1.27 shows them all
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.27}
    response_json_paths:
      $.provider_summaries.*.resources: {VCPU: {capacity: 16, used: 3}, DISK_GB: {capacity: 100, used: 0}}

  - name: 1.28 shows only the providers that give something
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.28}
    response_json_paths:
      $.provider_summaries.`len`: 1
      $.provider_summaries.*.`len`: 2

  - name: 1.29 shows their whole trees
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.29}
    response_json_paths:
      $.provider_summaries.`len`: 2
      $.provider_summaries['22222222-2222-2222-2222-222222222222']:
        resources: {SRIOV_NET_VF: {capacity: 4, used: 0}}
        traits: []
        parent_provider_uuid: *host
        root_provider_uuid: *host

  - name: 1.33 has no mappings
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.33}
    response_json_paths:
      $.allocation_requests[0].`len`: 1

  - name: 1.34 has, with an empty name for the unsuffixed group
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.34}
    response_json_paths:
      $.allocation_requests[0].mappings: {"": [*host]}

  - name: 1.15 has no limit
    GET: /allocation_candidates?resources=VCPU:1&limit=1
    request_headers: {openstack-api-version: placement 1.15}
    status: 400

  - name: 1.16 has, and it prunes the summaries too
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.16}
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.provider_summaries.`len`: 1

  - name: 1.16 has no required
    GET: /allocation_candidates?resources=VCPU:1&required=HW_CPU_X86_AVX
    request_headers: {openstack-api-version: placement 1.16}
    status: 400

  - name: 1.17 has required
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.17}
    response_json_paths:
      $.allocation_requests[*].allocations: {*host : {resources: {VCPU: 1}}}

  - name: 1.20 has no member_of
    GET: /allocation_candidates?resources=VCPU:1&member_of=bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    request_headers: {openstack-api-version: placement 1.20}
    status: 400

  - name: 1.21 has member_of
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.21}
    response_json_paths:
      $.allocation_requests[*].allocations: {*host : {resources: {VCPU: 1}}}

  - name: 1.21 cannot forbid a trait
    GET: /allocation_candidates?resources=VCPU:1&required=!HW_CPU_X86_AVX
    request_headers: {openstack-api-version: placement 1.21}
    status: 400

  - name: 1.22 can forbid a trait
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.22}
    response_json_paths:
      $.allocation_requests[*].allocations: {*other : {resources: {VCPU: 1}}}

  - name: 1.23 takes member_of once
    GET: /allocation_candidates
    query_parameters:
      resources: VCPU:1
      member_of: [*zone, *cell]
    request_headers: {openstack-api-version: placement 1.23}
    status: 400

  - name: from 1.24 each one must hold
    GET: /allocation_candidates
    query_parameters:
      resources: VCPU:1
      member_of: [*zone, *cell]
    request_headers: {openstack-api-version: placement 1.24}
    response_json_paths:
      $.allocation_requests[*].allocations: {*host : {resources: {VCPU: 1}}}

  - name: 1.24 has no numbered groups
    GET: /allocation_candidates?resources1=VCPU:2&resources2=VCPU:1&group_policy=none
    request_headers: {openstack-api-version: placement 1.24}
    status: 400

  - name: 1.25 has, and sums those that land on one provider
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.25}
    response_json_paths:
      $.allocation_requests[*].allocations: {*host : {resources: {VCPU: 3}}}

  - name: isolate keeps them apart
    GET: /allocation_candidates?resources1=VCPU:2&resources2=VCPU:1&group_policy=isolate
    request_headers: {openstack-api-version: placement 1.25}
    response_json_paths:
      $: {allocation_requests: [], provider_summaries: {}}

  - name: 1.28 takes from one provider in a tree
    GET: /allocation_candidates?resources=VCPU:1,SRIOV_NET_VF:1
    request_headers: {openstack-api-version: placement 1.28}
    response_json_paths:
      $.allocation_requests: []

  - name: 1.29 takes from several
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.29}
    response_json_paths:
      $.allocation_requests[*].allocations:
        *host : {resources: {VCPU: 1}}
        *child : {resources: {SRIOV_NET_VF: 1}}

  - name: 1.30 has no in_tree
    GET: /allocation_candidates?resources=VCPU:1&in_tree=22222222-2222-2222-2222-222222222222
    request_headers: {openstack-api-version: placement 1.30}
    status: 400

  - name: 1.31 has in_tree
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.31}
    response_json_paths:
      $.allocation_requests[*].allocations: {*host : {resources: {VCPU: 1}}}

  - name: 1.31 cannot forbid an aggregate
    GET: /allocation_candidates?resources=VCPU:1&member_of=!bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    request_headers: {openstack-api-version: placement 1.31}
    status: 400

  - name: 1.32 can forbid an aggregate
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.32}
    response_json_paths:
      $.allocation_requests[*].allocations: {*other : {resources: {VCPU: 1}}}

  - name: at 1.32 a suffix is a number
    GET: /allocation_candidates?resources_Port-1=SRIOV_NET_VF:1
    request_headers: {openstack-api-version: placement 1.32}
    status: 400

  - name: from 1.33 it may be a name
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.33}
    response_json_paths:
      $.allocation_requests[*].allocations: {*child : {resources: {SRIOV_NET_VF: 1}}}

  - name: which mappings give back as it was sent
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.34}
    response_json_paths:
      $.allocation_requests[*].mappings: {_Port-1: [*child]}

  - name: 1.34 has no root_required
    GET: /allocation_candidates?resources=SRIOV_NET_VF:1&root_required=HW_CPU_X86_AVX
    request_headers: {openstack-api-version: placement 1.34}
    status: 400

  - name: 1.35 asks for a trait of a root that gives nothing
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.35}
    response_json_paths:
      $.allocation_requests[*].allocations: {*child : {resources: {SRIOV_NET_VF: 1}}}

  - name: which required does not find
    GET: /allocation_candidates?resources=SRIOV_NET_VF:1&required=HW_CPU_X86_AVX
    response_json_paths:
      $.allocation_requests: []

  - name: 1.35 has no same_subtree
    GET: /allocation_candidates
    query_parameters:
      resources1: SRIOV_NET_VF:1
      required2: HW_CPU_X86_AVX
      same_subtree: 1,2
      group_policy: none
    request_headers: {openstack-api-version: placement 1.35}
    status: 400

  - name: 1.36 has, and a group that it lists needs no resources
    GET: /allocation_candidates
    query_parameters:
      resources1: SRIOV_NET_VF:1
      required2: HW_CPU_X86_AVX
      same_subtree: 1,2
      group_policy: none
    request_headers: {openstack-api-version: placement 1.36}
    response_json_paths:
      $.allocation_requests:
        - {allocations: {*child : {resources: {SRIOV_NET_VF: 1}}}, mappings: {"1": [*child], "2": [*host]}}

  - name: 1.38 cannot ask for any of several traits
    GET: /allocation_candidates?resources=VCPU:1&required=in:HW_CPU_X86_AVX,HW_NUMA_ROOT
    request_headers: {openstack-api-version: placement 1.38}
    status: 400

  - name: 1.39 can ask for any of several traits
    GET: $LAST_URL
    response_json_paths:
      $.allocation_requests[*].allocations: {*host : {resources: {VCPU: 1}}}

  - name: but not of the root
    GET: /allocation_candidates?resources=VCPU:1&root_required=in:HW_CPU_X86_AVX,HW_NUMA_ROOT
    status: 400

  - name: 1.101 can ask that of the root
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.101}
    response_json_paths:
      $.allocation_requests[*].allocations: {*host : {resources: {VCPU: 1}}}

  - name: up to 1.39 two suffixed groups need a group_policy
    GET: /allocation_candidates?resources1=VCPU:1&resources2=VCPU:1
    status: 400
    response_json_paths:
      $.errors[0].detail: /group_policy/

  - name: from 1.101 it defaults to isolate
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.101}
    response_json_paths:
      $.allocation_requests: []

  - name: 1.39 has no replacing
    GET: /allocation_candidates?resources=VCPU:16&replacing=cccccccc-cccc-cccc-cccc-cccccccccccc
    status: 400

  - name: 1.101 counts that consumer's claim as free
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.101}
    response_json_paths:
      $.allocation_requests[*].allocations: {*host : {resources: {VCPU: 16}}}
