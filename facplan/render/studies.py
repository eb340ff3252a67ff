"""The maps of studies."""

import pandas as pd
from matplotlib.figure import Figure

from facplan.io.geography.scene import has_positions, scenes
from facplan.model.plan import Plan
from facplan.render.change import draw_change
from facplan.render.maps import map_figure


def change_figure(before: Plan, after: Plan) -> Figure | None:
    if not has_positions(after):
        return None
    old, new = scenes([before, after])
    return map_figure([new], lambda scene, ax: draw_change(old, scene, ax))


def runner_up_figure(plan: Plan, sites: pd.DataFrame) -> Figure | None:
    return None
