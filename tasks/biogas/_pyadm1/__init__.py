"""A plant builder with the interface of PyADM1ODE. It records a plant's graph and simulates nothing.

The sandbox gets this package under the name `pyadm1`. It is compiled for every program, so it is a few small files,
and PyADM1ODE's many submodules are views of them.
"""

import sys
from types import ModuleType

from . import components as _components
from .plant import BiogasPlant, Connection, Feedstock, PlantConfigurator

__all__ = ["BiogasPlant", "Feedstock"]

_SUBMODULES: dict[str, tuple[type, ...]] = {
    "components.base": (_components.Component,),
    "components.biological.digester": (_components.Digester,),
    "components.biological.separator": (_components.Separator,),
    "components.energy.biogas_upgrading": (_components.BiogasUpgrading,),
    "components.energy.boiler": (_components.Boiler,),
    "components.energy.chp": (_components.CHP,),
    "components.energy.flare": (_components.Flare,),
    "components.energy.gas_storage": (_components.GasStorage,),
    "components.energy.heating": (_components.HeatingSystem,),
    "components.mechanical.mixer": (_components.Mixer,),
    "components.mechanical.pump": (_components.Pump,),
    "configurator.connection_manager": (Connection,),
    "configurator.plant_builder": (BiogasPlant,),
    "configurator.plant_configurator": (PlantConfigurator,),
    "substrates.feedstock": (Feedstock,),
}


def _publish(path: str, classes: tuple[type, ...]) -> None:
    """Makes the classes importable from the submodule, and from each package above it."""
    parent = sys.modules[__name__]
    for step in path.split("."):
        name = f"{parent.__name__}.{step}"
        module = sys.modules.setdefault(name, ModuleType(name))
        vars(module).update({item.__name__: item for item in classes}, __path__=[])
        setattr(parent, step, module)
        parent = module


for _path, _classes in _SUBMODULES.items():
    _publish(_path, _classes)
