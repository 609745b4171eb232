"""Everything that the service refuses. Each message is one line, and is safe to show to the caller."""


class PlacementError(Exception):
    pass


class BadInput(PlacementError):
    pass


class BadQueryValue(BadInput):
    pass


class MissingQueryValue(BadInput):
    pass


class RepeatedParameter(BadInput):
    pass


class ProviderUnknown(BadInput):
    pass


class SearchTooHard(BadInput):
    pass


class NotFound(PlacementError):
    pass


class Conflict(PlacementError):
    pass


class StaleGeneration(Conflict):
    pass


class DuplicateProvider(Conflict):
    pass


class ProviderInUse(Conflict):
    pass


class ProviderHasChildren(Conflict):
    pass


class InventoryInUse(Conflict):
    pass


class ClaimRefused(Conflict):
    """A claim that is well formed, but that the fleet cannot take as it stands."""


class CapacityExceeded(ClaimRefused):
    pass


class UnitConstraint(ClaimRefused):
    pass


class InventoryMissing(ClaimRefused):
    pass


class AffinityViolation(ClaimRefused):
    pass


class Unavailable(PlacementError):
    """The database cannot serve just now."""


class BadSetup(PlacementError):
    """The configuration or the database is wrong in a way that only an operator can mend."""
