"""Policies, the runner, the audit and trainer adapters."""
