"""What the model is told: the job, the builder, the conventions, and the plant's description."""

from ...graders.plant import MAX_COMPONENTS, MAX_CONNECTIONS
from ._datapoint import UNDERSPECIFIED, DataPoint

_JOB = """\
Write a Python program that builds a model of the biogas plant described below, and leaves it in the global variable \
`plant`. The plant is only built, never simulated."""

_BUILDER = """\
The builder:

    from pyadm1 import BiogasPlant, Feedstock
    from pyadm1.components.biological.separator import Separator
    from pyadm1.configurator.plant_configurator import PlantConfigurator

    plant = BiogasPlant("any name")
    builder = PlantConfigurator(plant, Feedstock(["cattle_manure"]))

- builder.add_digester(id, V_liq, V_gas, T_ad) adds a tank, with its liquid volume and gas space in m³ and its \
temperature in K. It also adds the tank's gas storage, "<id>_storage", and the gas line to it.
- builder.add_chp(id, P_el_nom, eta_el, eta_th) adds a combined heat and power unit (CHP, German BHKW), with its \
electrical power in kW and its electrical and thermal efficiencies.
- builder.add_bgaa(id, capacity_m3h, ch4_recovery, ch4_content_in, ch4_content_out) adds a gas upgrading unit, with \
its raw gas capacity in m³/h, its methane recovery, and the methane contents of the raw gas and the product. This and \
add_chp also add the unit's own flare, and the gas line to it.
- builder.add_heating(id, target_temperature, heat_loss_coefficient) adds a heating circuit, in K and kW/K.
- plant.add_component(Separator(id, separator_type, separation_efficiency)) adds a separator of the type \
"screw_press", "decanter", "belt_press" or "vibrating_screen".
- builder.connect(from_component, to_component, connection_type) joins two ids by a directed connection of the type \
"liquid", "gas" or "heat".
A component's arguments after its id are optional and can be named. Efficiencies, recoveries and contents are \
fractions of 1."""

_CONVENTIONS = """\
Conventions:
- Digesters, post-digesters and digestate stores are all tanks. V_liq is the filled part of a tank: floor area × wall \
height × fill level.
- Digestate flows through "liquid" connections between tanks and separators. Gas reaches a CHP or an upgrading unit \
through a "gas" connection from each tank's storage that supplies it. "heat" connections run from a CHP to a heating \
circuit, and nowhere else.
- Add a heating circuit only where one is named, and a pipe out of a separator only where you learn where it leads.
- Model nothing else: no feeders, pits, feed or leachate tanks, silos, pumps, agitators, shafts or gas cleaning, no \
further flares or gas storages, and nothing that is only planned or out of service."""

_GENERATED = """\
- The plant has only the connections that you are told of or shown. An open store is a tank whose storage supplies \
nothing; its V_gas is not scored.
- Dimensions are inner ones. A freeboard is the height of wall above the liquid. Where a roof's volume is given in \
place of the gas space, V_gas is that volume plus the unfilled part of the tank. Efficiencies refer to the fuel input.
- A later correction overrides what it corrects, and nothing else.
- Values must be right to 0.1 %, or to 1 % where they follow from geometry or from other values."""

_IMPORTED = """\
- Unless you learn otherwise, every tank supplies the plant's gas consumer, and a tank whose fill level is not stated \
is filled like the others. A store that is said to be open keeps its storage, which supplies nothing."""

_SCORING = f"""\
The plant is right if no component or connection is missing, every value is right, and nothing is invented. Ids, \
names, substrates and the shares of split flows are not scored. A plant may have at most {MAX_COMPONENTS} components \
and {MAX_CONNECTIONS} connections."""

_ASKING = """\
The description leaves out values or routes that are scored, and the builder's defaults are no substitute. Ask the \
plant's operator for them with `ask`, in plain English or German, or by key: "<id>.<argument>" (such as "F1.T_ad"), \
"<tank>.fill_fraction", "<separator>.source", "digestate_cascade", "gas_routing". Asking costs no reward, but the \
operator reveals at most {budget} facts, which is enough for what is missing. One value of one component is one fact, \
and so is each of the route keys."""

_ATTACHED = {
    "image": "The plant is shown in the attached sketch.",
    "hybrid": "The attached sketch and this text describe the plant together.",
    "pdf": "The plant is described in the attached document.",
}


def prompt_for(point: DataPoint) -> str:
    rules = f"{_CONVENTIONS}\n{_GENERATED if point.generated else _IMPORTED}"
    asking = _ASKING.format(budget=point.budget) if point.regime == UNDERSPECIFIED else ""
    description = "\n\n".join(filter(None, [_ATTACHED.get(point.modality), point.content]))
    sections = [_JOB, _BUILDER, rules, _SCORING, asking, f"<description>\n{description}\n</description>"]
    return "\n\n".join(filter(None, sections))
