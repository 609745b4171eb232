# Traits, and those that a provider has. Only a write that changes the set adds 1 to the generation.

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

  - name: 1.5 has no traits
    GET: /traits
    request_headers: {openstack-api-version: placement 1.5}
    status: 404

  - name: nor a provider's
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/traits
    request_headers: {openstack-api-version: placement 1.5}
    status: 404

  - name: 1.6 has the standard ones
    GET: /traits
    request_headers: {openstack-api-version: placement 1.6}
    response_strings: ["\"COMPUTE_STATUS_DISABLED\"", "\"OWNER_NOVA\""]

  - name: create a custom trait
    PUT: /traits/CUSTOM_RED
    request_headers: {openstack-api-version: placement 1.6}
    status: 201
    response_headers:
      location: $SCHEME://$NETLOC/traits/CUSTOM_RED

  - name: creating it again is harmless, whatever the body
    PUT: /traits/CUSTOM_RED
    data: {name: CUSTOM_IGNORED}
    status: 204

  - name: create another
    PUT: /traits/CUSTOM_BLUE
    status: 201

  - name: only a custom name can be created
    PUT: /traits/HW_NUMA_ROOT
    status: 400

  - name: and only in capitals
    PUT: /traits/CUSTOM_red
    status: 400

  - name: a trait that exists has no body
    GET: /traits/CUSTOM_RED
    status: 204

  - name: one that does not is not found
    GET: /traits/CUSTOM_GREEN
    status: 404
    response_json_paths:
      $.errors[0].detail: /No such trait/

  - name: list by prefix
    GET: /traits?name=startswith:CUSTOM_R
    response_json_paths:
      $.traits: [CUSTOM_RED]

  - name: list by names, of which the unknown are left out
    GET: /traits?name=in:CUSTOM_GREEN,HW_NUMA_ROOT
    response_json_paths:
      $.traits: [HW_NUMA_ROOT]

  - name: a name filter needs an operator
    GET: /traits?name=CUSTOM_RED
    status: 400

  - name: a provider starts with none
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/traits
    request_headers: {openstack-api-version: placement 1.6}
    response_json_paths:
      $: {resource_provider_generation: 0, traits: []}

  - name: set them
    PUT: $LAST_URL
    data: {resource_provider_generation: 0, traits: [HW_NUMA_ROOT, CUSTOM_RED]}
    response_json_paths:
      $.resource_provider_generation: 1
      $.traits.`sorted`: [CUSTOM_RED, HW_NUMA_ROOT]

  - name: the same set leaves the generation alone
    PUT: $LAST_URL
    data: {resource_provider_generation: 1, traits: [CUSTOM_RED, HW_NUMA_ROOT]}
    response_json_paths:
      $.resource_provider_generation: 1

  - name: but a stale generation is still a conflict
    PUT: $LAST_URL
    data: {resource_provider_generation: 0, traits: [CUSTOM_RED, HW_NUMA_ROOT]}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.concurrent_update

  - name: each must exist
    PUT: $LAST_URL
    data: {resource_provider_generation: 1, traits: [CUSTOM_GREEN]}
    status: 400
    response_json_paths:
      $.errors[0].detail: /No such trait.*CUSTOM_GREEN/

  - name: a write replaces the set
    PUT: $LAST_URL
    data: {resource_provider_generation: 1, traits: [CUSTOM_RED]}
    response_json_paths:
      $: {resource_provider_generation: 2, traits: [CUSTOM_RED]}

  - name: list those that some provider has, with true in any case
    GET: /traits?associated=True
    response_json_paths:
      $.traits: [CUSTOM_RED]

  - name: list those that none has
    GET: /traits?associated=false&name=startswith:CUSTOM_
    response_json_paths:
      $.traits: [CUSTOM_BLUE]

  - name: associated is true or false
    GET: /traits?associated=maybe
    status: 400

  - name: a trait in use cannot be deleted
    DELETE: /traits/CUSTOM_RED
    status: 409

  - name: nor can a standard one
    DELETE: /traits/HW_NUMA_ROOT
    status: 400

  - name: clear the provider's traits
    DELETE: /resource_providers/11111111-1111-1111-1111-111111111111/traits
    status: 204

  - name: clear them again
    DELETE: /resource_providers/11111111-1111-1111-1111-111111111111/traits
    status: 204

  - name: only the first counted
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/traits
    response_json_paths:
      $: {resource_provider_generation: 3, traits: []}

  - name: now the trait can be deleted
    DELETE: /traits/CUSTOM_RED
    status: 204

  - name: once
    DELETE: /traits/CUSTOM_RED
    status: 404

  - name: an unknown provider has no traits
    GET: /resource_providers/99999999-9999-9999-9999-999999999999/traits
    status: 404
    response_json_paths:
      $.errors[0].detail: /No resource provider with uuid 99999999-9999-9999-9999-999999999999 found/

  - name: and cannot be given any
    PUT: /resource_providers/99999999-9999-9999-9999-999999999999/traits
    data: {resource_provider_generation: 0, traits: []}
    status: 404
