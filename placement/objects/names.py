"""Standard names, and the one spelling of a UUID."""

import re

import os_resource_classes
import os_traits

STANDARD_CLASSES: tuple[str, ...] = tuple(os_resource_classes.STANDARDS)
STANDARD_TRAITS: tuple[str, ...] = tuple(sorted(os_traits.get_traits()))
POOL_TRAIT = "MISC_SHARES_VIA_AGGREGATE"
DISABLED_TRAIT = "COMPUTE_STATUS_DISABLED"
CUSTOM_PREFIX = "CUSTOM_"
# How a consumer without a type reads.
UNKNOWN_TYPE = "unknown"
ALL_TYPES = "all"

_UUID = re.compile(r"(?:urn:uuid:)?\{?([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})\}?")


def canonical_uuid(text: str) -> str | None:
    """The UUID in lower case with dashes, or None if the text is not one."""
    match = _UUID.fullmatch(text.strip().lower())
    return "-".join(match.groups()) if match else None
