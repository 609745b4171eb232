# POST /reshaper moves inventories and the claims on them in one step.

vars:
  - &host 11111111-1111-1111-1111-111111111111
  - &child 22222222-2222-2222-2222-222222222222
  - &nobody 99999999-9999-9999-9999-999999999999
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

  - name: stock it with processors and GPUs
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 8}, VGPU: {total: 4}}}

  - name: create the child that the GPUs will move to
    POST: /resource_providers
    data: {name: child, uuid: *child, parent_provider_uuid: *host}

  - name: claim both
    PUT: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    data:
      allocations: {*host : {resources: {VCPU: 2, VGPU: 2}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 204

  - name: 1.29 has no such route
    POST: /reshaper
    request_headers: {openstack-api-version: placement 1.29}
    data: {inventories: {}, allocations: {}}
    status: 404

  - name: from 1.30 some inventories must be given
    POST: /reshaper
    request_headers: {openstack-api-version: placement 1.30}
    data: {inventories: {}, allocations: {}}
    status: 400
    response_json_paths:
      $.errors[0].detail: /should be non-empty/

  - name: an admin without the service role is refused
    POST: /reshaper
    request_headers: {x-roles: admin}
    data: {inventories: {*child : {resource_provider_generation: 0, inventories: {}}}, allocations: {}}
    status: 403

  - name: a provider must exist
    POST: /reshaper
    data: {inventories: {*nobody : {resource_provider_generation: 0, inventories: {}}}, allocations: {}}
    status: 400
    response_json_paths:
      $.errors[0].code: placement.resource_provider.not_found

  - name: its generation must be current
    POST: /reshaper
    data: {inventories: {*child : {resource_provider_generation: 5, inventories: {}}}, allocations: {}}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.concurrent_update

  - name: so must a consumer's
    POST: /reshaper
    data:
      inventories: {*child : {resource_provider_generation: 0, inventories: {}}}
      allocations:
        *vm :
          allocations: {}
          project_id: alpha
          user_id: ann
          consumer_type: INSTANCE
          consumer_generation: 5
    status: 409
    response_json_paths:
      $.errors[0].code: placement.concurrent_update

  - name: a claim cannot be left without its inventory
    POST: /reshaper
    data:
      inventories: {*host : {resource_provider_generation: 2, inventories: {VCPU: {total: 8}}}}
      allocations: {}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.inventory.inuse

  - name: claims must fit the new inventories
    POST: /reshaper
    data:
      inventories: {*child : {resource_provider_generation: 0, inventories: {VGPU: {total: 1}}}}
      allocations:
        *vm :
          allocations: {*child : {resources: {VGPU: 2}}}
          project_id: alpha
          user_id: ann
          consumer_type: INSTANCE
          consumer_generation: 1
    status: 409
    response_json_paths:
      $.errors[0].code: placement.undefined_code

  - name: the refusals changed nothing
    GET: /resource_providers/22222222-2222-2222-2222-222222222222/inventories
    response_json_paths:
      $: {resource_provider_generation: 0, inventories: {}}

  - name: move the GPUs and the claim on them
    POST: /reshaper
    request_headers: {openstack-api-version: placement 1.30}
    data:
      inventories:
        *host : {resource_provider_generation: 2, inventories: {VCPU: {total: 8}}}
        *child : {resource_provider_generation: 0, inventories: {VGPU: {total: 4}}}
      allocations:
        *vm :
          allocations: {*host : {resources: {VCPU: 2}}, *child : {resources: {VGPU: 2}}}
          project_id: alpha
          user_id: ann
          consumer_generation: 1
    status: 204

  - name: each provider gains 2 for its inventory and 1 for the claim, and the consumer gains 1
    GET: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    response_json_paths:
      $.allocations:
        *host : {resources: {VCPU: 2}, generation: 5}
        *child : {resources: {VGPU: 2}, generation: 3}
      $.consumer_generation: 2

  - name: the host has no GPUs left
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/usages
    response_json_paths:
      $.usages: {VCPU: 2}

  - name: before 1.34 mappings are refused
    POST: /reshaper
    request_headers: {openstack-api-version: placement 1.33}
    data:
      inventories: {*child : {resource_provider_generation: 3, inventories: {}}}
      allocations:
        *vm :
          allocations: {*host : {resources: {VCPU: 2}}}
          mappings: {"": [*host]}
          project_id: alpha
          user_id: ann
          consumer_generation: 2
    status: 400

  - name: from 1.38 a type is required
    POST: /reshaper
    request_headers: {openstack-api-version: placement 1.38}
    data:
      inventories: {*child : {resource_provider_generation: 3, inventories: {}}}
      allocations:
        *vm :
          allocations: {*host : {resources: {VCPU: 2}}}
          project_id: alpha
          user_id: ann
          consumer_generation: 2
    status: 400

  - name: empty the child, with mappings at 1.34
    POST: /reshaper
    request_headers: {openstack-api-version: placement 1.34}
    data:
      inventories: {*child : {resource_provider_generation: 3, inventories: {}}}
      allocations:
        *vm :
          allocations: {*host : {resources: {VCPU: 2}}}
          mappings: {"": [*host]}
          project_id: alpha
          user_id: ann
          consumer_generation: 2
    status: 204

  - name: an empty inventory counts 1
    GET: /resource_providers/22222222-2222-2222-2222-222222222222/inventories
    response_json_paths:
      $: {resource_provider_generation: 4, inventories: {}}

  - name: and so does being named only in a claim
    GET: /resource_providers/11111111-1111-1111-1111-111111111111
    response_json_paths:
      $.generation: 6
