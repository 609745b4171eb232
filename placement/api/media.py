"""Choosing a media type from the Accept header."""

from functools import lru_cache

import falcon

JSON, HTML, TEXT = "application/json", "text/html", "text/plain"


def accepts_json(request: falcon.Request) -> bool:
    return _quality(JSON, request.accept) > 0


def error_type(request: falcon.Request) -> str:
    """JSON for a client with no preference. Otherwise HTML wins a tie, as browsers accept everything."""
    if request.accept == "*/*":
        return JSON
    best = max(HTML, JSON, key=lambda offer: _quality(offer, request.accept))
    return best if _quality(best, request.accept) else TEXT


@lru_cache(maxsize=64)
def _quality(media_type: str, accept: str) -> float:
    try:
        return falcon.mediatypes.quality(media_type, accept.lower())
    except ValueError:
        return 1.0  # HTTP lets a server disregard a header that it cannot read
