"""Reads the reference of a user's data point as the plant that is wanted."""

from .wanted import KINDS, Measure, Part, Reference

__all__ = ["KINDS", "Measure", "Part", "Reference", "read_reference"]


def read_reference(data: object) -> Reference:
    """The `reference` object of a PyADM1ODE data point, older or newer. A ValueError names the field at fault."""
    from .schema import parse_reference  # pydantic is slow to import, and generated tasks do without it

    return parse_reference(data)
