"""A reference's pipes as facts for the oracle, under the benchmark's keys."""

from ...graders.plant import Reference


def route_facts(reference: Reference) -> dict[str, str]:
    """Gas is told from tank to consumer, since a tank's storage is the builder's idea and not the operator's."""
    kinds = {part.id: part.kind for part in reference.parts}
    tank_of = {
        target: source
        for source, target, _ in reference.connections
        if (kinds[source], kinds[target]) == ("digester", "storage")
    }
    routes: dict[str, list[str]] = {}
    for source, target, medium in reference.connections:
        if medium == "heat":
            key, route = "heat_routing", f"{source}->{target}"
        elif medium == "gas":
            if tank_of.get(target) == source or kinds[target] == "flare":
                continue
            key, route = "gas_routing", f"{tank_of.get(source, source)}->{target}"
        elif kinds[target] == "separator":
            key, route = f"{target}.source", source
        elif kinds[source] == "separator":
            key, route = f"{source}.outlet", target
        else:
            key, route = "digestate_cascade", f"{source}->{target}"
        routes.setdefault(key, []).append(route)
    return {key: ", ".join(items) for key, items in routes.items()}
