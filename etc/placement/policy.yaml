# Operators.
# Intended scope(s): project
#"admin_api": "role:admin"

# Other OpenStack services.
# Intended scope(s): project
#"service_api": "role:service"

# DEPRECATED
# "service_api":"role:admin" has been deprecated since OpenStack
# Wallaby in favor of "service_api":"role:service".
# role:admin passes too while [oslo_policy] enforce_new_defaults is
# off.

# Operators and services.
# Intended scope(s): project
#"admin_or_service_api": "role:admin or role:service"

# DEPRECATED
# "admin_or_service_api":"role:admin" has been deprecated since
# OpenStack Wallaby in favor of "admin_or_service_api":"role:admin or
# role:service".
# role:admin passes too while [oslo_policy] enforce_new_defaults is
# off.

# Readers, in their own project.
# Intended scope(s): project
#"project_reader_api": "role:reader and project_id:%(project_id)s"

# DEPRECATED
# "project_reader_api":"role:admin" has been deprecated since
# OpenStack Wallaby in favor of "project_reader_api":"role:reader and
# project_id:%(project_id)s".
# role:admin passes too while [oslo_policy] enforce_new_defaults is
# off.

# Operators, services, and readers in their own project.
# Intended scope(s): project
#"admin_or_project_reader_or_service_api": "role:admin or rule:project_reader_api or role:service"

# DEPRECATED
# "admin_or_project_reader_or_service_api":"role:admin" has been
# deprecated since OpenStack Wallaby in favor of
# "admin_or_project_reader_or_service_api":"role:admin or
# rule:project_reader_api or role:service".
# role:admin passes too while [oslo_policy] enforce_new_defaults is
# off.

# Show the counters of all workers, and the fleet's capacity, in
# Prometheus's text format.
# GET  /metrics
# Intended scope(s): project
#"placement:metrics": "rule:admin_or_service_api"

# List resource providers.
# GET  /resource_providers
# Intended scope(s): project
#"placement:resource_providers:list": "rule:admin_or_service_api"

# Create a resource provider.
# POST  /resource_providers
# Intended scope(s): project
#"placement:resource_providers:create": "rule:admin_or_service_api"

# Show a resource provider.
# GET  /resource_providers/{uuid}
# Intended scope(s): project
#"placement:resource_providers:show": "rule:admin_or_service_api"

# Delete a resource provider that has no children and no allocations.
# DELETE  /resource_providers/{uuid}
# Intended scope(s): project
#"placement:resource_providers:delete": "rule:admin_or_service_api"

# Rename a resource provider, or change its parent.
# PUT  /resource_providers/{uuid}
# Intended scope(s): project
#"placement:resource_providers:update": "rule:admin_or_service_api"

# List a provider's inventories.
# GET  /resource_providers/{uuid}/inventories
# Intended scope(s): project
#"placement:resource_providers:inventories:list": "rule:admin_or_service_api"

# Add one inventory to a provider.
# POST  /resource_providers/{uuid}/inventories
# Intended scope(s): project
#"placement:resource_providers:inventories:create": "rule:admin_or_service_api"

# Replace all of a provider's inventories.
# PUT  /resource_providers/{uuid}/inventories
# PUT  /resource_providers/{uuid}/inventories/{resource_class}
# Intended scope(s): project
#"placement:resource_providers:inventories:update": "rule:admin_or_service_api"

# Delete all of a provider's inventories.
# DELETE  /resource_providers/{uuid}/inventories
# DELETE  /resource_providers/{uuid}/inventories/{resource_class}
# Intended scope(s): project
#"placement:resource_providers:inventories:delete": "rule:admin_or_service_api"

# Show one inventory.
# GET  /resource_providers/{uuid}/inventories/{resource_class}
# Intended scope(s): project
#"placement:resource_providers:inventories:show": "rule:admin_or_service_api"

# List a provider's aggregates.
# GET  /resource_providers/{uuid}/aggregates
# Intended scope(s): project
#"placement:resource_providers:aggregates:list": "rule:admin_or_service_api"

# Replace a provider's aggregates.
# PUT  /resource_providers/{uuid}/aggregates
# Intended scope(s): project
#"placement:resource_providers:aggregates:update": "rule:admin_or_service_api"

# List traits.
# GET  /traits
# Intended scope(s): project
#"placement:traits:list": "rule:admin_or_service_api"

# Check that a trait exists.
# GET  /traits/{name}
# Intended scope(s): project
#"placement:traits:show": "rule:admin_or_service_api"

# Create a custom trait, unless it exists.
# PUT  /traits/{name}
# Intended scope(s): project
#"placement:traits:update": "rule:admin_or_service_api"

# Delete a custom trait that no provider has.
# DELETE  /traits/{name}
# Intended scope(s): project
#"placement:traits:delete": "rule:admin_or_service_api"

# List a provider's traits.
# GET  /resource_providers/{uuid}/traits
# Intended scope(s): project
#"placement:resource_providers:traits:list": "rule:admin_or_service_api"

# Replace a provider's traits.
# PUT  /resource_providers/{uuid}/traits
# Intended scope(s): project
#"placement:resource_providers:traits:update": "rule:admin_or_service_api"

# Remove all of a provider's traits.
# DELETE  /resource_providers/{uuid}/traits
# Intended scope(s): project
#"placement:resource_providers:traits:delete": "rule:admin_or_service_api"

