# The filters of GET /resource_providers, and the version at which each arrives.

vars:
  - &host 11111111-1111-1111-1111-111111111111
  - &other 44444444-4444-4444-4444-444444444444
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
  - name: create a large host
    POST: /resource_providers
    data: {name: large, uuid: *host}

  - name: stock it
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    data:
      resource_provider_generation: 0
      inventories: {VCPU: {total: 16}, DISK_GB: {total: 100, step_size: 10}}

  - name: give it two traits
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/traits
    data: {resource_provider_generation: 1, traits: [HW_CPU_X86_AVX, STORAGE_DISK_SSD]}

  - name: put it in the zone and the cell
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/aggregates
    data: {resource_provider_generation: 2, aggregates: [*zone, *cell]}

  - name: create a small host
    POST: /resource_providers
    data: {name: small, uuid: *other}

  - name: stock the small host
    PUT: /resource_providers/44444444-4444-4444-4444-444444444444/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 4}}}

  - name: give it one trait
    PUT: /resource_providers/44444444-4444-4444-4444-444444444444/traits
    data: {resource_provider_generation: 1, traits: [HW_CPU_X86_AVX]}

  - name: put it in the zone
    PUT: /resource_providers/44444444-4444-4444-4444-444444444444/aggregates
    data: {resource_provider_generation: 2, aggregates: [*zone]}

  - name: create a provider with nothing
    POST: /resource_providers
    data: {name: bare}

  - name: with no filter all are listed
    GET: /resource_providers
    request_headers: {openstack-api-version: placement 1.0}
    response_json_paths:
      $.resource_providers[/name][*].name: [bare, large, small]

  - name: by name
    GET: /resource_providers?name=small
    request_headers: {openstack-api-version: placement 1.0}
    response_json_paths:
      $.resource_providers[*].uuid: *other

  - name: a name is matched in any letter case
    GET: /resource_providers?name=SMALL
    response_json_paths:
      $.resource_providers[*].name: small

  - name: but only whole
    GET: /resource_providers?name=smal
    response_json_paths:
      $.resource_providers: []

  - name: by UUID
    GET: /resource_providers?uuid=11111111-1111-1111-1111-111111111111
    request_headers: {openstack-api-version: placement 1.0}
    response_json_paths:
      $.resource_providers[*].name: large

  - name: a malformed UUID is refused
    GET: /resource_providers?uuid=large
    status: 400

  - name: 1.2 has no member_of
    GET: /resource_providers?member_of=bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    request_headers: {openstack-api-version: placement 1.2}
    status: 400

  - name: 1.3 has
    GET: /resource_providers?member_of=bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    request_headers: {openstack-api-version: placement 1.3}
    response_json_paths:
      $.resource_providers[*].name: large

  - name: a member of any of several is listed once
    GET: /resource_providers
    query_parameters:
      member_of: in:aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa,bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    request_headers: {openstack-api-version: placement 1.3}
    response_json_paths:
      $.resource_providers[/name][*].name: [large, small]

  - name: several aggregates need the in prefix
    GET: /resource_providers
    query_parameters:
      member_of: aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa,bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    status: 400

  - name: an aggregate is a UUID
    GET: /resource_providers?member_of=zone
    status: 400

  - name: 1.23 takes member_of once
    GET: /resource_providers
    query_parameters:
      member_of: [*zone, *cell]
    request_headers: {openstack-api-version: placement 1.23}
    status: 400

  - name: from 1.24 each one must hold
    GET: /resource_providers
    query_parameters:
      member_of: [*zone, *cell]
    request_headers: {openstack-api-version: placement 1.24}
    response_json_paths:
      $.resource_providers[*].name: large

  - name: 1.31 cannot forbid an aggregate
    GET: /resource_providers?member_of=!bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    request_headers: {openstack-api-version: placement 1.31}
    status: 400

  - name: 1.32 can
    GET: /resource_providers?member_of=!bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    request_headers: {openstack-api-version: placement 1.32}
    response_json_paths:
      $.resource_providers[/name][*].name: [bare, small]

  - name: or several
    GET: /resource_providers
    query_parameters:
      member_of: "!in:aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa,bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb"
    request_headers: {openstack-api-version: placement 1.32}
    response_json_paths:
      $.resource_providers[*].name: bare

  - name: but not inside a list
    GET: /resource_providers
    query_parameters:
      member_of: in:aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa,!bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb
    status: 400

  - name: 1.3 has no resources
    GET: /resource_providers?resources=VCPU:5
    request_headers: {openstack-api-version: placement 1.3}
    status: 400

  - name: 1.4 has
    GET: /resource_providers?resources=VCPU:5
    request_headers: {openstack-api-version: placement 1.4}
    response_json_paths:
      $.resource_providers[*].name: large

  - name: every class must fit, by its units too
    GET: /resource_providers?resources=VCPU:1,DISK_GB:15
    response_json_paths:
      $.resource_providers: []

  - name: a class must exist
    GET: /resource_providers?resources=CUSTOM_UNKNOWN:1
    status: 400
    response_json_paths:
      $.errors[0].detail: /CUSTOM_UNKNOWN/

  - name: an amount is needed
    GET: /resource_providers?resources=VCPU
    status: 400

  - name: and is at least 1
    GET: /resource_providers?resources=VCPU:0
    status: 400

  - name: 1.17 has no required
    GET: /resource_providers?required=STORAGE_DISK_SSD
    request_headers: {openstack-api-version: placement 1.17}
    status: 400

  - name: 1.18 has
    GET: /resource_providers?required=HW_CPU_X86_AVX,STORAGE_DISK_SSD
    request_headers: {openstack-api-version: placement 1.18}
    response_json_paths:
      $.resource_providers[*].name: large

  - name: a trait must exist
    GET: /resource_providers?required=CUSTOM_UNKNOWN
    status: 400
    response_json_paths:
      $.errors[0].detail: /No such trait.*CUSTOM_UNKNOWN/

  - name: required cannot be empty
    GET: /resource_providers?required=
    status: 400

  - name: 1.21 cannot forbid a trait
    GET: /resource_providers?required=!STORAGE_DISK_SSD
    request_headers: {openstack-api-version: placement 1.21}
    status: 400

  - name: 1.22 can
    GET: /resource_providers?required=HW_CPU_X86_AVX,!STORAGE_DISK_SSD
    request_headers: {openstack-api-version: placement 1.22}
    response_json_paths:
      $.resource_providers[*].name: small

  - name: 1.38 cannot ask for any of several traits
    GET: /resource_providers?required=in:HW_CPU_X86_AVX,HW_NUMA_ROOT
    request_headers: {openstack-api-version: placement 1.38}
    status: 400

  - name: 1.39 can
    GET: /resource_providers?required=in:HW_CPU_X86_AVX,HW_NUMA_ROOT
    response_json_paths:
      $.resource_providers[/name][*].name: [large, small]

  - name: at 1.38 the last required wins
    GET: /resource_providers?required=STORAGE_DISK_SSD&required=HW_CPU_X86_AVX
    request_headers: {openstack-api-version: placement 1.38}
    response_json_paths:
      $.resource_providers[/name][*].name: [large, small]

  - name: from 1.39 each one must hold
    GET: /resource_providers?required=STORAGE_DISK_SSD&required=HW_CPU_X86_AVX
    response_json_paths:
      $.resource_providers[*].name: large

  - name: a trait cannot be forbidden inside a list
    GET: /resource_providers?required=in:HW_CPU_X86_AVX,!HW_NUMA_ROOT
    status: 400

  - name: filters of different kinds must all hold
    GET: /resource_providers?member_of=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa&resources=VCPU:1&name=bare
    response_json_paths:
      $.resource_providers: []
