"""The components. Names and defaults are PyADM1ODE's, and as there, numbers are not checked for range."""

from typing import Any

_SEPARATOR_DEFAULTS = {  # efficiency, kg of solids in a m³ of cake, shares of N and P in the cake, kWh a tonne
    "screw_press": (0.60, 230.0, 0.35, 0.75, 2.0),
    "decanter": (0.75, 290.0, 0.45, 0.85, 5.0),
    "belt_press": (0.50, 180.0, 0.25, 0.65, 3.0),
    "vibrating_screen": (0.35, 110.0, 0.15, 0.55, 1.0),
}
_STORAGE_TYPES = ("membrane", "dome", "compressed")


class Component:
    component_type = ""

    def __init__(self, component_id: str, name: str | None = None, **parameters: Any) -> None:
        self.component_id = component_id
        self.name = name or component_id
        self._parameters = tuple(parameters)
        vars(self).update(parameters)

    def initialize(self, initial_state: Any = None) -> None:
        """There is no state to set up."""

    def to_dict(self) -> dict[str, Any]:
        identity = {"component_id": self.component_id, "component_type": self.component_type, "name": self.name}
        return identity | {parameter: getattr(self, parameter) for parameter in self._parameters}


class Digester(Component):
    component_type = "digester"

    def __init__(
        self,
        component_id: str,
        feedstock: Any,
        V_liq: float = 1977.0,
        V_gas: float = 304.0,
        T_ad: float = 308.15,
        name: str | None = None,
        **simulation_settings: Any,
    ) -> None:
        super().__init__(component_id, name, V_liq=V_liq, V_gas=V_gas, T_ad=T_ad)
        self.feedstock = feedstock


class Separator(Component):
    component_type = "separator"

    def __init__(
        self,
        component_id: str,
        separator_type: str = "screw_press",
        separation_efficiency: float | None = None,
        ts_solid_target: float | None = None,
        n_to_solid: float | None = None,
        p_to_solid: float | None = None,
        specific_energy: float | None = None,
        fluid_density: float = 1020.0,
        name: str | None = None,
    ) -> None:
        separator_type = _one_of("separator_type", separator_type, tuple(_SEPARATOR_DEFAULTS))
        given = {
            "separation_efficiency": separation_efficiency,
            "ts_solid_target": ts_solid_target,
            "n_to_solid": n_to_solid,
            "p_to_solid": p_to_solid,
            "specific_energy": specific_energy,
        }
        defaults = dict(zip(given, _SEPARATOR_DEFAULTS[separator_type], strict=True))
        values = defaults | {parameter: value for parameter, value in given.items() if value is not None}
        super().__init__(component_id, name, separator_type=separator_type, fluid_density=fluid_density, **values)


class CHP(Component):
    component_type = "chp"

    def __init__(
        self,
        component_id: str,
        P_el_nom: float = 500.0,
        eta_el: float = 0.40,
        eta_th: float = 0.45,
        name: str | None = None,
    ) -> None:
        super().__init__(component_id, name, P_el_nom=P_el_nom, eta_el=eta_el, eta_th=eta_th)


class BiogasUpgrading(Component):
    component_type = "upgrading"

    def __init__(
        self,
        component_id: str,
        capacity_m3h: float = 500.0,
        ch4_recovery: float = 0.98,
        ch4_content_in: float = 0.55,
        ch4_content_out: float = 0.97,
        name: str | None = None,
    ) -> None:
        super().__init__(
            component_id,
            name,
            capacity_m3h=capacity_m3h,
            ch4_recovery=ch4_recovery,
            ch4_content_in=ch4_content_in,
            ch4_content_out=ch4_content_out,
        )


class Flare(Component):
    component_type = "flare"

    def __init__(self, component_id: str, destruction_efficiency: float = 0.98, name: str | None = None) -> None:
        super().__init__(component_id, name, destruction_efficiency=destruction_efficiency)


class GasStorage(Component):
    component_type = "storage"

    def __init__(
        self, component_id: str, storage_type: str = "membrane", capacity_m3: float = 1000.0, name: str | None = None
    ) -> None:
        storage_type = _one_of("storage_type", storage_type, _STORAGE_TYPES)
        super().__init__(component_id, name, storage_type=storage_type, capacity_m3=capacity_m3)


class Boiler(Component):
    component_type = "boiler"

    def __init__(
        self, component_id: str, P_th_nom: float = 200.0, efficiency: float = 0.9, name: str | None = None
    ) -> None:
        super().__init__(component_id, name, P_th_nom=P_th_nom, efficiency=efficiency)


class HeatingSystem(Component):
    component_type = "heating"

    def __init__(
        self,
        component_id: str,
        target_temperature: float = 308.15,
        heat_loss_coefficient: float = 0.5,
        name: str | None = None,
    ) -> None:
        super().__init__(
            component_id, name, target_temperature=target_temperature, heat_loss_coefficient=heat_loss_coefficient
        )


class Mixer(Component):
    component_type = "mixer"

    def __init__(self, component_id: str, *settings: Any, name: str | None = None, **named_settings: Any) -> None:
        super().__init__(component_id, name)


class Pump(Mixer):
    """PyADM1ODE serialises a pump as a mixer."""


def _one_of(parameter: str, value: str, choices: tuple[str, ...]) -> str:
    if value.lower() not in choices:
        raise ValueError(f"{parameter} must be one of {', '.join(choices)}, not {value!r}")
    return value.lower()
