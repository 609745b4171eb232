# From 1.101 an empty search says why, and a refused claim has a code for its cause.
# The fleet is a working host, and a disabled one that is larger.

vars:
  - &host 11111111-1111-1111-1111-111111111111
  - &other 44444444-4444-4444-4444-444444444444
  - &second_vm dddddddd-dddd-dddd-dddd-dddddddddddd

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.101

tests:
  - name: with no providers there are no trees to fit
    GET: /allocation_candidates?resources=VCPU:1
    response_json_paths:
      $.explanation.trees: 0
      $.explanation.message: /^0 of 0 trees fit/

  - name: create the working host
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: stock it
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    data:
      resource_provider_generation: 0
      inventories:
        VCPU: {total: 16}
        DISK_GB: {total: 3600}
        MEMORY_MB: {total: 8192, max_unit: 1024, step_size: 256}

  - name: create the disabled host
    POST: /resource_providers
    data: {name: disabled, uuid: *other}

  - name: stock it with more
    PUT: /resource_providers/44444444-4444-4444-4444-444444444444/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 64}, DISK_GB: {total: 9000}}}

  - name: disable it
    PUT: /resource_providers/44444444-4444-4444-4444-444444444444/traits
    data: {resource_provider_generation: 1, traits: [COMPUTE_STATUS_DISABLED]}

  - name: each filter says how many trees it left, and the last how near the nearest miss was
    GET: /allocation_candidates?resources=DISK_GB:3601&root_required=!COMPUTE_STATUS_DISABLED
    response_json_paths:
      $.allocation_requests: []
      $.provider_summaries: {}
      $.explanation.trees: 2
      $.explanation.steps[*].filter: [root_required=!COMPUTE_STATUS_DISABLED, resources=DISK_GB:3601]
      $.explanation.steps[*].remaining: [1, 0]
      $.explanation.steps[1].detail: the most that one provider can give is 3600
      $.explanation.message: /^0 of 2 trees fit. 1 ha(s|ve) COMPUTE_STATUS_DISABLED, 1 lacks? DISK_GB:3601/

  - name: 1.39 does not explain
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.39}
    response_json_paths:
      $: {allocation_requests: [], provider_summaries: {}}

  - name: an answer with candidates is not explained
    GET: /allocation_candidates?resources=VCPU:32
    response_json_paths:
      $.`len`: 2

  - name: unless that is asked for
    GET: /allocation_candidates?resources=VCPU:32&explain=true
    response_json_paths:
      $.allocation_requests.`len`: 1
      $.explanation.steps[-1].remaining: 1
      $.explanation.message: /^1 of 2 trees fit/

  - name: which 1.39 cannot do
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.39}
    status: 400

  - name: explain is true or false
    GET: /allocation_candidates?resources=VCPU:32&explain=maybe
    status: 400
    response_json_paths:
      $.errors[0].detail: /explain/

  - name: a class that no provider has
    GET: /allocation_candidates?resources=VGPU:1
    response_json_paths:
      $.explanation.steps[?remaining = 0].filter: resources=VGPU:1
      $.explanation.steps[0].detail: /VGPU/

  - name: an amount past a unit limit
    GET: /allocation_candidates?resources=MEMORY_MB:2048
    response_json_paths:
      $.explanation.steps[0].detail: /max_unit.*1024/

  - name: a trait that no provider has
    GET: /allocation_candidates?resources=VCPU:1&required=HW_NUMA_ROOT
    response_json_paths:
      $.explanation.message: /HW_NUMA_ROOT/

  - name: an aggregate with no members
    GET: /allocation_candidates?resources=VCPU:1&member_of=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    response_json_paths:
      $.explanation.message: /aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa/

  - name: a tree that does not exist
    GET: /allocation_candidates?resources=VCPU:1&in_tree=99999999-9999-9999-9999-999999999999
    response_json_paths:
      $.explanation.message: /99999999-9999-9999-9999-999999999999/

  - name: groups that fit alone but cannot be kept apart
    GET: /allocation_candidates?resources1=VCPU:1&resources2=VCPU:1
    response_json_paths:
      $.explanation.steps[0].remaining: 2
      $.explanation.steps[?remaining = 0].filter: /group_policy=isolate/

  - name: groups that fit alone but not summed
    GET: /allocation_candidates?resources1=VCPU:40&resources2=VCPU:41&group_policy=none
    response_json_paths:
      $.explanation.steps[1].remaining: 1
      $.explanation.steps[-1].remaining: 0

  - name: claim most of the working host
    PUT: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    data:
      allocations: {*host : {resources: {VCPU: 13}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 204

  - name: a claim past capacity names the provider, the class, and the amounts asked, used and there
    PUT: /allocations/dddddddd-dddd-dddd-dddd-dddddddddddd
    data:
      allocations: {*host : {resources: {VCPU: 7}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 409
    response_json_paths:
      $.errors[0].code: placement.capacity_exceeded
      $.errors[0].detail: /^(?=.*11111111-1111-1111-1111-111111111111)(?=.*VCPU)(?=.*\b7\b)(?=.*\b13\b)(?=.*\b16\b)/

  - name: a claim that breaks a unit limit
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {MEMORY_MB: 300}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 409
    response_json_paths:
      $.errors[0].code: placement.unit_constraint
      $.errors[0].detail: /^(?=.*11111111-1111-1111-1111-111111111111)(?=.*MEMORY_MB)(?=.*\b300\b)(?=.*\b256\b)/

  - name: a claim for a class that the provider lacks
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {VGPU: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 409
    response_json_paths:
      $.errors[0].code: placement.inventory.missing
      $.errors[0].detail: /^(?=.*11111111-1111-1111-1111-111111111111)(?=.*VGPU)/

  - name: a write for many consumers has the same codes
    POST: /allocations
    data:
      *second_vm :
        allocations: {*host : {resources: {VCPU: 7}}}
        project_id: alpha
        user_id: ann
        consumer_type: INSTANCE
        consumer_generation: null
    status: 409
    response_json_paths:
      $.errors[0].code: placement.capacity_exceeded

  - name: 1.39 gives the numbers, under the default code
    PUT: /allocations/dddddddd-dddd-dddd-dddd-dddddddddddd
    request_headers: {openstack-api-version: placement 1.39}
    data:
      allocations: {*host : {resources: {VCPU: 7}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 409
    response_json_paths:
      $.errors[0].code: placement.undefined_code
      $.errors[0].detail: /^(?=.*\b7\b)(?=.*\b13\b)(?=.*\b16\b)/
