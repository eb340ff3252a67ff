"""Make the example study in facplan/examples from the Coquimbo model in the aequilibrae wheel.

pip download --no-deps aequilibrae==2.0.0
python scripts/make_demo_data.py aequilibrae-2.0.0-*.whl
"""

import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import osmium
import pandas
import pyogrio
import shapely
from sklearn.cluster import KMeans

import facplan

EXAMPLES = Path(__file__).parents[1] / "facplan" / "examples"
STATIONS = 6


def read_model(wheel):
    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(archive.open("aequilibrae/reference_files/coquimbo.zip")) as model:
            database = model.extract("project_database.sqlite", scratch)
        links, zones = (pyogrio.read_dataframe(database, layer=name) for name in ("links", "zones"))
    return links[links.link_type != "centroid_connector"], zones


def write_roads(links, path):
    """Write each link as an OSM way. Its ends keep the model's node numbers."""
    places, ways = {}, []
    bend = int(max(links.a_node.max(), links.b_node.max()))
    for link in links.sort_values("link_id").itertuples():
        xy = shapely.get_coordinates(link.geometry.simplify(5e-6)).tolist()
        nodes = [link.a_node, *range(bend + 1, bend + len(xy) - 1), link.b_node]
        bend += len(xy) - 2
        places.update(zip(nodes, xy, strict=True))
        tags = {
            "highway": link.link_type,
            "name": link.name,
            "oneway": "yes" if link.direction else "no",
            "maxspeed": f"{link.speed_ab:g}" if link.speed_ab > 0 else None,
        }
        known = {key: value for key, value in tags.items() if isinstance(value, str)}
        ways.append(osmium.osm.mutable.Way(id=link.link_id, nodes=nodes, tags=known))
    with osmium.SimpleWriter(str(path), overwrite=True) as writer:
        for node, xy in sorted(places.items()):
            writer.add_node(osmium.osm.mutable.Node(id=node, location=tuple(xy)))
        for way in ways:
            writer.add_way(way)


def write_zones(zones, path):
    zones = zones.assign(id=zones.zone_id, population=zones.population.astype(int))
    zones.geometry = zones.geometry.simplify_coverage(5e-5)
    zones[["id", "population", "geometry"]].to_file(path, COORDINATE_PRECISION=5, layer="zones")


def write_stations(links, zones, path):
    """The model has no fire stations, so put made-up ones on main roads among the people."""
    centres = shapely.get_coordinates(shapely.centroid(zones.geometry.values))
    groups = KMeans(STATIONS, n_init=10, random_state=0).fit(centres, None, zones.population)
    main = links[links.link_type.isin(["primary", "secondary", "tertiary"])]
    corners = shapely.get_coordinates(shapely.get_point(main.geometry.values, 0))
    xy = [corners[np.hypot(*(corners - at).T).argmin()] for at in groups.cluster_centers_]
    table = pandas.DataFrame(xy, columns=["lon", "lat"]).sort_values("lat", ascending=False)
    table.insert(0, "id", [f"Example {letter}" for letter in "ABCDEFGHIJ"[:STATIONS]])
    table.to_csv(path, index=False, float_format="%.6f")


if __name__ == "__main__":
    links, zones = read_model(sys.argv[1])
    write_roads(links, EXAMPLES / "coquimbo.osm.pbf")
    roads = facplan.read_network(EXAMPLES / "coquimbo.osm.pbf")
    junctions = shapely.points(roads.xy[roads.parts.junctions])
    served = np.unique(zones.sindex.query(junctions, "intersects")[1])
    write_zones(zones.iloc[served], EXAMPLES / "zones.geojson")
    write_stations(links, zones, EXAMPLES / "stations.csv")
