# One consumer's allocations: what is refused, and what each write does to the generations.

vars:
  - &host 11111111-1111-1111-1111-111111111111
  - &other 44444444-4444-4444-4444-444444444444
  - &nobody 99999999-9999-9999-9999-999999999999
  - &vm cccccccc-cccc-cccc-cccc-cccccccccccc
  - &second_vm dddddddd-dddd-dddd-dddd-dddddddddddd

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
    data:
      resource_provider_generation: 0
      inventories:
        VCPU: {total: 10, reserved: 2, allocation_ratio: 1.5}
        MEMORY_MB: {total: 4096, min_unit: 512, max_unit: 2048, step_size: 256}

  - name: create another
    POST: /resource_providers
    data: {name: other, uuid: *other}

  - name: stock the other
    PUT: /resource_providers/44444444-4444-4444-4444-444444444444/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 8}}}

  - name: an unknown consumer holds nothing
    GET: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    response_json_paths:
      $: {allocations: {}}

  - name: nor does a malformed one
    GET: /allocations/vm
    response_json_paths:
      $: {allocations: {}}

  - name: but a malformed one cannot claim
    PUT: /allocations/vm
    data:
      allocations: {*host : {resources: {VCPU: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 400

  - name: a new consumer has no generation to send
    PUT: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    data:
      allocations: {*host : {resources: {VCPU: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: 0
    status: 409
    response_json_paths:
      $.errors[0].code: placement.concurrent_update
      $.errors[0].detail: /consumer generation conflict/

  - name: claim
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {VCPU: 8}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 204

  - name: the consumer starts at generation 1, and the provider has gained 1
    GET: $LAST_URL
    response_json_paths:
      $:
        allocations: {*host : {resources: {VCPU: 8}, generation: 2}}
        project_id: alpha
        user_id: ann
        consumer_type: INSTANCE
        consumer_generation: 1

  - name: what was read can be sent back
    PUT: $LAST_URL
    data: $RESPONSE['$']
    status: 204

  - name: which counts for both, though nothing changed
    GET: $LAST_URL
    response_json_paths:
      $.consumer_generation: 2
      $.allocations.*.generation: 3

  - name: a stale consumer generation is a conflict
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {VCPU: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: 1
    status: 409
    response_json_paths:
      $.errors[0].code: placement.concurrent_update
      $.errors[0].detail: /consumer generation conflict/

  - name: so is claiming to be new
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {VCPU: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 409
    response_json_paths:
      $.errors[0].code: placement.concurrent_update
      $.errors[0].detail: /consumer generation conflict/

  - name: a provider's generation in the body is ignored, and the owner may change
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {VCPU: 10}, generation: 99}}
      project_id: beta
      user_id: bob
      consumer_type: MIGRATION
      consumer_generation: 2
    status: 204

  - name: the new owner shows
    GET: $LAST_URL
    response_json_paths:
      $.project_id: beta
      $.user_id: bob
      $.consumer_type: MIGRATION

  - name: capacity is what is not reserved, times the ratio, so 2 of 12 are left
    PUT: /allocations/dddddddd-dddd-dddd-dddd-dddddddddddd
    data:
      allocations: {*host : {resources: {VCPU: 3}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 409
    response_json_paths:
      $.errors[0].code: placement.undefined_code

  - name: an amount below min_unit is refused
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {MEMORY_MB: 256}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 409
    response_json_paths:
      $.errors[0].code: placement.undefined_code

  - name: or above max_unit
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {MEMORY_MB: 2304}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 409

  - name: or between steps
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {MEMORY_MB: 600}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 409

  - name: a class that the provider lacks refuses the whole claim
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {VCPU: 1, DISK_GB: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 409
    response_json_paths:
      $.errors[0].code: placement.undefined_code

  - name: an unknown class is a bad request
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {CUSTOM_UNKNOWN: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 400
    response_json_paths:
      $.errors[0].detail: /CUSTOM_UNKNOWN/

  - name: an amount is at least 1
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {VCPU: 0}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 400
    response_json_paths:
      $.errors[0].detail: /JSON does not validate/

  - name: a provider that is named must give something
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 400

  - name: the last 2 can be had
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {VCPU: 2}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 204

  - name: an unknown provider is a bad request
    PUT: $LAST_URL
    data:
      allocations: {*nobody : {resources: {VCPU: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: 1
    status: 400
    response_json_paths:
      $.errors[0].detail: /99999999-9999-9999-9999-999999999999/

  - name: refusals changed nothing, and an unused class reads 0
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/usages
    response_json_paths:
      $: {resource_provider_generation: 5, usages: {VCPU: 12, MEMORY_MB: 0}}

  - name: the provider lists its consumers
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/allocations
    response_json_paths:
      $.resource_provider_generation: 5
      $.allocations:
        *vm : {resources: {VCPU: 10}, consumer_generation: 3}
        *second_vm : {resources: {VCPU: 2}, consumer_generation: 1}

  - name: shrink the host until it is overcommitted
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories/VCPU
    data: {resource_provider_generation: 5, total: 4}

  - name: a claim there cannot grow
    PUT: /allocations/dddddddd-dddd-dddd-dddd-dddddddddddd
    data:
      allocations: {*host : {resources: {VCPU: 3}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: 1
    status: 409

  - name: but it can shrink
    PUT: $LAST_URL
    data:
      allocations: {*host : {resources: {VCPU: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: 1
    status: 204

  - name: move it to the other host
    PUT: $LAST_URL
    data:
      allocations: {*other : {resources: {VCPU: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: 2
    status: 204

  - name: a provider that is merely dropped keeps its generation
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/usages
    response_json_paths:
      $: {resource_provider_generation: 7, usages: {VCPU: 10, MEMORY_MB: 0}}

  - name: release by an empty claim
    PUT: /allocations/dddddddd-dddd-dddd-dddd-dddddddddddd
    data: {allocations: {}, project_id: alpha, user_id: ann, consumer_type: INSTANCE, consumer_generation: 3}
    status: 204

  - name: which counts for each provider that it held
    GET: /resource_providers/44444444-4444-4444-4444-444444444444/usages
    response_json_paths:
      $: {resource_provider_generation: 3, usages: {VCPU: 0}}

  - name: the consumer is gone, so it is new again
    PUT: /allocations/dddddddd-dddd-dddd-dddd-dddddddddddd
    data:
      allocations: {*other : {resources: {VCPU: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 204

  - name: release by DELETE
    DELETE: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    status: 204

  - name: which leaves the provider's generation alone
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/allocations
    response_json_paths:
      $: {resource_provider_generation: 7, allocations: {}}

  - name: there is nothing more to release
    DELETE: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    status: 404

  - name: an unknown provider has no allocations
    GET: /resource_providers/99999999-9999-9999-9999-999999999999/allocations
    status: 404

  - name: and no usages
    GET: /resource_providers/99999999-9999-9999-9999-999999999999/usages
    status: 404
    response_json_paths:
      $.errors[0].detail: /No resource provider with uuid 99999999-9999-9999-9999-999999999999 found/
