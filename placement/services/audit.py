"""The log line that answers "who changed this?"."""

import json
import logging
import os

import msgspec
from oslo_context import context

LOG = logging.getLogger("placement.audit")


def record(what: str, name: str, old: object, new: object, **details: object) -> None:
    """Log a change, unless `old` equals `new`. Call it once the write has committed.

    `what` is the kind of thing, such as "affinity rule", and `name` says which. None stands for a thing that does not
    exist. Everything but `what` is written as JSON, so no caller's text can break the line or pose as another field.
    """
    if old == new:
        return
    fields = {**details, **_caller(), "old": old, "new": new}
    LOG.info("Changed %s %s: %s", what, _quoted(name), " ".join(f"{key}={_quoted(v)}" for key, v in fields.items()))


def _caller() -> dict[str, object]:
    if request := context.get_current():
        return {"user": request.user_id, "project": request.project_id}
    return {"command_uid": os.getuid(), "login": os.environ.get("SUDO_USER") or os.environ.get("USER")}


def _quoted(value: object) -> str:
    return json.dumps(msgspec.to_builtins(value, order="deterministic"), separators=(",", ":"))
