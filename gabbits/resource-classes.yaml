# Standard and custom resource classes.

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
  - name: 1.1 has no such route
    GET: /resource_classes
    request_headers: {openstack-api-version: placement 1.1}
    status: 404

  - name: 1.2 lists the standard classes, oldest first
    GET: /resource_classes
    request_headers: {openstack-api-version: placement 1.2}
    response_json_paths:
      $.resource_classes[0]: {name: VCPU, links: [{rel: self, href: /resource_classes/VCPU}]}
      $.resource_classes[2].name: DISK_GB

  - name: create a custom class
    POST: /resource_classes
    request_headers: {openstack-api-version: placement 1.2}
    data: {name: CUSTOM_GOLD}
    status: 201
    response_headers:
      location: $SCHEME://$NETLOC/resource_classes/CUSTOM_GOLD

  - name: read it
    GET: $LOCATION
    response_json_paths:
      $: {name: CUSTOM_GOLD, links: [{rel: self, href: /resource_classes/CUSTOM_GOLD}]}

  - name: it is listed last
    GET: /resource_classes
    response_json_paths:
      $.resource_classes[-1].name: CUSTOM_GOLD

  - name: it cannot be posted twice
    POST: /resource_classes
    data: {name: CUSTOM_GOLD}
    status: 409

  - name: a custom name has the prefix
    POST: /resource_classes
    data: {name: GOLD}
    status: 400
    response_json_paths:
      $.errors[0].detail: /JSON does not validate/

  - name: and is in capitals
    POST: /resource_classes
    data: {name: CUSTOM_gold}
    status: 400

  - name: from 1.7 PUT creates
    PUT: /resource_classes/CUSTOM_SILVER
    request_headers: {openstack-api-version: placement 1.7}
    status: 201
    response_headers:
      location: $SCHEME://$NETLOC/resource_classes/CUSTOM_SILVER

  - name: or confirms, whatever the body
    PUT: /resource_classes/CUSTOM_SILVER
    request_headers: {openstack-api-version: placement 1.7}
    data: {name: CUSTOM_IGNORED}
    status: 204

  - name: but only a custom name
    PUT: /resource_classes/VCPU
    status: 400

  - name: create a provider
    POST: /resource_providers
    data: {name: host, uuid: *host}

  - name: stock it with gold
    PUT: /resource_providers/11111111-1111-1111-1111-111111111111/inventories
    data: {resource_provider_generation: 0, inventories: {CUSTOM_GOLD: {total: 4}}}

  - name: claim some
    PUT: /allocations/cccccccc-cccc-cccc-cccc-cccccccccccc
    data:
      allocations: {*host : {resources: {CUSTOM_GOLD: 1}}}
      project_id: alpha
      user_id: ann
      consumer_type: INSTANCE
      consumer_generation: null
    status: 204

  - name: before 1.7 PUT renames
    PUT: /resource_classes/CUSTOM_GOLD
    request_headers: {openstack-api-version: placement 1.6}
    data: {name: CUSTOM_PLATINUM}
    response_json_paths:
      $.name: CUSTOM_PLATINUM

  - name: inventories and claims follow, and the generation stays
    GET: /resource_providers/11111111-1111-1111-1111-111111111111/usages
    response_json_paths:
      $: {resource_provider_generation: 2, usages: {CUSTOM_PLATINUM: 1}}

  - name: the old name is gone
    GET: /resource_classes/CUSTOM_GOLD
    status: 404
    response_json_paths:
      $.errors[0].detail: /No such resource class/

  - name: a rename cannot take a name in use
    PUT: /resource_classes/CUSTOM_PLATINUM
    request_headers: {openstack-api-version: placement 1.6}
    data: {name: CUSTOM_SILVER}
    status: 409

  - name: a standard class cannot be renamed
    PUT: /resource_classes/VCPU
    request_headers: {openstack-api-version: placement 1.6}
    data: {name: CUSTOM_CPU}
    status: 400

  - name: an unknown class cannot be renamed
    PUT: /resource_classes/CUSTOM_GOLD
    request_headers: {openstack-api-version: placement 1.6}
    data: {name: CUSTOM_TIN}
    status: 404

  - name: a class with inventory cannot be deleted
    DELETE: /resource_classes/CUSTOM_PLATINUM
    status: 409

  - name: nor can a standard class
    DELETE: /resource_classes/VCPU
    status: 400
    response_json_paths:
      $.errors[0].detail: /Cannot delete standard resource class/

  - name: an unused one can
    DELETE: /resource_classes/CUSTOM_SILVER
    status: 204

  - name: once
    DELETE: /resource_classes/CUSTOM_SILVER
    status: 404
    response_json_paths:
      $.errors[0].detail: /No such resource class/
