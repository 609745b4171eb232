# Creating, reading, renaming and deleting resource providers.

vars:
  - &host 11111111-1111-1111-1111-111111111111
  - &child 22222222-2222-2222-2222-222222222222
  - &other 44444444-4444-4444-4444-444444444444

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.39

tests:
  - name: before 1.20 creation answers with only a location
    POST: /resource_providers
    request_headers: {openstack-api-version: placement 1.19}
    data: {name: host, uuid: *host}
    status: 201
    response_headers:
      location: $SCHEME://$NETLOC/resource_providers/11111111-1111-1111-1111-111111111111
      content-length: "0"

  - name: from 1.20 it also answers with the provider, whose UUID may be left to the service
    POST: /resource_providers
    request_headers: {openstack-api-version: placement 1.20}
    data: {name: other}
    response_headers:
      location: /^http://[^/]+/resource_providers/[0-9a-f-]{36}$/
    response_json_paths:
      $.name: other
      $.generation: 0
      $.parent_provider_uuid: null

  - name: the location can be fetched
    GET: $LOCATION
    response_json_paths:
      $.uuid: $RESPONSE['$.uuid']
      $.root_provider_uuid: $RESPONSE['$.uuid']

  - name: at 1.0 a provider has three links
    GET: /resource_providers/11111111-1111-1111-1111-111111111111
    request_headers: {openstack-api-version: placement 1.0}
    response_json_paths:
      $:
        uuid: *host
        name: host
        generation: 0
        links:
          - {rel: self, href: /resource_providers/11111111-1111-1111-1111-111111111111}
          - {rel: inventories, href: /resource_providers/11111111-1111-1111-1111-111111111111/inventories}
          - {rel: usages, href: /resource_providers/11111111-1111-1111-1111-111111111111/usages}

  - name: 1.1 links to aggregates
    GET: /resource_providers/11111111-1111-1111-1111-111111111111
    request_headers: {openstack-api-version: placement 1.1}
    response_json_paths:
      $.links[*].rel: [self, inventories, usages, aggregates]

  - name: 1.5 has no link to traits
    GET: /resource_providers/11111111-1111-1111-1111-111111111111
    request_headers: {openstack-api-version: placement 1.5}
    response_json_paths:
      $.links.`len`: 4

  - name: 1.6 has
    GET: /resource_providers/11111111-1111-1111-1111-111111111111
    request_headers: {openstack-api-version: placement 1.6}
    response_json_paths:
      $.links[4]: {rel: traits, href: /resource_providers/11111111-1111-1111-1111-111111111111/traits}

  - name: 1.10 has no link to allocations
    GET: /resource_providers/11111111-1111-1111-1111-111111111111
    request_headers: {openstack-api-version: placement 1.10}
    response_json_paths:
      $.links.`len`: 5

  - name: 1.11 has
    GET: /resource_providers/11111111-1111-1111-1111-111111111111
    request_headers: {openstack-api-version: placement 1.11}
    response_json_paths:
      $.links[5]:
        rel: allocations
        href: /resource_providers/11111111-1111-1111-1111-111111111111/allocations

  - name: a name that another provider has is a name clash
    POST: /resource_providers
    data: {name: host}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.duplicate_name
      $.errors[0].detail: "/Conflicting resource provider name: host/"

  - name: a UUID that is taken is not
    POST: /resource_providers
    data: {name: fresh, uuid: *host}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.duplicate_name
      $.errors[0].detail: /^(?!.*Conflicting resource provider name:).*11111111-1111-1111-1111-111111111111/

  - name: a name is taken in every letter case
    POST: /resource_providers
    data: {name: HOST}
    status: 409

  - name: names differ by a trailing space
    POST: /resource_providers
    data: {name: "host "}

  - name: a name may be any Unicode text
    POST: /resource_providers
    data: {name: 計算 🦋 '%_}
    response_json_paths:
      $.name: 計算 🦋 '%_

  - name: a name is a string
    POST: /resource_providers
    data: {name: 7}
    status: 400
    response_json_paths:
      $.errors[0].detail: /JSON does not validate/

  - name: renaming leaves the generation alone
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111
    data: {name: renamed}
    response_json_paths:
      $.name: renamed
      $.generation: 0

  - name: a provider may be given the name that it has
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111
    data: {name: renamed}

  - name: but not another's
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111
    data: {name: other}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.duplicate_name

  - name: a UUID cannot be changed
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111
    data: {name: renamed, uuid: *other}
    status: 400

  - name: an unknown provider cannot be renamed
    PUT: /resource_providers/99999999-9999-9999-9999-999999999999
    data: {name: nobody}
    status: 404

  - name: give it inventory
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 4}}}

  - name: claim from it
    PUT: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    data:
      allocations: {*host : {resources: {VCPU: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 204

  - name: give it a child
    POST: /resource_providers
    data: {name: child, uuid: *child, parent_provider_uuid: *host}

  - name: a child is the first reason to refuse deletion
    DELETE: /resource_providers/11111111-1111-1111-1111-111111111111
    status: 409
    response_json_paths:
      $.errors[0].code: placement.resource_provider.cannot_delete_parent

  - name: delete the child
    DELETE: /resource_providers/22222222-2222-2222-2222-222222222222
    status: 204

  - name: a claim is the second
    DELETE: /resource_providers/11111111-1111-1111-1111-111111111111
    status: 409
    response_json_paths:
      $.errors[0].code: placement.resource_provider.inuse

  - name: release the claim
    DELETE: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    status: 204

  - name: inventory is no obstacle
    DELETE: /resource_providers/11111111-1111-1111-1111-111111111111
    status: 204

  - name: it is gone
    GET: /resource_providers/11111111-1111-1111-1111-111111111111
    status: 404
    response_json_paths:
      $.errors[0].detail: /No resource provider with uuid 11111111-1111-1111-1111-111111111111 found/

  - name: it cannot be deleted twice
    DELETE: /resource_providers/11111111-1111-1111-1111-111111111111
    status: 404
    response_json_paths:
      $.errors[0].detail: /No resource provider with uuid 11111111-1111-1111-1111-111111111111 found/

  - name: a malformed UUID in a path names no provider
    GET: /resource_providers/host
    status: 404

  - name: the name and UUID can be used again
    POST: /resource_providers
    data: {name: renamed, uuid: *host}

  - name: and nothing is inherited
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    response_json_paths:
      $: {resource_provider_generation: 0, inventories: {}}

  - name: a name may end in a space
    POST: /resource_providers
    data: {name: "renamed "}

  - name: and is found by exactly that name
    GET: /resource_providers?name=renamed%20
    response_json_paths:
      $.resource_providers[*].name: "renamed "

  - name: other spaces around a name are ignored
    GET: /resource_providers?name=%20renamed
    response_json_paths:
      $.resource_providers[*].name: renamed
