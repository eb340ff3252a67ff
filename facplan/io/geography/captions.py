"""What to call a station, since a junction's number means nothing to a council."""

import numpy as np

from facplan.io.geography.scene import layout_sites
from facplan.model.plan import Plan
from facplan.network.roads import RoadDistances


def station_captions(plan: Plan) -> list[str]:
    """Each station's identifier if that is a name, or else its street; empty with neither."""
    return [
        station.id if any(map(str.isalpha, station.id)) or station.id[:1] in "=+@" else street
        for station, street in zip(plan.layout, station_streets(plan), strict=True)
    ]


def station_streets(plan: Plan) -> list[str]:
    """The name of a street that each station stands on, where the roads have names."""
    roads = plan.problem.metrics[0]
    if not isinstance(roads, RoadDistances) or "name" not in roads.network.attributes:
        return [""] * len(plan.layout)
    network, spots = roads.network, roads.sites[layout_sites(plan)]
    names = network.attributes["name"]
    at_node: dict[int, str] = {}
    for ends in (network.tail, network.head):
        for street in np.flatnonzero(np.isin(ends, spots.node)):
            if isinstance(names[street], str) and names[street]:
                at_node.setdefault(int(ends[street]), names[street])
    found = (
        at_node.get(node) if node >= 0 else names[street]
        for node, street in zip(spots.node.tolist(), spots.street, strict=True)
    )
    return [name if isinstance(name, str) else "" for name in found]
