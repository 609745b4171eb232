"""Every operation. Routing, policy rules and the OpenAPI document all come from this table."""

from placement.api import filters, openapi
from placement.api.descriptions import ResourceProvider
from placement.api.encoding import Candidates
from placement.api.handlers import (
    affinity_rules,
    aggregates,
    allocations,
    candidates,
    claims,
    consumers,
    inventories,
    monitoring,
    overview,
    placements,
    providers,
    questions,
    resource_classes,
    root,
    scopes,
    traits,
    usages,
)
from placement.api.operation import Operation as Op
from placement.api.queries import SEARCH_PARAMETERS
from placement.api.questions import HEADROOM_PARAMETERS, DrainPlan
from placement.api.versions import Feature
from placement.services.headroom import Headroom

_PROVIDER = "/resource_providers/{uuid}"
_INVENTORIES = _PROVIDER + "/inventories"
_INVENTORY = _INVENTORIES + "/{resource_class}"
_CONSUMER = "/allocations/{consumer_uuid}"
_WORKLOAD = "/consumers/{consumer_uuid}/workload"
_RP = "placement:resource_providers:"
_EMPTY = (204,)

# fmt: off
_OPERATIONS = (
    Op("GET", "/", root.show, None, answer=root.Versions, needs_database=False),
    Op("GET", "/healthcheck", monitoring.health, None, answer=monitoring.Health, needs_database=False),
    Op("GET", "/metrics", monitoring.scrape, monitoring.METRICS_RULE,
       answer=str, answer_type=monitoring.METRICS_TYPE, needs_database=False),

    Op("GET", "/resource_providers", providers.index, _RP + "list",
       parameters=providers.PARAMETERS, answer=providers.ResourceProviders),
    Op("POST", "/resource_providers", providers.create, _RP + "create",
       body=providers.NewProvider, answer=ResourceProvider),
    Op("GET", _PROVIDER, providers.show, _RP + "show", answer=ResourceProvider),
    Op("DELETE", _PROVIDER, providers.delete, _RP + "delete", statuses=_EMPTY),
    Op("PUT", _PROVIDER, providers.update, _RP + "update",
       body=providers.ProviderChange, answer=ResourceProvider),

    Op("GET", _INVENTORIES, inventories.index, _RP + "inventories:list", answer=inventories.Inventories),
    Op("POST", _INVENTORIES, inventories.create, _RP + "inventories:create",
       body=inventories.NewInventory, answer=inventories.OneInventory, statuses=(201,)),
    Op("PUT", _INVENTORIES, inventories.replace_all, _RP + "inventories:update",
       body=inventories.Inventories, answer=inventories.Inventories),
    Op("DELETE", _INVENTORIES, inventories.delete_all, _RP + "inventories:delete",
       Feature.DELETE_ALL_INVENTORIES, statuses=_EMPTY),
    Op("GET", _INVENTORY, inventories.show, _RP + "inventories:show", answer=inventories.OneInventory),
    Op("PUT", _INVENTORY, inventories.update, _RP + "inventories:update",
       body=inventories.OneInventory, answer=inventories.OneInventory),
    Op("DELETE", _INVENTORY, inventories.delete, _RP + "inventories:delete", statuses=_EMPTY),

    Op("GET", _PROVIDER + "/aggregates", aggregates.index, _RP + "aggregates:list",
       Feature.AGGREGATES, answer=aggregates.ProviderAggregates),
    Op("PUT", _PROVIDER + "/aggregates", aggregates.replace_all, _RP + "aggregates:update",
       Feature.AGGREGATES, body=aggregates.ProviderAggregates, answer=aggregates.ProviderAggregates),

    Op("GET", "/traits", traits.index, "placement:traits:list",
       Feature.TRAITS, traits.PARAMETERS, answer=traits.Traits),
    Op("GET", "/traits/{name}", traits.show, "placement:traits:show", Feature.TRAITS, statuses=_EMPTY),
    Op("PUT", "/traits/{name}", traits.ensure, "placement:traits:update",
       Feature.TRAITS, statuses=(201, 204)),
    Op("DELETE", "/traits/{name}", traits.delete, "placement:traits:delete", Feature.TRAITS, statuses=_EMPTY),
    Op("GET", _PROVIDER + "/traits", traits.of_provider, _RP + "traits:list",
       Feature.TRAITS, answer=traits.ProviderTraits),
    Op("PUT", _PROVIDER + "/traits", traits.replace_on_provider, _RP + "traits:update",
       Feature.TRAITS, body=traits.ProviderTraits, answer=traits.ProviderTraits),
    Op("DELETE", _PROVIDER + "/traits", traits.clear_on_provider, _RP + "traits:delete",
       Feature.TRAITS, statuses=_EMPTY),

    Op("GET", "/resource_classes", resource_classes.index, "placement:resource_classes:list",
       Feature.RESOURCE_CLASSES, answer=resource_classes.ResourceClasses),
    Op("POST", "/resource_classes", resource_classes.create, "placement:resource_classes:create",
       Feature.RESOURCE_CLASSES, body=resource_classes.ClassName, statuses=(201,)),
    Op("GET", "/resource_classes/{name}", resource_classes.show, "placement:resource_classes:show",
       Feature.RESOURCE_CLASSES, answer=resource_classes.ResourceClass),
    Op("PUT", "/resource_classes/{name}", resource_classes.ensure, "placement:resource_classes:update",
       Feature.RESOURCE_CLASSES, statuses=(201, 204), body_until=Feature.IDEMPOTENT_CLASS_PUT),
    Op("DELETE", "/resource_classes/{name}", resource_classes.delete, "placement:resource_classes:delete",
       Feature.RESOURCE_CLASSES, statuses=_EMPTY),

    Op("GET", _PROVIDER + "/allocations", allocations.on_provider, _RP + "allocations:list",
       answer=allocations.ProviderAllocations),
    Op("GET", _CONSUMER, allocations.of_consumer, "placement:allocations:list",
       answer=allocations.ConsumerAllocations),
    Op("PUT", _CONSUMER, claims.replace_one, "placement:allocations:update",
       body=claims.Allocations, statuses=_EMPTY),
    Op("DELETE", _CONSUMER, claims.release, "placement:allocations:delete", statuses=_EMPTY),
    Op("POST", "/allocations", claims.replace_several, "placement:allocations:manage",
       Feature.SEVERAL_CONSUMERS, body=claims.SeveralAllocations, statuses=_EMPTY),
    Op("POST", "/reshaper", claims.reshape, "placement:reshaper:reshape",
       Feature.RESHAPER, body=claims.Reshape, statuses=_EMPTY),

    Op("GET", _PROVIDER + "/usages", usages.of_provider, _RP + "usages", answer=usages.ProviderUsages),
    Op("GET", "/usages", usages.of_project, "placement:usages",
       Feature.USAGES, usages.PARAMETERS, answer=usages.ProjectUsages),

    Op("GET", "/capacity", overview.capacity, "placement:capacity:show",
       Feature.BULK_READS, filters.CAPACITY_PARAMETERS, answer=overview.Capacity),
    Op("GET", "/aggregates", overview.aggregates, "placement:aggregates:list",
       Feature.BULK_READS, answer=overview.Aggregates),
    Op("GET", "/consumers", consumers.index, "placement:consumers:list",
       Feature.BULK_READS, consumers.PARAMETERS, answer=consumers.Consumers),
    Op("GET", _WORKLOAD, consumers.show_workload, "placement:consumers:workload:show",
       Feature.CONSUMER_LABELS, answer=consumers.Workload),
    Op("PUT", _WORKLOAD, consumers.set_workload, "placement:consumers:workload:update",
       Feature.CONSUMER_LABELS, body=consumers.WorkloadChange, statuses=_EMPTY),
    Op("DELETE", _WORKLOAD, consumers.clear_workload, "placement:consumers:workload:delete",
       Feature.CONSUMER_LABELS, statuses=_EMPTY),

    Op("GET", "/allocation_candidates", candidates.index, "placement:allocation_candidates:list",
       Feature.CANDIDATES, SEARCH_PARAMETERS, answer=Candidates),
    Op("POST", "/placements", placements.create, "placement:placements:create",
       Feature.SCHEDULING, body=placements.PlacementRequest, answer=placements.Placements),
    Op("GET", "/headroom", questions.headroom, "placement:headroom:show",
       Feature.HEADROOM, HEADROOM_PARAMETERS, answer=Headroom),
    Op("POST", "/drain_plans", questions.drain_plan, "placement:drain_plans:create",
       Feature.DRAIN_PLANS, body=questions.DrainRequest, answer=DrainPlan),

    Op("GET", "/affinity_rules", affinity_rules.index, "placement:affinity_rules:list",
       Feature.WORKLOADS, answer=affinity_rules.AffinityRules),
    Op("GET", "/affinity_rules/{name}", affinity_rules.show, "placement:affinity_rules:show",
       Feature.WORKLOADS, answer=affinity_rules.AffinityRule),
    Op("PUT", "/affinity_rules/{name}", affinity_rules.put, "placement:affinity_rules:update",
       Feature.WORKLOADS, body=affinity_rules.RuleChange, answer=affinity_rules.AffinityRule,
       statuses=(200, 201)),
    Op("DELETE", "/affinity_rules/{name}", affinity_rules.delete, "placement:affinity_rules:delete",
       Feature.WORKLOADS, statuses=_EMPTY),

    Op("GET", "/scopes", scopes.index, "placement:scopes:list", Feature.SCOPES, answer=scopes.Scopes),
    Op("GET", "/scopes/{name}", scopes.show, "placement:scopes:show", Feature.SCOPES, answer=scopes.Scope),
    Op("PUT", "/scopes/{name}", scopes.put, "placement:scopes:update",
       Feature.SCOPES, body=scopes.ScopeChange, answer=scopes.Scope, statuses=(200, 201)),
    Op("DELETE", "/scopes/{name}", scopes.delete, "placement:scopes:delete", Feature.SCOPES, statuses=_EMPTY),
)
# fmt: on
OPERATIONS = openapi.with_own_route(_OPERATIONS)
