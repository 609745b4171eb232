# The aggregates that a provider is in.

vars:
  - &host 11111111-1111-1111-1111-111111111111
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
  - name: create a provider
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: 1.0 has no such route
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/aggregates
    request_headers: {openstack-api-version: placement 1.0}
    status: 404

  - name: 1.1 has
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.1}
    response_json_paths:
      $: {aggregates: []}

  - name: before 1.19 the body is a bare list
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.18}
    data: [*zone]
    response_json_paths:
      $: {aggregates: [*zone]}

  - name: and not an object
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.18}
    data: {resource_provider_generation: 0, aggregates: [*zone]}
    status: 400

  - name: 1.19 shows the generation, which that write left alone
    GET: $LAST_URL
    request_headers: {openstack-api-version: placement 1.19}
    response_json_paths:
      $: {resource_provider_generation: 0, aggregates: [*zone]}

  - name: from 1.19 a bare list is refused
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.19}
    data: [*cell]
    status: 400

  - name: a write replaces the set and adds 1 to the generation
    PUT: $LAST_URL
    request_headers: {openstack-api-version: placement 1.19}
    data: {resource_provider_generation: 0, aggregates: [*cell]}
    response_json_paths:
      $: {resource_provider_generation: 1, aggregates: [*cell]}

  - name: even if the set is the same
    PUT: $LAST_URL
    data: {resource_provider_generation: 1, aggregates: [*cell]}
    response_json_paths:
      $.resource_provider_generation: 2

  - name: a stale generation is a conflict
    PUT: $LAST_URL
    data: {resource_provider_generation: 1, aggregates: []}
    status: 409
    response_json_paths:
      $.errors[0].code: placement.concurrent_update
      $.errors[0].detail: /Please update the generation and try again\./

  - name: an aggregate is a UUID
    PUT: $LAST_URL
    data: {resource_provider_generation: 2, aggregates: [zone]}
    status: 400
    response_json_paths:
      $.errors[0].detail: /is not a 'uuid'/

  - name: and is named once
    PUT: $LAST_URL
    data: {resource_provider_generation: 2, aggregates: [*zone, *zone]}
    status: 400

  - name: an empty list leaves them all
    PUT: $LAST_URL
    data: {resource_provider_generation: 2, aggregates: []}
    response_json_paths:
      $: {resource_provider_generation: 3, aggregates: []}

  - name: an unknown provider is in none
    GET: /resource_providers/99999999-9999-9999-9999-999999999999/aggregates
    status: 404
    response_json_paths:
      $.errors[0].detail: /No resource provider with uuid 99999999-9999-9999-9999-999999999999 found/

  - name: and cannot join one
    PUT: $LAST_URL
    data: {resource_provider_generation: 0, aggregates: [*zone]}
    status: 404
