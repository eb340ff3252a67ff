import itertools
import subprocess
import sys
import xml.etree.ElementTree as xml

import networkx as nx
import numpy as np
import pandas as pd
import pyproj
import pytest

import facplan
from facplan.render.change import plot_change
from facplan.render.figures import blank_figure, encoded
from facplan.render.layout import laid_out
from facplan.render.maps import side_by_side
from tests.render import towns


def axes():
    return blank_figure((10, 8)).add_axes((0.03, 0.05, 0.94, 0.84))


def words(ax):
    legends = [ax.get_legend(), *(artist for artist in ax.artists if hasattr(artist, "texts"))]
    texts = [*ax.texts, *(text for legend in legends for text in legend.texts)]
    return [text.get_text() for text in texts]


def test_the_key_explains_all_that_is_drawn(plan):
    ax = axes()
    assert plan.plot(ax) is ax
    shown = " ".join(words(ax))
    for entry in ("New", "Existing", "Closed", "No new station", "Left out", "No route (1)"):
        assert entry in shown
    assert {"N", "0", "Worst-served point"} <= set(words(ax))


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:32632"])
def test_proportions_and_the_scale_bar_are_true(crs):
    """At 60° north, degrees squash a map by half and Mercator's metres are twice too many."""
    geod = pyproj.Geod(ellps="WGS84")
    lon, lat, _ = geod.fwd([10] * 3, [60] * 3, [0, 90, 0], [0, 5000, 5000])
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(lon, lat)
    ax = facplan.solve(pd.DataFrame({"x": x, "y": y}), crs=crs, k=1).plot(axes())
    ax.figure.draw_without_rendering()
    corner, *ends = ax.transData.transform(np.column_stack([x, y]))
    east, north = np.linalg.norm(ends - corner, axis=1)
    assert east == pytest.approx(north, rel=0.005)
    bar = next(line for line in ax.lines if len(line.get_xdata()) == 4)
    metres = {"500 m": 500, "1 km": 1000, "2 km": 2000}[ax.texts[0].get_text()]
    assert bar.get_window_extent().width / east == pytest.approx(metres / 5000, rel=0.005)


def test_names_and_numbers_do_not_collide():
    crowd = pd.DataFrame({"lon": towns.LON + 0.03 + np.arange(8) * 1e-4, "lat": towns.LAT + 0.016})
    crowd["id"] = [f"Station {letter}" for letter in "ABCDEFGH"]
    ax = facplan.score(towns.grid(), stations=crowd).plot(axes())
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts if text.get_clip_on()]
    assert len(boxes) > 10
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


@pytest.mark.parametrize("kind", ["png", "svg", "pdf"])
def test_hostile_names_stay_text(kind):
    """An unmatched dollar sign or brace would stop matplotlib's formula parser."""
    layout = facplan.score(towns.grid(), stations=towns.stations())
    figure = side_by_side(dict.fromkeys(towns.HOSTILE[1:], layout))
    content = encoded(figure, kind)
    assert {"=1+1", "$x_{1$"} <= set(words(figure.axes[0]))
    if kind == "svg":
        tags = {element.tag.split("}")[1] for element in xml.fromstring(content).iter()}
        assert not tags & {"img", "script"}


@pytest.mark.filterwarnings("error")
def test_a_name_that_no_font_has_is_left_to_the_table():
    named = towns.stations().assign(id=["A\U00013000", "B\x00\n2", "C"])
    ax = facplan.score(towns.grid(), stations=named).plot(axes())
    ax.figure.draw_without_rendering()
    assert {"B 2", "C"} <= set(words(ax))


def test_the_change_map_counts_winners_and_losers():
    street = nx.path_graph(4)
    nx.set_edge_attributes(street, 60, "seconds")
    before, after = (facplan.score(street, stations=pd.DataFrame({"node": [n]})) for n in (0, 1))
    title = plot_change(before, after, axes()).get_title("left")
    assert title == "75% of the demand is better served, and 25% worse."


def test_the_change_map_does_not_round_its_losers_away():
    street = nx.path_graph(3)
    nx.set_edge_attributes(street, 60, "seconds")
    asked = {"demand": pd.DataFrame({"node": [0, 2], "calls": [1, 9999]}), "weight": "calls"}
    before, after = (facplan.score(street, stations={"node": [n]}, **asked) for n in (0, 2))
    ax = plot_change(before, after, axes())
    assert ax.get_title("left").endswith("and under 0.1% worse.")
    assert "The worst case stays at 2 min." in words(ax)


def test_a_bare_matrix_is_charted_and_says_why_it_has_no_map():
    plan = towns.plan_on("matrix")
    assert plan.plot(axes()).get_title("left") == "Share of the demand reached"
    assert "<table>" in plan._repr_html_()
    with pytest.raises(facplan.InputError, match="needs coordinates"):
        plan.plot(axes(), show="districts")


@pytest.mark.parametrize("side", [2, 6, 30])
def test_a_layout_keeps_neighbours_near_and_places_every_part(side):
    graph = nx.disjoint_union_all([nx.grid_2d_graph(side, side), nx.path_graph(3)])
    nx.set_edge_attributes(graph, 1, "weight")
    network = laid_out(facplan.read_network(graph))
    lengths = np.linalg.norm(network.xy[network.tail] - network.xy[network.head], axis=1)
    assert len(np.unique(network.xy.round(6), axis=0)) == len(graph)
    assert np.median(lengths) < 1.5 * np.ptp(network.xy) / side


def test_jupyter_shows_plans_and_networks(plan):
    assert "data:image/png" in plan._repr_html_()
    assert "<img src=x" not in plan._repr_html_()
    assert plan.problem.network._repr_png_().startswith(b"\x89PNG")


def test_writing_results_leaves_pyplot_alone():
    """pyplot is slow to import, and keeps every figure alive."""
    script = "import sys, facplan.render.report, facplan.render.change; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert "matplotlib.pyplot" not in loaded.stdout.decode().split()
