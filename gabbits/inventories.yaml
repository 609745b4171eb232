# A provider's inventories, whole and one at a time. Every write adds 1 to the provider's generation.

vars:
  - &host 11111111-1111-1111-1111-111111111111

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.39

tests:
  - name: create a provider
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: it starts with none
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    request_headers: {openstack-api-version: placement 1.0}
    response_json_paths:
      $: {resource_provider_generation: 0, inventories: {}}

  - name: omitted fields get their defaults
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    request_headers: {openstack-api-version: placement 1.0}
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 8}}}
    response_json_paths:
      $.resource_provider_generation: 1
      $.inventories:
        VCPU: {total: 8, reserved: 0, min_unit: 1, max_unit: 2147483647, step_size: 1, allocation_ratio: 1.0}

  - name: a write that changes nothing still counts
    PUT: $LAST_URL
    data: {resource_provider_generation: 1, inventories: {VCPU: {total: 8}}}
    response_json_paths:
      $.resource_provider_generation: 2

  - name: a stale generation is a conflict
    PUT: $LAST_URL
    data: {resource_provider_generation: 1, inventories: {}}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.concurrent_update

  - name: the generation is required
    PUT: $LAST_URL
    data: {inventories: {}}
    status: 400
    response_json_paths:
      $.errors[0].detail: /JSON does not validate.*resource_provider_generation/

  - name: a class must exist
    PUT: $LAST_URL
    data: {resource_provider_generation: 2, inventories: {CUSTOM_UNKNOWN: {total: 1}}}
    status: 400
    response_json_paths:
      $.errors[0].detail: /Unknown resource class.*CUSTOM_UNKNOWN/

  - name: a total is at least 1
    PUT: $LAST_URL
    data: {resource_provider_generation: 2, inventories: {VCPU: {total: 0}}}
    status: 400
    response_json_paths:
      $.errors[0].detail: /JSON does not validate/

  - name: and fits 32 bits
    PUT: $LAST_URL
    data: {resource_provider_generation: 2, inventories: {VCPU: {total: 2147483648}}}
    status: 400

  - name: a step is at least 1
    PUT: $LAST_URL
    data: {resource_provider_generation: 2, inventories: {VCPU: {total: 8, step_size: 0}}}
    status: 400

  - name: a number in quotes is not a number
    PUT: $LAST_URL
    data: {resource_provider_generation: 2, inventories: {VCPU: {total: "8"}}}
    status: 400

  - name: no more can be reserved than there is
    PUT: $LAST_URL
    data: {resource_provider_generation: 2, inventories: {VCPU: {total: 8, reserved: 9}}}
    status: 400
    response_json_paths:
      $.errors[0].detail: /reserved/

  - name: before 1.26 some must be left
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.25}
    data: {resource_provider_generation: 2, inventories: {VCPU: {total: 8, reserved: 8}}}
    status: 400

  - name: from 1.26 all may be reserved
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.26}
    data: {resource_provider_generation: 2, inventories: {VCPU: {total: 8, reserved: 8}}}
    response_json_paths:
      $.resource_provider_generation: 3

  - name: add one inventory
    POST: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    data:
      resource_class: DISK_GB
      total: 100
      reserved: 10
      min_unit: 5
      max_unit: 50
      step_size: 5
      allocation_ratio: 1.23456789012
    status: 201
    response_headers:
      location: $SCHEME://$NETLOC/resource_providers/11111111-1111-1111-1111-111111111111/inventories/DISK_GB
    response_json_paths:
      $.resource_provider_generation: 4

  - name: it reads back exactly, ratio included
    GET: $LOCATION
    response_json_paths:
      $:
        resource_provider_generation: 4
        total: 100
        reserved: 10
        min_unit: 5
        max_unit: 50
        step_size: 5
        allocation_ratio: 1.23456789012

  - name: what was read can be sent back
    PUT: $LAST_URL
    data: $RESPONSE['$']
    response_json_paths:
      $.resource_provider_generation: 5

  - name: replacing one resets the fields that are omitted
    PUT: $LAST_URL
    data: {resource_provider_generation: 5, total: 200}
    response_json_paths:
      $.resource_provider_generation: 6
      $.reserved: 0
      $.allocation_ratio: 1.0

  - name: replacing one checks the generation
    PUT: $LAST_URL
    data: {resource_provider_generation: 5, total: 300}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.concurrent_update

  - name: a class cannot be added twice
    POST: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    data: {resource_class: DISK_GB, total: 1}
    status: 409

  - name: one that is absent cannot be replaced
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories/MEMORY_MB
    data: {resource_provider_generation: 6, total: 1}
    status: 400

  - name: or read
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/inventories/MEMORY_MB
    status: 404
    response_json_paths:
      $.errors[0].detail: /^(?!.*No resource provider with uuid).*No inventory of class MEMORY_MB for 11111111-1111-1111-1111-111111111111/

  - name: or deleted
    DELETE: /resource_providers/11111111-1111-1111-1111-111111111111/inventories/MEMORY_MB
    status: 404
    response_json_paths:
      $.errors[0].detail: /^(?!.*No resource provider with uuid).*No inventory of class MEMORY_MB found for delete/

  - name: claim some disk
    PUT: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    data:
      allocations: {*host : {resources: {DISK_GB: 50}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 204

  - name: a class in use cannot be left out
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    data: {resource_provider_generation: 7, inventories: {VCPU: {total: 8}}}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.inventory.inuse
      $.errors[0].detail: "/update conflict: Inventory for 'DISK_GB' on resource provider '11111111-1111-1111-1111-111111111111' in use\\./"

  - name: or deleted with the rest
    DELETE: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    status: 409
    response_json_paths:
      $.errors[0].code: placement.inventory.inuse

  - name: or deleted alone, which has another code
    DELETE: /resource_providers/11111111-1111-1111-1111-111111111111/inventories/DISK_GB
    status: 409
    response_json_paths:
      $.errors[0].code: placement.concurrent_update

  - name: but it can shrink below what is used
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories/DISK_GB
    data: {resource_provider_generation: 7, total: 10}

  - name: an unused class can be deleted
    DELETE: /resource_providers/11111111-1111-1111-1111-111111111111/inventories/VCPU
    status: 204

  - name: usages list each remaining class
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/usages
    response_json_paths:
      $: {resource_provider_generation: 9, usages: {DISK_GB: 50}}

  - name: release the disk
    DELETE: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    status: 204

  - name: before 1.5 they cannot all be deleted
    DELETE: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    request_headers: {openstack-api-version: placement 1.4}
    status: 405

  - name: from 1.5 they can
    DELETE: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    request_headers: {openstack-api-version: placement 1.5}
    status: 204

  - name: none is left
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    response_json_paths:
      $: {resource_provider_generation: 10, inventories: {}}

  - name: up to 1.39 an inventory that no amount can fit is stored
    PUT: $LAST_URL
    data: {resource_provider_generation: 10, inventories: {VCPU: {total: 8, min_unit: 4, max_unit: 2}}}

  - name: from 1.101 it is refused
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.101}
    data: {resource_provider_generation: 11, inventories: {VCPU: {total: 8, min_unit: 4, max_unit: 2}}}
    status: 400
    response_json_paths:
      $.errors[0].detail: /min_unit/

  - name: as is one with no step between its limits
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.101}
    data: {resource_provider_generation: 11, inventories: {VCPU: {total: 8, max_unit: 3, step_size: 4}}}
    status: 400
    response_json_paths:
      $.errors[0].detail: /step_size/

  - name: though one that is wholly reserved is not
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.101}
    data: {resource_provider_generation: 11, inventories: {VCPU: {total: 8, reserved: 8}}}

  - name: an unknown provider has no inventories
    GET: /resource_providers/99999999-9999-9999-9999-999999999999/inventories
    status: 404
    response_json_paths:
      $.errors[0].detail: /No resource provider with uuid 99999999-9999-9999-9999-999999999999 found/

  - name: nor any one
    GET: /resource_providers/99999999-9999-9999-9999-999999999999/inventories/VCPU
    status: 404
    response_json_paths:
      $.errors[0].detail: /No resource provider with uuid/

  - name: nor one to delete
    DELETE: /resource_providers/99999999-9999-9999-9999-999999999999/inventories/VCPU
    status: 404
    response_json_paths:
      $.errors[0].detail: /No resource provider with uuid/

  - name: nor all to delete
    DELETE: /resource_providers/99999999-9999-9999-9999-999999999999/inventories
    status: 404
    response_json_paths:
      $.errors[0].detail: /No resource provider with uuid/

  - name: and cannot be given any
    PUT: /resource_providers/99999999-9999-9999-9999-999999999999/inventories
    data: {resource_provider_generation: 0, inventories: {}}
    status: 404
