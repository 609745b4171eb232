# Prometheus alert rules for Butterfly Placement. The manual's Monitoring page says what to do about each.
# Every node reports the same capacity gauges, so those rules take the maximum over nodes.
groups:
  - name: placement-service
    rules:
      - alert: PlacementDown
        expr: up{job="placement"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Placement on {{ $labels.instance }} does not answer Prometheus."

      - alert: PlacementDatabaseDown
        expr: placement_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Placement on {{ $labels.instance }} cannot use its database. GET /healthcheck says why."

      - alert: PlacementServerErrors
        expr: |
          sum by (job, instance) (rate(placement_requests_total{status=~"5..", route!="/healthcheck"}[5m]))
            / sum by (job, instance) (rate(placement_requests_total{route!="/healthcheck"}[5m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Placement on {{ $labels.instance }} fails {{ $value | humanizePercentage }} of its requests."

      - alert: PlacementSlow
        expr: |
          histogram_quantile(0.95, sum by (job, method, route, le) (
            rate(placement_request_seconds_bucket{method="GET", route="/allocation_candidates"}[5m])
            or rate(placement_request_seconds_bucket{method="PUT", route="/allocations/{consumer_uuid}"}[5m])
          )) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of {{ $labels.method }} {{ $labels.route }} requests take more than a second."

      - alert: PlacementEmptySearches
        expr: |
          sum by (job) (rate(placement_empty_searches_total[15m]))
            / sum by (job) (rate(placement_requests_total{route=~"/allocation_candidates|/placements"}[15m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of searches find no host. The service's log says why."

  # For hosts only CPUs, memory and disk count, as it is normal for a bare-metal node or a GPU to be wholly in use.
  - name: placement-capacity
    rules:
      - alert: PlacementFleetFull
        expr: |
          max without (instance) (
            placement_resource_free{resource_class=~"VCPU|PCPU|MEMORY_MB|DISK_GB"} / placement_resource_capacity
          ) < 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of the fleet's {{ $labels.resource_class }} is free."

      - alert: PlacementAggregateFull
        expr: |
          max without (instance) (
            placement_aggregate_free{resource_class=~"VCPU|PCPU|MEMORY_MB|DISK_GB"} / placement_aggregate_capacity
          ) < 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            Only {{ $value | humanizePercentage }} of the {{ $labels.resource_class }}
            in aggregate {{ $labels.aggregate }} is free.

      - alert: PlacementPoolFull
        expr: max without (instance) (placement_pool_free / placement_pool_capacity) < 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            Only {{ $value | humanizePercentage }} of the {{ $labels.resource_class }}
            in pool {{ $labels.pool }} is free.

      - alert: PlacementOvercommitted
        expr: max without (instance) (placement_resource_overcommitted_providers) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Providers with more {{ $labels.resource_class }} in use than their capacity: {{ $value }}."
