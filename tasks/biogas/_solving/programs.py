"""Writes a plant as a program for the builder. Solutions and mistakes all come from here, so they look alike."""

from collections.abc import Iterator

from ....graders.plant import Component, Connection, Plant

_START = """\
plant = BiogasPlant("Biogas plant")
feedstock = Feedstock(["maize_silage", "cattle_manure"])
builder = PlantConfigurator(plant, feedstock)"""

#: Components that the configurator adds together with an outlet: its method, and the outlet's kind.
_WITH_OUTLET = {
    "digester": ("add_digester", "storage"),
    "chp": ("add_chp", "flare"),
    "upgrading": ("add_bgaa", "flare"),
}
_CLASSES = {
    "digester": ("biological.digester", "Digester"),
    "separator": ("biological.separator", "Separator"),
    "chp": ("energy.chp", "CHP"),
    "upgrading": ("energy.biogas_upgrading", "BiogasUpgrading"),
    "storage": ("energy.gas_storage", "GasStorage"),
    "flare": ("energy.flare", "Flare"),
    "boiler": ("energy.boiler", "Boiler"),
    "mixer": ("mechanical.mixer", "Mixer"),
}


def program_for(plant: Plant) -> str:
    outlets = _automatic_outlets(plant)
    names = {component.id: component.id for component in plant.components}
    names |= {outlet.id: f"{owner}_{outlet.kind}" for owner, outlet in outlets.items()}
    automatic = {outlet.id for outlet in outlets.values()}
    imports = {"from pyadm1.configurator.plant_configurator import PlantConfigurator"}
    additions = []
    for component in plant.components:
        arguments = "".join(f", {name}={value!r}" for name, value in component.values.items())
        if outlet := outlets.get(component.id):
            additions.append(f"builder.{_WITH_OUTLET[component.kind][0]}({component.id!r}{arguments})")
            additions += [
                f"plant.components[{names[outlet.id]!r}].{key} = {item!r}" for key, item in outlet.values.items()
            ]
        elif component.kind == "heating":
            additions.append(f"builder.add_heating({component.id!r}{arguments})")
        elif component.id not in automatic:
            module, name = _CLASSES[component.kind]
            imports.add(f"from pyadm1.components.{module} import {name}")
            feedstock = ", feedstock" if component.kind == "digester" else ""
            additions.append(f"plant.add_component({name}({component.id!r}{feedstock}{arguments}))")
    made = {Connection(owner, outlet.id, "gas") for owner, outlet in outlets.items()}
    connections = [
        f"builder.connect({names[source]!r}, {names[target]!r}, {medium!r})"
        for source, target, medium in plant.connections
        if (source, target, medium) not in made
    ]
    head = "\n".join(["from pyadm1 import BiogasPlant, Feedstock", *sorted(imports)])
    return "\n\n".join([head, _START, "\n".join(additions), "\n".join([*connections, "plant.initialize()"])]) + "\n"


def _automatic_outlets(plant: Plant) -> dict[str, Component]:
    """The storage or flare that the configurator can create for each component, by that component's id."""
    components = {component.id: component for component in plant.components}
    outlets: dict[str, Component] = {}
    for owner, outlet in _gas_lines(plant, components):
        fits = owner.kind in _WITH_OUTLET and outlet.kind == _WITH_OUTLET[owner.kind][1]
        name_is_free = components.get(f"{owner.id}_{outlet.kind}", outlet) is outlet
        if fits and name_is_free and outlet not in outlets.values():
            outlets.setdefault(owner.id, outlet)
    return outlets


def _gas_lines(plant: Plant, components: dict[str, Component]) -> Iterator[tuple[Component, Component]]:
    return ((components[source], components[target]) for source, target, medium in plant.connections if medium == "gas")
