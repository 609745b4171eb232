"""What a transfer may find that it cannot copy as it stands, what it does then, and what is left to do."""

from dataclasses import dataclass
from enum import Enum
from typing import Protocol


class Notice(Enum):
    # On the way in.
    SOURCE_CHANGED = "A real import would keep nothing. Stop OpenStack Placement on every node before you run one."
    OTHER_REVISION = "The schema is not that of OpenStack Placement 16. Only the tables and columns of 16 were read."
    RESPELLED_UUID = (
        "Stored in lower case with dashes; either spelling finds it. The spellings of one consumer or "
        "aggregate are now one, which holds all that they held. Check such a consumer's amounts."
    )
    NEW_UUID = (
        "Its UUID was not one, or was another provider's in a different spelling, so it has a new one. "
        "Delete it if it is a leftover."
    )
    MENDED_TEXT = "It was missing or held a NUL character. Write it again if the new one is wrong."
    MENDED_PROVIDER = (
        "A missing generation is 0, a root follows from the parents, and a provider whose parent is missing "
        "or is its own descendant is a root. Give it another parent if that is wrong."
    )
    UNNAMED_CLASS = "Inventories or allocations used a class that had no name. Rename it or delete them."
    MENDED_INVENTORY = (
        "Its values were out of range, so it has the nearest that are not. "
        "Set the right ones with `openstack resource provider inventory class set`."
    )
    OVER_COMMITTED = "Copied as it is. It takes no new claims until its usage falls or its inventory grows."
    ALLOCATED_WITHOUT_INVENTORY = (
        "The allocations were copied, onto a new inventory that is wholly reserved. Delete them or set the "
        "real inventory: until then, an inventory update that leaves this class out is refused as in use."
    )
    REPEATED_ALLOCATION = "The amounts were added up, so usage is unchanged. Check the consumer's amounts."
    CONSUMER_WITHOUT_OWNER = (
        "Copied with [placement] incomplete_consumer_project_id or incomplete_consumer_user_id. "
        "`nova-manage placement heal_allocations` sets the real ones for instances."
    )
    CONSUMER_WITHOUT_ALLOCATIONS = (
        "Not copied: a consumer exists only while it holds something. Its next claim is a first one. "
        "There is nothing to do."
    )
    EMPTY_ALLOCATION = "Not copied: its amount is not above zero. There is nothing to do."
    DANGLING_ROW = (
        "Not copied: it refers to something that no longer exists, so no request could show it. There is nothing to do."
    )
    UNUSED_RECORD = "Not copied: nothing refers to it, and no request could show it. There is nothing to do."

    # On the way out.
    WORKLOAD = "Upstream has no workloads. The consumer's allocations, if it has any, were copied."
    AFFINITY_RULE = "Upstream has no affinity rules. Use nova's server groups or aggregates in its place."
    SCOPE = "Upstream has no scopes. Its aggregates were copied, with their members."
    ROUNDED_RATIO = "Upstream keeps six digits of a ratio on MySQL. Check the capacity that results."

    @property
    def title(self) -> str:
        return self.name.lower().replace("_", " ").replace("uuid", "UUID")


@dataclass(frozen=True)
class Outcome:
    rows: dict[str, int]  # by the names of our tables
    source_fingerprint: str
    copy_fingerprint: str | None  # a dry run makes no copy


class Report(Protocol):
    """Is told of progress and notices as they come, since a large fleet may have too many to keep in memory."""

    def start(self, rows: int) -> None:
        """About this many rows will be copied."""

    def advance(self, rows: int) -> None: ...

    def note(self, notice: Notice, subject: str) -> None: ...
