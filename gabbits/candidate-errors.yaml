# Searches that cannot be understood. Each is a 400 that names what to change.

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.39

tests:
  - name: some resources must be asked for
    GET: /allocation_candidates
    status: 400
    response_json_paths:
      $.errors[0].code: placement.query.missing_value
      $.errors[0].detail: /resources/

  - name: resources cannot be empty
    GET: /allocation_candidates?resources=
    status: 400
    response_json_paths:
      $.errors[0].detail: /resources/

  - name: nor can those of a suffixed group
    GET: /allocation_candidates?resources=VCPU:1&resources1=
    status: 400
    response_json_paths:
      $.errors[0].detail: /resources/

  - name: a class needs an amount
    GET: /allocation_candidates?resources=VCPU
    status: 400
    response_json_paths:
      $.errors[0].detail: /VCPU/

  - name: an amount is a whole number
    GET: /allocation_candidates?resources=VCPU:1.5
    status: 400
    response_json_paths:
      $.errors[0].detail: /1\.5/

  - name: an amount is at least 1
    GET: /allocation_candidates?resources=VCPU:0
    status: 400
    response_json_paths:
      $.errors[0].detail: /VCPU|resources/

  - name: a class must exist
    GET: /allocation_candidates?resources=CUSTOM_UNKNOWN:1
    status: 400
    response_json_paths:
      $.errors[0].detail: /No such resource.*CUSTOM_UNKNOWN/

  - name: a required trait must exist
    GET: /allocation_candidates?resources=VCPU:1&required=CUSTOM_UNKNOWN
    status: 400
    response_json_paths:
      $.errors[0].detail: /No such trait.*CUSTOM_UNKNOWN/

  - name: so must a forbidden one
    GET: /allocation_candidates?resources=VCPU:1&required=!CUSTOM_UNKNOWN
    status: 400
    response_json_paths:
      $.errors[0].detail: /No such trait.*CUSTOM_UNKNOWN/

  - name: and one of the root
    GET: /allocation_candidates?resources=VCPU:1&root_required=CUSTOM_UNKNOWN
    status: 400
    response_json_paths:
      $.errors[0].detail: /No such trait.*CUSTOM_UNKNOWN/

  - name: a trait cannot be both required and forbidden
    GET: /allocation_candidates?resources=VCPU:1&required=HW_NUMA_ROOT,!HW_NUMA_ROOT
    status: 400
    response_json_paths:
      $.errors[0].detail: /HW_NUMA_ROOT/

  - name: nor can one of the root
    GET: /allocation_candidates?resources=VCPU:1&root_required=HW_NUMA_ROOT,!HW_NUMA_ROOT
    status: 400
    response_json_paths:
      $.errors[0].code: placement.query.bad_value
      $.errors[0].detail: /HW_NUMA_ROOT/

  - name: root_required is given once
    GET: /allocation_candidates?resources=VCPU:1&root_required=HW_NUMA_ROOT&root_required=HW_CPU_X86_AVX
    status: 400
    response_json_paths:
      $.errors[0].code: placement.query.duplicate_key
      $.errors[0].detail: /root_required/

  - name: and takes no suffix
    GET: /allocation_candidates?resources1=VCPU:1&root_required1=HW_NUMA_ROOT
    status: 400
    response_json_paths:
      $.errors[0].detail: /root_required1/

  - name: a list of traits has no gaps
    GET: /allocation_candidates?resources=VCPU:1&required=HW_NUMA_ROOT,,HW_CPU_X86_AVX
    status: 400
    response_json_paths:
      $.errors[0].detail: /required/

  - name: an aggregate is a UUID
    GET: /allocation_candidates?resources=VCPU:1&member_of=north
    status: 400
    response_json_paths:
      $.errors[0].detail: /north/

  - name: a tree is named by a UUID
    GET: /allocation_candidates?resources=VCPU:1&in_tree=host
    status: 400
    response_json_paths:
      $.errors[0].detail: /in_tree/

  - name: a limit is at least 1
    GET: /allocation_candidates?resources=VCPU:1&limit=0
    status: 400
    response_json_paths:
      $.errors[0].detail: /limit/

  - name: a limit is a number
    GET: /allocation_candidates?resources=VCPU:1&limit=many
    status: 400
    response_json_paths:
      $.errors[0].detail: /limit/

  - name: group_policy is none or isolate
    GET: /allocation_candidates?resources1=VCPU:1&group_policy=apart
    status: 400
    response_json_paths:
      $.errors[0].detail: /group_policy/

  - name: a suffix has no punctuation but hyphens and underscores
    GET: /allocation_candidates?resources_a.b=VCPU:1
    status: 400
    response_json_paths:
      $.errors[0].detail: /resources_a\.b/

  - name: a suffix has at most 64 characters
    GET: /allocation_candidates
    query_parameters:
      resources_123456789_123456789_123456789_123456789_123456789_123456789_1234: VCPU:1
    status: 400

  - name: 64 are allowed
    GET: /allocation_candidates
    query_parameters:
      resources_123456789_123456789_123456789_123456789_123456789_123456789_123: VCPU:1
    response_json_paths:
      $.allocation_requests: []

  - name: a group without resources must be in a same_subtree
    GET: /allocation_candidates?resources=VCPU:1&required1=HW_NUMA_ROOT
    status: 400
    response_json_paths:
      $.errors[0].code: placement.query.bad_value
      $.errors[0].detail: /same_subtree/

  - name: so the unsuffixed group always needs resources
    GET: /allocation_candidates?resources1=VCPU:1&required=HW_NUMA_ROOT
    status: 400

  - name: same_subtree lists groups that exist
    GET: /allocation_candidates?resources1=VCPU:1&same_subtree=1,_missing
    status: 400
    response_json_paths:
      $.errors[0].code: placement.query.bad_value
      $.errors[0].detail: /_missing/

  - name: an unknown key is named
    GET: /allocation_candidates?resources=VCPU:1&colour=red
    status: 400
    response_json_paths:
      $.errors[0].detail: /colour/

  - name: an unknown tree is no error
    GET: /allocation_candidates?resources=VCPU:1&in_tree=99999999-9999-9999-9999-999999999999
    response_json_paths:
      $: {allocation_requests: [], provider_summaries: {}}

  - name: nor is an unknown aggregate
    GET: /allocation_candidates?resources=VCPU:1&member_of=99999999-9999-9999-9999-999999999999
    response_json_paths:
      $: {allocation_requests: [], provider_summaries: {}}
