"""Small road maps drawn in metres, for tests to read."""

from xml.sax.saxutils import quoteattr

import geopandas
import numpy as np
import pandas
import pyproj
import shapely

import facplan

_FROM_METRES = pyproj.Proj(proj="aeqd", lon_0=6, lat_0=47, ellps="WGS84")


def lon_lat(x, y):
    return _FROM_METRES(x, y, inverse=True)


def points(*places):
    return pandas.DataFrame([lon_lat(*place) for place in places], columns=["lon", "lat"])


def drive(network, start, end, **options):
    """The seconds from one place to another; by default at ten metres a second."""
    if not isinstance(network, facplan.Network) and "profile" not in options:
        options = {"speed": "36km/h", **options}
    # The start is demand too, so that an end with no route is scored and not refused.
    plan = facplan.score(network, stations=points(start), demand=points(end, start), **options)
    return float(plan.served.costs[0][plan.served.point == 0][0])


def layer(*lines, **columns):
    shapes = [shapely.LineString([lon_lat(*place) for place in line]) for line in lines]
    return geopandas.GeoDataFrame(columns, geometry=shapes, crs=4326)


class Sketch:
    """An OpenStreetMap file. Ways that pass through the same place share its node."""

    def __init__(self, path):
        self.path, self.nodes, self.marks, self.ways, self.relations = path, {}, {}, [], []

    def way(self, *places, **tags):
        tags = tags if "route" in tags else {"highway": "residential", **tags}
        self.ways.append(([self.node(place) for place in places], tags))
        return len(self.ways)

    def node(self, place, **tags):
        number = self.nodes.setdefault(place, len(self.nodes) + 1)
        self.marks.setdefault(number, {}).update(tags)
        return number

    def relation(self, members, **tags):
        self.relations.append((members, tags))

    def restrict(self, origin, via, target, restriction, **tags):
        """`via` is a place, or a list of ways."""
        ways = [("way", way, "via") for way in via]
        middle = ways if isinstance(via, list) else [("node", self.node(via), "via")]
        members = [("way", origin, "from"), *middle, ("way", target, "to")]
        self.relation(members, type="restriction", restriction=restriction, **tags)

    def grid(self, size, step=100, tags=lambda: {}):
        """A way for each side of each block, by its two ends."""
        corners = [(step * x, step * y) for x, y in np.ndindex(size, size)]
        sides = [((x, y), end) for x, y in corners for end in ((x + step, y), (x, y + step))]
        return {side: self.way(*side, **tags()) for side in sides if max(side[1]) < step * size}

    def save(self, sign=1, ways_first=False, without=()):
        nodes = [
            '<node id="{}" lon="{:.7f}" lat="{:.7f}">'.format(sign * number, *lon_lat(*place))
            + f"{_tags(self.marks[number])}</node>"
            for place, number in self.nodes.items()
            if place not in without
        ]
        ways = [
            f'<way id="{sign * number}">'
            + "".join(f'<nd ref="{sign * node}"/>' for node in refs)
            + f"{_tags(tags)}</way>"
            for number, (refs, tags) in enumerate(self.ways, 1)
        ]
        relations = [
            f'<relation id="{sign * number}">'
            + "".join(f'<member type="{t}" ref="{sign * n}" role="{r}"/>' for t, n, r in members)
            + f"{_tags(tags)}</relation>"
            for number, (members, tags) in enumerate(self.relations, 1)
        ]
        body = ways + nodes[::-1] if ways_first else nodes + ways
        self.path.write_text(
            "\n".join(['<osm version="0.6">', *body, *relations, "</osm>"]), "utf-8"
        )
        return self.path


def _tags(tags):
    return "".join(f"<tag k={quoteattr(k)} v={quoteattr(v)}/>" for k, v in tags.items())
