"""The judge with the id `vlabs-integrity-gate`. verifiers finds a plug-in only by the name of a top-level module."""

from vlabs_integrity.verifiers_adapter.v1 import IntegrityGate

__all__ = ["IntegrityGate"]
