# POST /allocations writes for several consumers, all or nothing.

vars:
  - &host 11111111-1111-1111-1111-111111111111
  - &vm cccccccc-cccc-cccc-cccc-cccccccccccc
  - &second_vm dddddddd-dddd-dddd-dddd-dddddddddddd
  - &migration eeeeeeee-eeee-eeee-eeee-eeeeeeeeeeee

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

  - name: 1.12 has no such route
    POST: /allocations
    request_headers: {openstack-api-version: placement 1.12}
    data: {*vm : {allocations: {*host : {resources: {VCPU: 4}}}, project_id: alpha, user_id: ann}}
    status: 404

  - name: from 1.13 claims that fit alone but not together are refused
    POST: /allocations
    request_headers: {openstack-api-version: placement 1.13}
    data:
      *vm : {allocations: {*host : {resources: {VCPU: 5}}}, project_id: alpha, user_id: ann}
      *second_vm : {allocations: {*host : {resources: {VCPU: 4}}}, project_id: alpha, user_id: ann}
    status: 409

  - name: and neither is stored
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/allocations
    response_json_paths:
      $: {resource_provider_generation: 1, allocations: {}}

  - name: claims that fit together are stored
    POST: /allocations
    request_headers: {openstack-api-version: placement 1.13}
    data:
      *vm : {allocations: {*host : {resources: {VCPU: 4}}}, project_id: alpha, user_id: ann}
      *second_vm : {allocations: {*host : {resources: {VCPU: 4}}}, project_id: alpha, user_id: ann}
    status: 204

  - name: the provider's generation gains 1 for the whole request
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/usages
    response_json_paths:
      $: {resource_provider_generation: 2, usages: {VCPU: 8}}

  - name: a request names at least one consumer
    POST: /allocations
    data: "{}"
    status: 400

  - name: a consumer is a UUID
    POST: /allocations
    data:
      vm:
        allocations: {}
        project_id: alpha
        user_id: ann
        consumer_type: INSTANCE
        consumer_generation: null
    status: 400

  - name: from 1.28 each has a generation
    POST: /allocations
    request_headers: {openstack-api-version: placement 1.28}
    data: {*vm : {allocations: {}, project_id: alpha, user_id: ann}}
    status: 400

  - name: from 1.38 each has a type
    POST: /allocations
    request_headers: {openstack-api-version: placement 1.38}
    data: {*vm : {allocations: {}, project_id: alpha, user_id: ann, consumer_generation: 1}}
    status: 400

  - name: one stale generation refuses them all
    POST: /allocations
    data:
      *vm :
        allocations: {}
        project_id: alpha
        user_id: ann
        consumer_type: INSTANCE
        consumer_generation: 1
      *second_vm :
        allocations: {}
        project_id: alpha
        user_id: ann
        consumer_type: INSTANCE
        consumer_generation: 7
    status: 409
    response_json_paths:
      $.errors[0].code: placement.concurrent_update
      $.errors[0].detail: /consumer generation conflict/

  - name: shrink the host until it is overcommitted
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories/VCPU
    data: {resource_provider_generation: 2, total: 2}

  - name: a claim can still be handed to another consumer, since usage does not grow
    POST: /allocations
    data:
      *migration :
        allocations: {*host : {resources: {VCPU: 4}}}
        project_id: alpha
        user_id: ann
        consumer_type: MIGRATION
        consumer_generation: null
      *vm :
        allocations: {}
        project_id: alpha
        user_id: ann
        consumer_type: INSTANCE
        consumer_generation: 1
    status: 204

  - name: the first consumer is gone, and the refused request left the second alone
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/allocations
    response_json_paths:
      $.allocations:
        *migration : {resources: {VCPU: 4}, consumer_generation: 1}
        *second_vm : {resources: {VCPU: 4}, consumer_generation: 1}

  - name: at 1.13 an empty claim releases too
    POST: /allocations
    request_headers: {openstack-api-version: placement 1.13}
    data: {*migration : {allocations: {}, project_id: alpha, user_id: ann}}
    status: 204

  - name: it holds nothing
    GET: /allocations/eeeeeeee-eeee-eeee-eeee-eeeeeeeeeeee
    response_json_paths:
      $: {allocations: {}}
