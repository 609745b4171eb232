"""The syntax of resources, required, member_of and in_tree, and of the search that they make up."""

import re

from placement.api.parameters import UUID_SCHEMA, Arguments, Parameter, as_uuid, invalid
from placement.api.versions import Feature
from placement.objects.errors import BadInput, BadQueryValue, MissingQueryValue
from placement.objects.request import Group, Request, Resources

MAX_GROUPS = 256
MAX_FILTERS = 1024
MAX_CLASSES_PER_GROUP = 32
MAX_MEMBER_OF_PER_GROUP = 32
MAX_REQUIRED_PER_GROUP = 128
MAX_AGGREGATES_PER_GROUP = 1000
_MAX_AMOUNT = 2**63 - 1
_RESOURCE = re.compile(r"\s*([^:\s]+)\s*:\s*([+-]?[0-9]{1,30})\s*")

# The required names, as sets from each of which a provider needs one, and the forbidden names.
Clauses = tuple[tuple[frozenset[str], ...], frozenset[str]]

RESOURCES = "Amounts, as VCPU:2,MEMORY_MB:4096."
REQUIRED = "Traits: A,B for all, !A for none (from 1.22), in:A,B for any (from 1.39, when it may be repeated)."
MEMBER_OF = "Aggregates: a UUID, in:A,B for any, ! or !in: for none (from 1.32). It may be repeated from 1.24."
IN_TREE = "Only providers in the same tree as the one with this UUID."

REQUEST_PARAMETERS = (
    Parameter("resources", RESOURCES, takes_suffix=True),
    Parameter("required", REQUIRED, Feature.CANDIDATE_TRAITS, is_repeatable=True, takes_suffix=True),
    Parameter("member_of", MEMBER_OF, Feature.CANDIDATE_AGGREGATES, is_repeatable=True, takes_suffix=True),
    Parameter("in_tree", IN_TREE, Feature.CANDIDATE_IN_TREE, UUID_SCHEMA, takes_suffix=True),
    Parameter(
        "group_policy",
        "Whether suffixed groups need different providers. Before 1.101 it is required with two of them.",
        Feature.GRANULAR_GROUPS,
        {"type": "string", "enum": ["none", "isolate"]},
        repeatable_until=Feature.STRICT_INPUT,
    ),
    Parameter("root_required", "Traits of the host, written as for required.", Feature.ROOT_REQUIRED),
    Parameter(
        "same_subtree",
        "Suffixes of groups. One of their providers must be above, or the same as, all the others.",
        Feature.SAME_SUBTREE,
        is_repeatable=True,
    ),
)
LIMIT = Parameter(
    "limit",
    "The most candidates to return.",
    Feature.CANDIDATE_LIMIT,
    {"type": "integer", "minimum": 1},
    repeatable_until=Feature.STRICT_INPUT,
)
CAPACITY_PARAMETERS = (
    Parameter(
        "member_of",
        "Aggregates of the provider or its root: a UUID, in:A,B for any, ! or !in: for none.",
        is_repeatable=True,
    ),
    Parameter(
        "required", "Traits of the provider itself: A,B for all, !A for none, in:A,B for any.", is_repeatable=True
    ),
    Parameter("root_required", "Traits of the provider's host, written as for required."),
    Parameter("in_tree", IN_TREE, schema=UUID_SCHEMA),
)


def parse_capacity_filters(arguments: Arguments) -> tuple[Group, Group]:
    """The filters on the provider that has an inventory, and those on its root."""
    return parse_group(arguments, "", spans_root=True), parse_root_required(arguments)


def parse_request(arguments: Arguments) -> Request:
    version = arguments.version
    _at_most(len(arguments.suffixes), MAX_GROUPS, "groups")
    one_membership = Feature.ONE_MEMBERSHIP in version
    groups = tuple(
        parse_group(arguments, suffix, spans_root=one_membership or not suffix) for suffix in arguments.suffixes
    )
    _check_some_resources(arguments, groups)
    same_subtree = _same_subtree(arguments, {group.suffix for group in groups})
    _at_most(sum(group.filter_count for group in groups) + len(same_subtree), MAX_FILTERS, "filters")
    root = parse_root_required(arguments)
    _check_resourceless(arguments, groups, same_subtree)
    for group in groups:
        _check_conflicts(group, f"required{group.suffix}", BadInput)
    return Request(
        groups,
        root,
        isolate=_isolate(arguments, sum(bool(group.suffix) for group in groups)),
        same_subtree=same_subtree,
        one_provider_per_tree=Feature.NESTED_CANDIDATES not in version,
        distinct_mappings=Feature.MAPPINGS in version,
        rearrangements=Feature.MAPPINGS in version and Feature.INTERCHANGEABLE_GROUPS not in version,
    )


def parse_group(arguments: Arguments, suffix: str, spans_root: bool) -> Group:
    key = f"required{suffix}"
    takes_any = Feature.ANY_TRAITS in arguments.version
    values = arguments.all(key) if takes_any else arguments.all(key)[-1:]
    return Group(
        suffix,
        _resources(arguments, f"resources{suffix}"),
        *_traits(arguments, key, values, takes_any),
        *_aggregates(arguments, f"member_of{suffix}"),
        arguments.one(f"in_tree{suffix}"),
        spans_root,
    )


