# Nested providers, and moving them between trees.

vars:
  - &host 11111111-1111-1111-1111-111111111111
  - &child 22222222-2222-2222-2222-222222222222
  - &sibling 33333333-3333-3333-3333-333333333333
  - &other 44444444-4444-4444-4444-444444444444
  - &nobody 99999999-9999-9999-9999-999999999999

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.39

tests:
  - name: create a root
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: create another
    POST: /resource_providers
    data: {name: other, uuid: *other}

  - name: before 1.14 a provider cannot have a parent
    POST: /resource_providers
    request_headers: {openstack-api-version: placement 1.13}
    data: {name: child, uuid: *child, parent_provider_uuid: *host}
    status: 400

  - name: from 1.14 it can
    POST: /resource_providers
    request_headers: {openstack-api-version: placement 1.14}
    data: {name: child, uuid: *child, parent_provider_uuid: *host}
    status: 201

  - name: before 1.14 a read hides the tree
    GET: /resource_providers/22222222-2222-2222-2222-222222222222
    request_headers: {openstack-api-version: placement 1.13}
    response_json_paths:
      $.`len`: 4

  - name: from 1.14 it shows the parent and the root
    GET: /resource_providers/22222222-2222-2222-2222-222222222222
    request_headers: {openstack-api-version: placement 1.14}
    response_json_paths:
      $.parent_provider_uuid: *host
      $.root_provider_uuid: *host

  - name: a grandchild has the same root
    POST: /resource_providers
    data: {name: grandchild, uuid: *sibling, parent_provider_uuid: *child}
    response_json_paths:
      $.parent_provider_uuid: *child
      $.root_provider_uuid: *host

  - name: a parent must exist
    POST: /resource_providers
    data: {name: orphan, parent_provider_uuid: *nobody}
    status: 400
    response_json_paths:
      $.errors[0].detail: /99999999-9999-9999-9999-999999999999|parent/

  - name: a new provider cannot be its own parent
    POST: /resource_providers
    data: {name: loop, uuid: *nobody, parent_provider_uuid: *nobody}
    status: 400

  - name: before 1.14 there is no in_tree
    GET: /resource_providers?in_tree=22222222-2222-2222-2222-222222222222
    request_headers: {openstack-api-version: placement 1.13}
    status: 400

  - name: from 1.14 any member names its whole tree
    GET: /resource_providers?in_tree=22222222-2222-2222-2222-222222222222
    request_headers: {openstack-api-version: placement 1.14}
    response_json_paths:
      $.resource_providers[/name][*].name: [child, grandchild, host]

  - name: an unknown tree is empty
    GET: /resource_providers?in_tree=99999999-9999-9999-9999-999999999999
    response_json_paths:
      $.resource_providers: []

  - name: a rename that omits the parent keeps it
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222
    data: {name: child}
    response_json_paths:
      $.parent_provider_uuid: *host

  - name: before 1.37 the same parent may be sent back
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222
    request_headers: {openstack-api-version: placement 1.36}
    data: {name: child, parent_provider_uuid: *host}

  - name: but not a different one
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222
    request_headers: {openstack-api-version: placement 1.36}
    data: {name: child, parent_provider_uuid: *other}
    status: 400
    response_json_paths:
      $.errors[0].detail: /re-parenting a provider is not currently allowed/

  - name: nor none
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222
    request_headers: {openstack-api-version: placement 1.36}
    data: {name: child, parent_provider_uuid: null}
    status: 400

  - name: from 1.37 a provider can move, and its generation stays
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222
    request_headers: {openstack-api-version: placement 1.37}
    data: {name: child, parent_provider_uuid: *other}
    response_json_paths:
      $.root_provider_uuid: *other
      $.generation: 0

  - name: its descendants move with it
    GET: /resource_providers?in_tree=44444444-4444-4444-4444-444444444444
    response_json_paths:
      $.resource_providers[/name][*].name: [child, grandchild, other]

  - name: it cannot move under its own descendant
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222
    data: {name: child, parent_provider_uuid: *sibling}
    status: 400

  - name: nor under itself
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222
    data: {name: child, parent_provider_uuid: *child}
    status: 400

  - name: nor under a provider that does not exist
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222
    data: {name: child, parent_provider_uuid: *nobody}
    status: 400

  - name: from 1.37 it can become a root
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222
    request_headers: {openstack-api-version: placement 1.37}
    data: {name: child, parent_provider_uuid: null}
    response_json_paths:
      $.parent_provider_uuid: null
      $.root_provider_uuid: *child

  - name: and is then the root of its descendants
    GET: /resource_providers/33333333-3333-3333-3333-333333333333
    response_json_paths:
      $.root_provider_uuid: *child

  - name: a root may gain a parent from 1.14
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222
    request_headers: {openstack-api-version: placement 1.14}
    data: {name: child, parent_provider_uuid: *host}

  - name: which makes one tree of the two
    GET: /resource_providers/33333333-3333-3333-3333-333333333333
    response_json_paths:
      $.root_provider_uuid: *host
