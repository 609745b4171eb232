"""The API's history: every microversion, as named features."""

from enum import Enum
from functools import lru_cache

import microversion_parse

from placement.objects.errors import BadInput, PlacementError


class Feature(Enum):
    AGGREGATES = 1, "A provider's aggregates can be read and set."
    RESOURCE_CLASSES = 2, "Resource classes can be listed, and custom ones managed."
    PROVIDERS_BY_AGGREGATE = 3, "Providers can be filtered by `member_of`."
    PROVIDERS_BY_RESOURCES = 4, "Providers can be filtered by `resources`."
    DELETE_ALL_INVENTORIES = 5, "All of a provider's inventories can be deleted at once."
    TRAITS = 6, "Traits can be managed, and set on providers."
    IDEMPOTENT_CLASS_PUT = 7, "PUT creates a resource class, and no longer renames one."
    CONSUMER_OWNER = 8, "Allocation writes name a project and a user."
    USAGES = 9, "A project's usages can be read."
    CANDIDATES = 10, "Allocation candidates can be searched for."
    ALLOCATIONS_LINK = 11, "A provider links to its allocations."
    ALLOCATIONS_BY_PROVIDER = 12, "Allocations are keyed by provider, and reads show their owner."
    SEVERAL_CONSUMERS = 13, "One request can write several consumers' allocations."
    NESTED_PROVIDERS = 14, "Providers have parents and roots, and can be filtered by `in_tree`."
    CACHE_HEADERS = 15, "Answers carry Last-Modified and Cache-Control."
    CANDIDATE_LIMIT = 16, "Searches take `limit`."
    CANDIDATE_TRAITS = 17, "Searches take `required`, and summaries show traits."
    PROVIDERS_BY_TRAIT = 18, "Providers can be filtered by `required`."
    AGGREGATE_GENERATION = 19, "Aggregate reads and writes carry the provider's generation."
    CREATED_PROVIDER_BODY = 20, "Creating a provider answers 200 with the provider."
    CANDIDATE_AGGREGATES = 21, "Searches take `member_of`."
    FORBIDDEN_TRAITS = 22, "`required` takes `!TRAIT`."
    ERROR_CODES = 23, "Errors carry a `code`."
    REPEATED_MEMBER_OF = 24, "`member_of` may be repeated."
    GRANULAR_GROUPS = 25, "Searches take numbered groups and `group_policy`."
    FULLY_RESERVED = 26, "All of an inventory may be reserved."
    ALL_CLASSES_IN_SUMMARIES = 27, "Summaries show every class, not only the requested ones."
    CONSUMER_GENERATION = 28, "Consumers have generations, and PUT can empty one."
    NESTED_CANDIDATES = 29, "A candidate may use several providers of a tree, and summaries cover whole trees."
    RESHAPER = 30, "Inventories and allocations can be replaced together."
    CANDIDATE_IN_TREE = 31, "Searches take `in_tree`."
    FORBIDDEN_AGGREGATES = 32, "`member_of` takes `!` and `!in:`."
    NAMED_SUFFIXES = 33, "A group's suffix may be up to 64 letters, digits, `_` and `-`."
    MAPPINGS = 34, "Candidates map groups to providers, and writes accept those mappings."
    ROOT_REQUIRED = 35, "Searches take `root_required`."
    SAME_SUBTREE = 36, "Searches take `same_subtree`, and groups without resources."
    REPARENTING = 37, "A provider's parent can be changed or removed."
    CONSUMER_TYPES = 38, "Consumers have types, and usages are grouped by them."
    ANY_TRAITS = 39, "`required` takes `in:` and may be repeated."
    ONE_MEMBERSHIP = 101, "An aggregate on a root spans its tree, and listings find hosts that use pools."
    INTERCHANGEABLE_GROUPS = 101, "Identical groups give one candidate, and `group_policy` defaults to isolate."
    ANY_ROOT_TRAITS = 101, "`root_required` takes `in:`."
    STRICT_INPUT = 101, "Any repeated single value, and an inventory that nothing could fit, is refused."
    EXPLANATIONS = 101, "Empty and truncated answers say so and why, and refused claims have their own codes."
    SCHEDULING = 101, "Searches rank, and POST /placements chooses and claims."
    WORKLOADS = 101, "Consumers have workloads, which affinity rules keep together or apart."
    BULK_READS = 101, "Capacity, consumers, aggregates and expanded providers can be read in bulk."
    WEIGHED_CLASSES = 102, "Ranking takes `weigh`, which says how much each class counts."
    BATCH_GROUPS = 102, "POST /placements takes `groups`, and a refusal says whether it is `exact`."
    HEADROOM = 102, "GET /headroom counts how many more consumers would fit."
    DRAIN_PLANS = 102, "POST /drain_plans finds other hosts for the consumers of some."
    CONSUMER_LABELS = 102, "A consumer's workload can be set and removed by itself."
    SCOPES = 102, "Affinity rules take a `scope`, such as racks, and `max_together`."

    def __init__(self, minor: int, summary: str) -> None:
        self.minor, self.summary = minor, summary
        self.version = f"1.{minor}"


class Version:
    """One microversion. Ask `Feature.X in version`."""

    def __init__(self, minor: int) -> None:
        self.minor = minor
        self.text = f"1.{minor}"
        self.header = f"placement {self.text}"

    def __contains__(self, feature: Feature | None) -> bool:
        return feature is None or feature.minor <= self.minor


# 1.40 to 1.100 are left free for OpenStack Placement.
VERSIONS = {minor: Version(minor) for minor in sorted({0, *(feature.minor for feature in Feature)})}
OLDEST, LATEST = VERSIONS[0], VERSIONS[max(VERSIONS)]


class UnknownVersion(PlacementError):
    pass


@lru_cache(maxsize=256)
def negotiate(header: str | None) -> Version:
    text = microversion_parse.get_version({"openstack-api-version": header}, "placement") if header else None
    if text is None:
        return OLDEST
    if text.lower() == "latest":
        return LATEST
    try:
        major, minor = microversion_parse.parse_version_string(text)
    except TypeError:
        raise BadInput(f"Invalid microversion: invalid version string: {text}. Write it as 1.39.") from None
    if major != 1 or minor not in VERSIONS:
        raise UnknownVersion(
            f"Unacceptable version header: {text}. The versions are 1.0 to 1.39, and 1.101 to {LATEST.text}."
        )
    return VERSIONS[minor]
