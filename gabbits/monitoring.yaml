# The health check, metrics and the OpenAPI document answer at every microversion.

tests:
  - name: the health check needs no token and no version
    GET: /healthcheck
    response_json_paths:
      $: {status: ok}

  - name: the health check answers at the latest version, whatever is accepted
    GET: /healthcheck
    request_headers: {openstack-api-version: placement latest, accept: text/plain}
    response_headers:
      cache-control: no-cache

  - name: the document needs no token, and describes the latest version at any
    GET: /openapi.json
    request_headers: {openstack-api-version: placement 1.4}
    response_json_paths:
      $.openapi: 3.1.0
      $.info.version: "1.102"
      $.paths["/capacity"].get["x-since"]: "1.101"

  - name: metrics need a token
    GET: /metrics
    status: 401

  - name: metrics need a role
    GET: /metrics
    request_headers: {x-auth-token: someone}
    status: 403

  - name: metrics are text
    GET: /metrics
    request_headers: {x-auth-token: admin, accept: text/plain}
    response_headers:
      content-type: text/plain; version=0.0.4; charset=utf-8
    response_strings:
      - placement_database_up 1.0
      - placement_requests_total{method="GET",route="/metrics",status="403"}
