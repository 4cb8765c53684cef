"""The audit log: every decision, encrypted, and chained so that edits and removals show."""

from hookd.store.audit.format import Record
from hookd.store.audit.reader import read, verify
from hookd.store.audit.writer import AuditLog, spool_record

__all__ = ["AuditLog", "Record", "read", "spool_record", "verify"]
