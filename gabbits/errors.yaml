# The error format, content negotiation, and requests that match no operation.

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
  - name: an error has a status, a title, one line of detail, a code and the request's id
    GET: /resource_providers/99999999-9999-9999-9999-999999999999
    status: 404
    response_headers:
      content-type: /^application/json/
      x-openstack-request-id: /^req-[0-9a-f-]{36}$/
    response_json_paths:
      $.errors.`len`: 1
      $.errors[0].`len`: 5
      $.errors[0].status: 404
      $.errors[0].title: Not Found
      $.errors[0].request_id: /^req-[0-9a-f-]{36}$/
      $.errors[0].detail: /\A[^\n]+\Z/
      $.errors[0].code: placement.undefined_code

  - name: before 1.23 it has no code
    GET: /resource_providers/99999999-9999-9999-9999-999999999999
    request_headers: {openstack-api-version: placement 1.22}
    status: 404
    response_json_paths:
      $.errors[0].`len`: 4

  - name: from 1.23 it has
    GET: /resource_providers/99999999-9999-9999-9999-999999999999
    request_headers: {openstack-api-version: placement 1.23}
    status: 404
    response_json_paths:
      $.errors[0].code: placement.undefined_code

  - name: a caller's request id is not echoed
    GET: /resource_providers
    request_headers: {x-openstack-request-id: req-99999999-9999-9999-9999-999999999999}
    response_headers:
      x-openstack-request-id: /^req-(?!99999999)/

  - name: an unknown path is not found
    GET: /nothing
    status: 404
    response_json_paths:
      $.errors[0].status: 404

  - name: nor is a known one with a trailing slash
    GET: /resource_providers/
    status: 404

  - name: a wrong method is told the right ones
    DELETE: /resource_providers
    status: 405
    response_headers:
      allow: GET, POST
    response_json_paths:
      $.errors[0].status: 405

  - name: HEAD is not served
    HEAD: /resource_providers
    status: 405

  - name: nor is OPTIONS
    OPTIONS: /resource_providers
    status: 405

  - name: an unknown query key is named
    GET: /resource_providers?colour=red
    status: 400
    response_json_paths:
      $.errors[0].detail: /colour/

  - name: any media type means JSON
    GET: /resource_providers
    request_headers: {accept: "*/*"}
    response_headers:
      content-type: /^application/json/

  - name: and so it does for an error
    GET: /resource_providers/99999999-9999-9999-9999-999999999999
    request_headers: {accept: "*/*"}
    status: 404
    response_json_paths:
      $.errors[0].status: 404

  - name: JSON need not be the first choice
    GET: /resource_providers
    request_headers: {accept: "text/html, application/json;q=0.5"}
    response_json_paths:
      $.resource_providers: []

  - name: a caller that refuses JSON is refused in text
    GET: /resource_providers
    request_headers: {accept: text/plain}
    status: 406
    response_headers:
      content-type: /^text/plain/

  - name: the root answers whatever is accepted
    GET: /
    request_headers: {accept: text/html}
    response_json_paths:
      $.versions[0].id: v1.0

  - name: a body must be JSON
    POST: /resource_providers
    request_headers: {content-type: text/plain}
    data: name=host
    status: 415
    response_json_paths:
      $.errors[0].status: 415

  - name: a body must say what it is
    POST: /resource_providers
    request_headers: {content-type: ""}
    data: "{\"name\": \"host\"}"
    status: 400

  - name: a charset may follow the media type
    POST: /resource_providers
    request_headers: {content-type: application/json; charset=UTF-8}
    data: {name: hôte}
    response_json_paths:
      $.name: hôte

  - name: broken JSON is a bad request
    POST: /resource_providers
    data: "{\"name\": "
    status: 400
    response_json_paths:
      $.errors[0].detail: /JSON/

  - name: so is JSON of the wrong shape
    POST: /resource_providers
    data: [host]
    status: 400
    response_json_paths:
      $.errors[0].detail: /JSON does not validate/

  - name: an unknown field is named
    POST: /resource_providers
    data: {name: host, colour: red}
    status: 400
    response_json_paths:
      $.errors[0].detail: /JSON does not validate.*colour/

  - name: a missing field is named
    POST: /resource_providers
    data: {uuid: *host}
    status: 400
    response_json_paths:
      $.errors[0].detail: /JSON does not validate.*name/

  - name: a malformed UUID is called one
    POST: /resource_providers
    data: {name: host, uuid: host}
    status: 400
    response_json_paths:
      $.errors[0].detail: /is not a 'uuid'/

  - name: none of the refused writes was stored
    GET: /resource_providers
    response_json_paths:
      $.resource_providers.`len`: 1

  - name: a caller with no role is forbidden
    GET: /resource_providers
    request_headers: {x-auth-token: ann, x-roles: member}
    status: 403
    response_json_paths:
      $.errors[0].status: 403
