# What a project, or one of its users, holds.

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
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 64}, DISK_GB: {total: 100}, MEMORY_MB: {total: 1024}}

  - name: claim for two instances and another project's migration
    POST: /allocations
    data:
      *vm :
        allocations: {*host : {resources: {VCPU: 1, DISK_GB: 10}}}
        project_id: alpha
        user_id: ann
        consumer_type: INSTANCE
        consumer_generation: null
      *second_vm :
        allocations: {*host : {resources: {VCPU: 2}}}
        project_id: alpha
        user_id: bob
        consumer_type: INSTANCE
        consumer_generation: null
      *migration :
        allocations: {*host : {resources: {VCPU: 8}}}
        project_id: beta
        user_id: ann
        consumer_type: MIGRATION
        consumer_generation: null
    status: 204

  - name: claim for a consumer with no type
    PUT: /allocations/99999999-9999-9999-9999-999999999999
    request_headers: {openstack-api-version: placement 1.37}
    data:
      allocations: {*host : {resources: {VCPU: 4}}}
      project_id: alpha
      user_id: ann
      consumer_generation: null
    status: 204

  - name: 1.8 has no such route
    GET: /usages?project_id=alpha
    request_headers: {openstack-api-version: placement 1.8}
    status: 404

  - name: 1.9 sums each class in use
    GET: /usages?project_id=alpha
    request_headers: {openstack-api-version: placement 1.9}
    response_json_paths:
      $: {usages: {VCPU: 7, DISK_GB: 10}}

  - name: for one user
    GET: /usages?project_id=alpha&user_id=bob
    request_headers: {openstack-api-version: placement 1.37}
    response_json_paths:
      $: {usages: {VCPU: 2}}

  - name: a project is required
    GET: /usages?user_id=ann
    status: 400
    response_json_paths:
      $.errors[0].detail: /project_id/

  - name: an unknown project uses nothing
    GET: /usages?project_id=ALPHA
    response_json_paths:
      $: {usages: {}}

  - name: 1.37 has no consumer_type
    GET: /usages?project_id=alpha&consumer_type=INSTANCE
    request_headers: {openstack-api-version: placement 1.37}
    status: 400

  - name: 1.38 groups by type and counts consumers
    GET: /usages?project_id=alpha
    request_headers: {openstack-api-version: placement 1.38}
    response_json_paths:
      $.usages: {INSTANCE: {VCPU: 3, DISK_GB: 10, consumer_count: 2}, unknown: {VCPU: 4, consumer_count: 1}}

  - name: for one type
    GET: /usages?project_id=alpha&consumer_type=INSTANCE&user_id=ann
    response_json_paths:
      $.usages: {INSTANCE: {VCPU: 1, DISK_GB: 10, consumer_count: 1}}

  - name: for those with no type
    GET: /usages?project_id=alpha&consumer_type=unknown
    response_json_paths:
      $.usages: {unknown: {VCPU: 4, consumer_count: 1}}

  - name: for all types as one
    GET: /usages?project_id=alpha&consumer_type=all
    response_json_paths:
      $.usages: {all: {VCPU: 7, DISK_GB: 10, consumer_count: 3}}

  - name: for a type that the project lacks
    GET: /usages?project_id=alpha&consumer_type=MIGRATION
    response_json_paths:
      $.usages: {}

  - name: a type is in capitals
    GET: /usages?project_id=alpha&consumer_type=instance
    status: 400

  - name: a reader sees the usages of their own project
    GET: /usages?project_id=beta
    request_headers: {x-auth-token: ann:beta, x-roles: reader}
    response_json_paths:
      $.usages: {MIGRATION: {VCPU: 8, consumer_count: 1}}

  - name: and of no other
    GET: /usages?project_id=alpha
    request_headers: {x-auth-token: ann:beta, x-roles: reader}
    status: 403
