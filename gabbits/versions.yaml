# Version discovery, and choosing a microversion.

defaults:
  request_headers:
    x-auth-token: admin
    x-roles: admin,service
    accept: application/json
    content-type: application/json

tests:
  - name: the root describes the one major version
    GET: /
    response_json_paths:
      $.versions:
        - id: v1.0
          status: CURRENT
          min_version: "1.0"
          max_version: "1.102"
          links: [{rel: self, href: ""}]

  - name: a request with no version is served at 1.0
    GET: /resource_providers
    response_headers:
      openstack-api-version: placement 1.0
      vary: /openstack-api-version/

  - name: a version for another service counts as none
    GET: /resource_providers
    request_headers: {openstack-api-version: compute 2.50}
    response_headers:
      openstack-api-version: placement 1.0

  - name: ours is picked out of several services' versions
    GET: /resource_providers
    request_headers: {openstack-api-version: "compute 2.50, placement 1.14"}
    response_headers:
      openstack-api-version: placement 1.14

  - name: a success names the version that was asked for
    GET: /resource_providers
    request_headers: {openstack-api-version: placement 1.39}
    response_headers:
      openstack-api-version: placement 1.39

  - name: latest is 1.102
    GET: /resource_providers
    request_headers: {openstack-api-version: placement latest}
    response_headers:
      openstack-api-version: placement 1.102

  - name: 1.40 is left free
    GET: /resource_providers
    request_headers: {openstack-api-version: placement 1.40}
    status: 406
    response_forbidden_headers: [openstack-api-version]
    response_json_paths:
      $.errors[0].min_version: "1.0"
      $.errors[0].max_version: "1.102"

  - name: so is 1.100
    GET: /resource_providers
    request_headers: {openstack-api-version: placement 1.100}
    status: 406

  - name: nothing follows 1.102
    GET: /resource_providers
    request_headers: {openstack-api-version: placement 1.103}
    status: 406

  - name: the root refuses an unknown version too, and that is how the CLI learns the newest
    GET: /
    request_headers: {openstack-api-version: placement 2.0}
    status: 406
    response_json_paths:
      $.errors[0].max_version: "1.102"

  - name: a malformed version is a bad request
    GET: /resource_providers
    request_headers: {openstack-api-version: placement one.two}
    status: 400
    response_forbidden_headers: [openstack-api-version]
    response_json_paths:
      $.errors[0].status: 400

  - name: a version has two parts
    GET: /resource_providers
    request_headers: {openstack-api-version: placement 1.2.3}
    status: 400

  - name: before 1.15 a read has no cache headers
    GET: /resource_providers
    request_headers: {openstack-api-version: placement 1.14}
    response_forbidden_headers: [last-modified, cache-control]

  - name: from 1.15 it has
    GET: /resource_providers
    request_headers: {openstack-api-version: placement 1.15}
    response_headers:
      cache-control: no-cache
      last-modified: /^\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT$/

  - name: and so has the root
    GET: /
    request_headers: {openstack-api-version: placement 1.15}
    response_headers:
      cache-control: no-cache
      last-modified: /GMT$/

  - name: a write with no body in its answer has none
    POST: /resource_providers
    request_headers: {openstack-api-version: placement 1.15}
    data: {name: first}
    status: 201
    response_forbidden_headers: [last-modified, cache-control]

  - name: a write with a body in its answer has them
    PUT: $LOCATION
    request_headers: {openstack-api-version: placement 1.15}
    data: {name: renamed}
    response_headers:
      cache-control: no-cache
      last-modified: /GMT$/

  - name: creating a trait has them, though it has no body
    PUT: /traits/CUSTOM_RED
    request_headers: {openstack-api-version: placement 1.15}
    status: 201
    response_headers:
      cache-control: no-cache
      last-modified: /GMT$/
