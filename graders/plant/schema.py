"""The reference as PyADM1ODE's data points spell it, in release 0.5.8 and since. Unknown keys are ignored."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from .graph import MAX_COMPONENTS, MAX_CONNECTIONS, SCORABLE, Connection
from .wanted import KINDS, Measure, Part, Reference

Word = TypeVar("Word")
#: A keyword, which may be typed in any letter case.
Keyword = Annotated[Word, BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)]
Obligation = Keyword[
    Literal["given", "derivable", "inferred", "auto", "missing_ask", "derivable_with_assumption", "missing_default_ok"]
]
_KINDS_IN_LOWER_CASE = {name.lower(): kind for name, kind in KINDS.items()}
_OLDER_OBLIGATIONS = ("derivable_with_assumption", "missing_default_ok")


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


Model = TypeVar("Model", bound=Strict)


def validated(model: type[Model], data: object, where: str = "") -> Model:
    """The data as that model, or a ValueError that names the first field at fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        path = where + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"])
        message = "Input should be an object" if fault["type"] == "model_type" else fault["msg"]
        raise ValueError(f"{path.lstrip('.') or 'top level'}: {message}") from None


class _Band(Strict):
    min: float
    max: float


class _RelativeBand(Strict):
    min_rel: float
    max_rel: float
    ref: str


class _Parameter(Strict):
    value: Any = None
    obligation: Obligation = "given"
    accept: Any = None


class _Number(Strict):
    value: float


class _Component(Strict):
    id: str = Field(min_length=1)
    type: Keyword[str]
    obligation: Obligation = "given"
    label: str | None = None
    params: dict[str, Any] | None = None


class _Connection(Strict):
    source: str = Field(alias="from")
    to: str
    type: Keyword[Literal["liquid", "gas", "heat"]]
    obligation: Obligation = "given"
    confidence: Keyword[str] | None = None


class _Reference(Strict):
    components: list[_Component] = Field(min_length=1, max_length=MAX_COMPONENTS)
    connections: list[_Connection] = Field(max_length=MAX_CONNECTIONS)


#: A component's parameters, each with the place where the file spells it.
_Parameters = dict[str, tuple[_Parameter, str]]


def parse_reference(data: object) -> Reference:
    reference = validated(_Reference, data, "reference")
    ids = [component.id for component in reference.components]
    parameters = [_inherited(reference.components, index) for index in range(len(ids))]
    older = any(connection.confidence for connection in reference.connections) or any(
        parameter.obligation in _OLDER_OBLIGATIONS for own in parameters for parameter, _ in own.values()
    )

    parts = []
    for index, component in enumerate(reference.components):
        where = f"reference.components[{index}]"
        if component.id in ids[:index]:
            raise ValueError(f"{where}.id: {component.id!r} is used twice")
        if component.type not in _KINDS_IN_LOWER_CASE:
            raise ValueError(f"{where}.type: {component.type!r} is not one of {', '.join(KINDS)}")
        kind = _KINDS_IN_LOWER_CASE[component.type]
        measures = {
            name: _measure(name, parameters[index], older)
            for name, (parameter, _) in parameters[index].items()
            if parameter.value is not None and name in (*SCORABLE[kind], "fill_fraction")
        }
        parts.append(Part(component.id, kind, measures, component.obligation != "missing_ask", component.label or ""))
    if not any(part.measures for part in parts):
        raise ValueError("reference.components: no component has a parameter to score, so no plant could succeed")

    required: dict[Connection, bool] = {}
    optional_parts = {part.id for part in parts if not part.required}
    for index, entry in enumerate(reference.connections):
        for key, end in (("from", entry.source), ("to", entry.to)):
            if end not in ids:
                raise ValueError(f"reference.connections[{index}].{key}: there is no component {end!r}")
        connection = Connection(entry.source, entry.to, entry.type)
        needed = _is_required(entry) and not optional_parts & {entry.source, entry.to}
        required[connection] = needed or required.get(connection, False)
    optional = frozenset(connection for connection, needed in required.items() if not needed)
    return Reference(tuple(parts), tuple(required), optional)


def _is_required(connection: _Connection) -> bool:
    if connection.obligation == "inferred":
        return connection.confidence in (None, "high")
    return connection.obligation != "missing_ask"


def _inherited(components: list[_Component], index: int) -> _Parameters:
    """Follows `_same_as`. The nearest component's entry wins."""
    ids = [component.id for component in components]
    found: _Parameters = {}
    for _ in components:
        where = f"reference.components[{index}].params"
        own = dict(components[index].params or {})
        parent = own.pop("_same_as", None)
        for name, entry in own.items():
            found.setdefault(name, (validated(_Parameter, entry, f"{where}.{name}"), f"{where}.{name}"))
        if parent is None:
            return found
        if parent not in ids:
            raise ValueError(f"{where}._same_as: there is no component {parent!r}")
        index = ids.index(parent)
    raise ValueError(f"{where}._same_as: components inherit from each other in a circle")


def _measure(name: str, siblings: _Parameters, older: bool) -> Measure:
    parameter, where = siblings[name]
    if name.endswith("_type"):
        choices = [parameter.value] if parameter.accept is None else parameter.accept
        if not isinstance(parameter.value, str):
            raise ValueError(f"{where}.value: Input should be a string")
        if not isinstance(choices, list) or not all(isinstance(choice, str) for choice in choices):
            raise ValueError(f"{where}.accept: Input should be a list of strings")
        measure = Measure(parameter.value, choices=tuple(choices), obligation=parameter.obligation)
    else:
        low, high = _band(name, siblings, older)
        measure = Measure(parameter.value, low, high, obligation=parameter.obligation)
    if not measure.admits(measure.value):
        raise ValueError(f"{where}.accept: it excludes the reference's own value, {measure.value!r}")
    return measure


def _band(name: str, siblings: _Parameters, older: bool) -> tuple[float, float]:
    parameter, where = siblings[name]
    value = _number(parameter, where)
    if parameter.accept is None:
        leeway = 0.01 * max(1, abs(value)) if older else 0
        return value - leeway, value + leeway
    if isinstance(parameter.accept, dict) and "ref" in parameter.accept:
        relative = validated(_RelativeBand, parameter.accept, f"{where}.accept")
        if relative.ref not in siblings:
            raise ValueError(f"{where}.accept.ref: the component has no parameter {relative.ref!r}")
        base = _number(*siblings[relative.ref])
        return relative.min_rel * base, relative.max_rel * base
    band = validated(_Band, parameter.accept, f"{where}.accept")
    return band.min, band.max


def _number(parameter: _Parameter, where: str) -> float:
    return validated(_Number, {"value": parameter.value}, where).value