# List resource classes.
# GET  /resource_classes
# Intended scope(s): project
#"placement:resource_classes:list": "rule:admin_or_service_api"

# Create a custom resource class.
# POST  /resource_classes
# Intended scope(s): project
#"placement:resource_classes:create": "rule:admin_or_service_api"

# Show a resource class.
# GET  /resource_classes/{name}
# Intended scope(s): project
#"placement:resource_classes:show": "rule:admin_or_service_api"

# Create a custom resource class, unless it exists.
# PUT  /resource_classes/{name}
# Intended scope(s): project
#"placement:resource_classes:update": "rule:admin_or_service_api"

# Delete a custom resource class that no inventory has.
# DELETE  /resource_classes/{name}
# Intended scope(s): project
#"placement:resource_classes:delete": "rule:admin_or_service_api"

# Show what each consumer holds on a provider.
# GET  /resource_providers/{uuid}/allocations
# Intended scope(s): project
#"placement:resource_providers:allocations:list": "rule:admin_or_service_api"

# Show what a consumer holds.
# GET  /allocations/{consumer_uuid}
# Intended scope(s): project
#"placement:allocations:list": "rule:admin_or_service_api"

# Replace what a consumer holds.
# PUT  /allocations/{consumer_uuid}
# Intended scope(s): project
#"placement:allocations:update": "rule:admin_or_service_api"

# Delete a consumer and all that it holds.
# DELETE  /allocations/{consumer_uuid}
# Intended scope(s): project
#"placement:allocations:delete": "rule:admin_or_service_api"

# Replace what several consumers hold, all or nothing.
# POST  /allocations
# Intended scope(s): project
#"placement:allocations:manage": "rule:admin_or_service_api"

# Replace inventories and allocations together, as when resources move
# to child providers.
# POST  /reshaper
# Intended scope(s): project
#"placement:reshaper:reshape": "rule:service_api"

# Show how much of each inventory is used.
# GET  /resource_providers/{uuid}/usages
# Intended scope(s): project
#"placement:resource_providers:usages": "rule:admin_or_service_api"

# Show what a project's consumers hold in all.
# GET  /usages
# Intended scope(s): project
#"placement:usages": "rule:admin_or_project_reader_or_service_api"

# Show capacity and use by resource class, child providers included.
# GET  /capacity
# Intended scope(s): project
#"placement:capacity:show": "rule:admin_or_service_api"

# List aggregates, with how many members each has.
# GET  /aggregates
# Intended scope(s): project
#"placement:aggregates:list": "rule:admin_or_service_api"

# List consumers, with what they hold.
# GET  /consumers
# Intended scope(s): project
#"placement:consumers:list": "rule:admin_or_service_api"

# Show a consumer's workload, which it keeps for a time after its
# allocations have gone.
# GET  /consumers/{consumer_uuid}/workload
# Intended scope(s): project
#"placement:consumers:workload:show": "rule:admin_or_service_api"

# Set a consumer's workload. This moves nothing, and no rule refuses
# it.
# PUT  /consumers/{consumer_uuid}/workload
# Intended scope(s): project
#"placement:consumers:workload:update": "rule:admin_or_service_api"

# Remove a consumer's workload.
# DELETE  /consumers/{consumer_uuid}/workload
# Intended scope(s): project
#"placement:consumers:workload:delete": "rule:admin_or_service_api"

# Find the ways in which the fleet can meet a request.
# GET  /allocation_candidates
# Intended scope(s): project
#"placement:allocation_candidates:list": "rule:admin_or_service_api"

# Choose a host for each consumer and claim it, all or nothing.
# POST  /placements
# Intended scope(s): project
#"placement:placements:create": "rule:admin_or_service_api"

# Count how many more such consumers would fit together.
# GET  /headroom
# Intended scope(s): project
#"placement:headroom:show": "rule:admin_or_service_api"

# Find other hosts for the consumers of some, without moving them.
# POST  /drain_plans
# Intended scope(s): project
#"placement:drain_plans:create": "rule:admin_or_service_api"

# List affinity rules.
# GET  /affinity_rules
# Intended scope(s): project
#"placement:affinity_rules:list": "rule:admin_or_service_api"

# Show an affinity rule, and how many hosts break it.
# GET  /affinity_rules/{name}
# Intended scope(s): project
#"placement:affinity_rules:show": "rule:admin_or_service_api"

# Create or replace an affinity rule. It binds later requests, and
# moves nothing.
# PUT  /affinity_rules/{name}
# Intended scope(s): project
#"placement:affinity_rules:update": "rule:admin_or_service_api"

# Delete an affinity rule.
# DELETE  /affinity_rules/{name}
# Intended scope(s): project
#"placement:affinity_rules:delete": "rule:admin_or_service_api"

# List scopes.
# GET  /scopes
# Intended scope(s): project
#"placement:scopes:list": "rule:admin_or_service_api"

# Show a scope.
# GET  /scopes/{name}
# Intended scope(s): project
#"placement:scopes:show": "rule:admin_or_service_api"

# Create a scope, or replace its aggregates. This moves nothing.
# PUT  /scopes/{name}
# Intended scope(s): project
#"placement:scopes:update": "rule:admin_or_service_api"

# Delete a scope that no rule uses.
# DELETE  /scopes/{name}
# Intended scope(s): project
#"placement:scopes:delete": "rule:admin_or_service_api"

