from functools import partial

import numpy as np
import pytest

import facplan
from facplan.render import charts
from facplan.render.figures import encoded, picture
from tests.render import towns


def test_the_response_curve_never_claims_more_than_is_reached(plan):
    (ax,) = picture(partial(charts.plot_response, plan)).axes
    minutes, shares = ax.lines[0].get_data()
    service = plan.served
    true = [service.coverage(service.costs[0], 60 * at + 1e-9) for at in minutes]
    assert shares[1:] == pytest.approx(true[1:])
    assert shares[-1] < 1  # the unreached point stays in the denominator


def test_the_sweep_shows_value_and_bound_against_k():
    plans = [facplan.solve(towns.grid(), k=k, method="approx") for k in (1, 2, 4)]
    (ax,) = picture(partial(charts.plot_sweep, plans)).axes
    assert list(ax.lines[0].get_xdata()) == [1, 2, 4]
    assert 60 * ax.lines[0].get_ydata() == pytest.approx([plan.value for plan in plans])
    assert 60 * ax.lines[1].get_ydata() == pytest.approx([plan.bound for plan in plans])


def test_workloads_are_the_plans_loads(plan):
    (ax,) = picture(partial(charts.plot_workloads, plan)).axes
    assert [bar.get_height() for bar in ax.patches] == list(plan.served.loads)


def test_bars_take_hostile_labels_and_infinite_values():
    values = [60, np.inf, np.nan]
    chart = partial(charts.plot_before_after, towns.HOSTILE, values, values[::-1], "s")
    figure = picture(partial(chart, names=tuple(towns.HOSTILE[1:])))
    encoded(figure)
    assert figure.axes[0].get_xticklabels()[2].get_text() == "$x_{1$"
    assert [text.get_text().strip() for text in figure.axes[0].texts] == ["no route"] * 2