def _resources(arguments: Arguments, key: str) -> Resources:
    value = arguments.one(key)
    amounts: dict[str, int] = {}
    for item in [] if value is None else value.split(","):
        match = _RESOURCE.fullmatch(item)
        if not match:
            raise invalid(f"{key} must be like VCPU:2,MEMORY_MB:1024, with whole amounts. Got: {item!r}.")
        name, amount = match[1], int(match[2])
        if name in amounts:
            raise invalid(f"{name} is repeated in {key}.")
        if not 1 <= amount <= _MAX_AMOUNT:
            raise invalid(f"the amount of {name} in {key} must be from 1 to {_MAX_AMOUNT}. Got: {amount}.")
        amounts[name] = amount
    _at_most(len(amounts), MAX_CLASSES_PER_GROUP, f"classes in {key}")
    return tuple(amounts.items())


def _traits(arguments: Arguments, key: str, values: list[str], takes_any: bool) -> Clauses:
    required: dict[frozenset[str], None] = {}
    forbidden = set()
    for value in values:
        names = [name.strip() for name in value.removeprefix("in:").split(",")]
        if not all(re.fullmatch(r"!?[^!\s]+", name) for name in names):
            raise invalid(f"{key} must be like HW_CPU_X86_AVX,!CUSTOM_SLOW. Got: {value!r}.")
        negated = {name[1:] for name in names if name.startswith("!")}
        if negated and Feature.FORBIDDEN_TRAITS not in arguments.version:
            raise invalid(f"forbidden traits in {key} need microversion {Feature.FORBIDDEN_TRAITS.version}.")
        if not value.startswith("in:"):
            required |= {frozenset([name]): None for name in names if not name.startswith("!")}
            forbidden |= negated
        elif not takes_any:
            raise invalid(f"{key} does not take in: at microversion {arguments.version.text}.")
        elif negated:
            raise invalid(f"an in: list of {key} cannot hold forbidden traits. Give them in another {key}.")
        else:
            required[frozenset(names)] = None
    _at_most(len(required), MAX_REQUIRED_PER_GROUP, f"traits in {key}")
    return tuple(required), frozenset(forbidden)


def _aggregates(arguments: Arguments, key: str) -> Clauses:
    values = arguments.all(key)
    if len(values) > 1 and Feature.REPEATED_MEMBER_OF not in arguments.version:
        raise invalid(f"repeating {key} needs microversion {Feature.REPEATED_MEMBER_OF.version}.")
    required: dict[frozenset[str], None] = {}
    forbidden: set[str] = set()
    for value in values:
        listed = value.removeprefix("!")
        if listed != value and Feature.FORBIDDEN_AGGREGATES not in arguments.version:
            raise invalid(f"forbidden aggregates in {key} need microversion {Feature.FORBIDDEN_AGGREGATES.version}.")
        if "," in listed and not listed.startswith("in:"):
            raise invalid(f"several aggregates in {key} must follow in: or !in:. Got: {value!r}.")
        uuids = frozenset(as_uuid(key, item) for item in listed.removeprefix("in:").split(","))
        if listed == value:
            required[uuids] = None
        else:
            forbidden |= uuids
    _at_most(len(required), MAX_MEMBER_OF_PER_GROUP, f"values of {key}")
    _at_most(len(forbidden) + sum(map(len, required)), MAX_AGGREGATES_PER_GROUP, f"aggregates in {key}")
    return tuple(required), frozenset(forbidden)


def parse_root_required(arguments: Arguments) -> Group:
    key = "root_required"
    required, forbidden = _traits(arguments, key, arguments.all(key), Feature.ANY_ROOT_TRAITS in arguments.version)
    root = Group(required=required, forbidden=forbidden)
    _check_conflicts(root, key, BadQueryValue)
    return root


def _same_subtree(arguments: Arguments, suffixes: set[str]) -> tuple[frozenset[str], ...]:
    lists = [frozenset(suffix.strip() for suffix in value.split(",")) for value in arguments.all("same_subtree")]
    for listed in lists:
        if "" in listed:
            raise invalid("same_subtree cannot name the unsuffixed group, or hold an empty suffix.", BadQueryValue)
        if unknown := sorted(listed - suffixes):
            raise invalid(f"same_subtree names {', '.join(unknown)}, but no group has that suffix.", BadQueryValue)
    return tuple(dict.fromkeys(lists))


def _check_some_resources(arguments: Arguments, groups: tuple[Group, ...]) -> None:
    if not any(group.resources for group in groups):
        kind = MissingQueryValue if Feature.SAME_SUBTREE in arguments.version else BadInput
        raise invalid("at least one resources parameter is required.", kind)


def _check_resourceless(
    arguments: Arguments, groups: tuple[Group, ...], same_subtree: tuple[frozenset[str], ...]
) -> None:
    is_allowed = Feature.SAME_SUBTREE in arguments.version
    for group in groups:
        if not group.resources and not any(group.suffix in listed for listed in same_subtree):
            problem = f"the filters of the {f'group {group.suffix}' if group.suffix else 'unsuffixed group'} need"
            remedy = ", or the group must be listed in same_subtree" if is_allowed and group.suffix else ""
            raise invalid(f"{problem} resources{group.suffix}{remedy}.", BadQueryValue if is_allowed else BadInput)


def _check_conflicts(group: Group, key: str, kind: type[BadInput]) -> None:
    if both := sorted(name for any_of in group.required if any_of <= group.forbidden for name in any_of):
        raise kind(f"Conflicting required and forbidden traits in {key}: {', '.join(both)}.")


def _isolate(arguments: Arguments, suffixed_groups: int) -> bool:
    policy = arguments.one("group_policy")
    if not policy and suffixed_groups > 1 and Feature.INTERCHANGEABLE_GROUPS not in arguments.version:
        raise invalid("group_policy (none or isolate) is required with more than one suffixed group.")
    return suffixed_groups > 1 and policy != "none"


def _at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise invalid(f"there are {count} {what}, and the limit is {limit}.")
