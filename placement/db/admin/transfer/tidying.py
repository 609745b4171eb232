"""Mending single values from upstream's tables, and keeping account of rows that are added or left out."""

import uuid
from collections import Counter
from datetime import datetime

import sqlalchemy as sa

from placement.db import tables
from placement.db.admin.transfer.bulk import Values
from placement.db.admin.transfer.notices import Notice, Report
from placement.objects.names import canonical_uuid


def derived_uuid(text: str) -> str:
    """The same in every run, so that a dry run shows the UUID that the import will give."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"placement:{text}"))


def identity(spelling: str) -> str:
    return canonical_uuid(spelling) or derived_uuid(spelling)


class Tidier:
    def __init__(self, report: Report) -> None:
        self.note = report.note
        # For each of our tables, the rows that were added less those that were left out. The count check allows for it.
        self.surplus: Counter[sa.Table] = Counter()
        self._now = tables.now()

    def leave_out(self, table: sa.Table, notice: Notice, subject: str) -> None:
        self.surplus[table] -= 1
        self.note(notice, subject)

    def add(self, table: sa.Table, notice: Notice, subject: str) -> None:
        self.surplus[table] += 1
        self.note(notice, subject)

    def uuid(self, kind: str, spelling: str) -> str:
        known_as = identity(spelling)
        if known_as != spelling:
            notice = Notice.RESPELLED_UUID if canonical_uuid(spelling) else Notice.NEW_UUID
            self.note(notice, f"{kind} {spelling!r} is {known_as}")
        return known_as

    def text(self, kind: str, text: str) -> str:
        """PostgreSQL cannot store a NUL, and no request may name one."""
        mended = text.replace("\0", "\N{REPLACEMENT CHARACTER}")
        if mended != text:
            self.note(Notice.MENDED_TEXT, f"{kind} {text!r} is {mended!r}")
        return mended

    def times(self, created_at: object = None, updated_at: object = None) -> Values:
        updated = _whole_seconds(updated_at)
        return {"created_at": _whole_seconds(created_at) or updated or self._now, "updated_at": updated}


def _whole_seconds(time: object) -> datetime | None:
    # MySQL's "zero date" arrives as text.
    return time.replace(microsecond=0) if isinstance(time, datetime) else None
