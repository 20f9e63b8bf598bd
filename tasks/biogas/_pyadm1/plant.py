"""The plant, and the configurator that adds components to it together with their storages and flares."""

from collections.abc import Sequence
from typing import Any

from .components import CHP, BiogasUpgrading, Component, Digester, Flare, GasStorage, HeatingSystem


class Feedstock:
    def __init__(
        self,
        substrates: Sequence[Any] | None = None,
        feeding_freq: int = 48,
        total_simtime: int = 60,
        simba_q_convention: bool = True,
    ) -> None:
        if substrates is not None and len(substrates) == 0:
            raise ValueError("a feedstock needs at least one substrate")
        self.substrates = substrates
        self.feeding_freq = feeding_freq
        self.total_simtime = total_simtime
        self.simba_q_convention = simba_q_convention


class Connection:
    def __init__(
        self, from_component: str, to_component: str, connection_type: str = "default", split_fraction: float = 1.0
    ) -> None:
        self.from_component = from_component
        self.to_component = to_component
        self.connection_type = connection_type
        self.split_fraction = split_fraction

    def to_dict(self) -> dict[str, Any]:
        split = {} if self.split_fraction == 1 else {"split_fraction": self.split_fraction}
        return {"from": self.from_component, "to": self.to_component, "type": self.connection_type, **split}


class BiogasPlant:
    def __init__(self, plant_name: str = "Biogas Plant") -> None:
        self.plant_name = plant_name
        self.components: dict[str, Component] = {}
        self.connections: list[Connection] = []

    def add_component(self, component: Component) -> None:
        if component.component_id in self.components:
            raise ValueError(f"the plant already has a component {component.component_id!r}")
        self.components[component.component_id] = component

    def add_connection(self, connection: Connection) -> None:
        for end in (connection.from_component, connection.to_component):
            if end not in self.components:
                raise ValueError(f"the plant has no component {end!r}")
        self.connections.append(connection)

    def initialize(self) -> None:
        """There is no state to set up."""


class PlantConfigurator:
    def __init__(self, plant: BiogasPlant, feedstock: Feedstock | None = None) -> None:
        self.plant = plant
        self.feedstock = feedstock

    def add_digester(
        self,
        digester_id: str,
        V_liq: float = 1050.0,
        V_gas: float = 150.0,
        T_ad: float = 315.15,
        name: str | None = None,
        Q_substrates: Sequence[float] | None = None,
        k_L_a: float | None = None,
        adm1_state: Any = None,
        dynamic_volume: bool = False,
        initial_fill_fraction: float = 1.0,
        outflow_time_constant: float = 1.0,
        backend: Any = None,
        feedstock: Feedstock | None = None,
    ) -> tuple[Digester, str]:
        feedstock = feedstock or self.feedstock
        substrates = getattr(feedstock, "substrates", None)
        if Q_substrates is not None and substrates is not None and any(Q_substrates[len(substrates) :]):
            raise ValueError(f"Q_substrates feeds more than the feedstock's {len(substrates)} substrates")
        digester = Digester(digester_id, feedstock, V_liq, V_gas, T_ad, name)
        self._add_with_outlet(digester, GasStorage(f"{digester_id}_storage", "membrane", max(50.0, V_gas)))
        return digester, f"Added the digester {digester_id} and its gas storage."

    def add_chp(
        self, chp_id: str, P_el_nom: float = 500.0, eta_el: float = 0.40, eta_th: float = 0.45, name: str | None = None
    ) -> CHP:
        chp = CHP(chp_id, P_el_nom, eta_el, eta_th, name)
        self._add_with_outlet(chp, Flare(f"{chp_id}_flare"))
        return chp

    def add_bgaa(
        self,
        bgaa_id: str,
        capacity_m3h: float = 500.0,
        ch4_recovery: float = 0.98,
        ch4_content_in: float = 0.55,
        ch4_content_out: float = 0.97,
        name: str | None = None,
    ) -> BiogasUpgrading:
        unit = BiogasUpgrading(bgaa_id, capacity_m3h, ch4_recovery, ch4_content_in, ch4_content_out, name)
        self._add_with_outlet(unit, Flare(f"{bgaa_id}_flare"))
        return unit

    def add_heating(
        self,
        heating_id: str,
        target_temperature: float = 315.15,
        heat_loss_coefficient: float = 0.5,
        name: str | None = None,
    ) -> HeatingSystem:
        heating = HeatingSystem(heating_id, target_temperature, heat_loss_coefficient, name)
        self.plant.add_component(heating)
        return heating

    def connect(
        self, from_component: str, to_component: str, connection_type: str = "default", split_fraction: float = 1.0
    ) -> Connection:
        connection = Connection(from_component, to_component, connection_type, split_fraction)
        self.plant.add_connection(connection)
        return connection

    def auto_connect_digester_to_chp(self, digester_id: str, chp_id: str) -> None:
        self.connect(f"{digester_id}_storage", chp_id, "gas")

    def auto_connect_digester_to_bgaa(self, digester_id: str, bgaa_id: str) -> None:
        self.connect(f"{digester_id}_storage", bgaa_id, "gas")

    def auto_connect_chp_to_heating(self, chp_id: str, heating_id: str) -> None:
        self.connect(chp_id, heating_id, "heat")

    def _add_with_outlet(self, component: Component, outlet: Component) -> None:
        self.plant.add_component(component)
        self.plant.add_component(outlet)
        self.connect(component.component_id, outlet.component_id, "gas")
