# The fleet at a glance: a host in one zone, a GPU on its child, and one consumer of both.

vars:
  - &host 11111111-1111-1111-1111-111111111111
  - &child 22222222-2222-2222-2222-222222222222
  - &zone aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa

defaults:
  request_headers:
    x-auth-token: admin
    accept: application/json
    content-type: application/json
    openstack-api-version: placement 1.101

tests:
  - name: an empty fleet has no capacity
    GET: /capacity
    response_json_paths:
      $: {resources: {}}

  - name: nor consumers
    GET: /consumers
    response_json_paths:
      $: {consumers: []}

  - name: nor aggregates
    GET: /aggregates
    response_json_paths:
      $: {aggregates: []}

  - name: nor providers to expand
    GET: /resource_providers?expand=inventories,traits&limit=1
    response_json_paths:
      $: {resource_providers: []}

  - name: create the host
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: stock the host
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    data: {resource_provider_generation: 0, inventories: {VCPU: {total: 4, allocation_ratio: 2}}}

  - name: put the host in the zone
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/aggregates
    data: {resource_provider_generation: 1, aggregates: [*zone]}

  - name: create the child
    POST: /resource_providers
    data: {name: gpu, uuid: *child, parent_provider_uuid: *host}

  - name: stock the child
    PUT: /resource_providers/22222222-2222-2222-2222-222222222222/inventories
    data: {resource_provider_generation: 0, inventories: {VGPU: {total: 4, max_unit: 1}}}

  - name: claim on both
    PUT: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    data:
      allocations:
        *host : {resources: {VCPU: 3}}
        *child : {resources: {VGPU: 1}}
      project_id: lab
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 204

  - name: the zone's capacity includes the child
    GET: /capacity?member_of=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    response_headers:
      cache-control: no-cache
    response_json_paths:
      $.resources:
        VCPU: {capacity: 8, used: 3, free: 5, largest_free: 5, providers: 1}
        VGPU: {capacity: 4, used: 1, free: 3, largest_free: 1, providers: 1}

  - name: the first page has only the parts asked for, however they are typed
    GET: /resource_providers?expand=Usages,%20aggregates&limit=1
    response_json_paths:
      $.resource_providers[0].`len`: 8
      $.resource_providers[0].usages: {VCPU: 3}
      $.resource_providers[0].aggregates: [*zone]
      $.links[0].rel: next

  - name: the last page has no link
    GET: $RESPONSE['$.links[0].href']
    response_json_paths:
      $.`len`: 1
      $.resource_providers[0].usages: {VGPU: 1}
      $.resource_providers[0].aggregates: []

  - name: the consumer is listed with all that it holds
    GET: /consumers?project_id=lab&in_tree=22222222-2222-2222-2222-222222222222
    response_json_paths:
      $.consumers[0].uuid: cccccccc-cccc-cccc-cccc-cccccccccccc
      $.consumers[0].workload: null
      $.consumers[0].created_at: /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/
      $.consumers[0].allocations:
        *host : {resources: {VCPU: 3}}
        *child : {resources: {VGPU: 1}}

  - name: the aggregate counts its direct members
    GET: /aggregates
    response_json_paths:
      $.aggregates: [{uuid: *zone, members: 1, trees: 1}]

  - name: an unknown part is refused
    GET: /resource_providers?expand=links
    status: 400
    response_strings: [expand must be one of]

  - name: an empty part is refused
    GET: /resource_providers?expand=
    status: 400
    response_strings: [expand must be one of]

  - name: a repeated expand is refused
    GET: /resource_providers?expand=traits&expand=usages
    status: 400
    response_strings: [only once]

  - name: a limit of nothing is refused
    GET: /resource_providers?limit=0
    status: 400
    response_strings: [limit must be]

  - name: a limit past any fleet is refused
    GET: /resource_providers?limit=99999999999999999999
    status: 400
    response_strings: [limit may be at most]

  - name: a marker that is no UUID is refused
    GET: /consumers?marker=last
    status: 400
    response_strings: [in marker is not a]

  - name: an empty project is refused
    GET: /consumers?project_id=
    status: 400
    response_strings: [project_id must be]

  - name: an age with a unit is refused
    GET: /consumers?older_than=1h
    status: 400
    response_strings: [whole number of seconds]

  - name: an unknown trait is refused
    GET: /capacity?root_required=CUSTOM_NONE
    status: 400
    response_strings: [No such trait]

  - name: amounts in a capacity read is refused
    GET: /capacity?resources=VCPU:1
    status: 400
    response_strings: [was unexpected]

  - name: any parameter of aggregates is refused
    GET: /aggregates?limit=1
    status: 400
    response_strings: [was unexpected]

  - name: 1.39 has no capacity
    GET: /capacity
    request_headers: {openstack-api-version: placement 1.39}
    status: 404

  - name: 1.39 has no consumers
    GET: /consumers
    request_headers: {openstack-api-version: placement 1.39}
    status: 404

  - name: 1.39 has no aggregates
    GET: /aggregates
    request_headers: {openstack-api-version: placement 1.39}
    status: 404

  - name: 1.39 has no expand
    GET: /resource_providers?expand=traits
    request_headers: {openstack-api-version: placement 1.39}
    status: 400

  - name: 1.39 has no limit
    GET: /resource_providers?limit=1
    request_headers: {openstack-api-version: placement 1.39}
    status: 400
