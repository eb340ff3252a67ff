import shutil
from dataclasses import dataclass, field

import pytest

from tests.render import towns

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def plan():
    return towns.changed_plan()


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


@dataclass
class Tab:
    """A page, with all that it asked for and all that went wrong on it."""

    page: object
    requests: list = field(default_factory=list)
    faults: list = field(default_factory=list)

    def open(self, address):
        self.page.goto(address)
        self.page.wait_for_function("() => window.Bokeh?.documents[0]?.is_idle")

    def column(self, source, name):
        script = "([s, n]) => Array.from(Bokeh.documents[0].get_model_by_name(s).data[n])"
        return self.page.evaluate(script, [source, name])

    def station_at(self, row):
        """Where on the screen a station is drawn."""
        script = """row => {
            const named = name => Bokeh.documents[0].get_model_by_name(name)
            const map = named("map"), {data} = named("stations")
            const {el, frame} = Bokeh.index.find_one(map), box = el.getBoundingClientRect()
            const [x, y] = [frame.x_scale.compute(data.x[row]), frame.y_scale.compute(data.y[row])]
            return [box.x + x, box.y + y]
        }"""
        return self.page.evaluate(script, row)


@pytest.fixture
def tab(browser):
    tab = Tab(browser.new_page(viewport={"width": 1200, "height": 1300}))
    tab.page.on("request", lambda r: r.url.startswith("data:") or tab.requests.append(r.url))
    tab.page.on("console", lambda m: m.type == "error" and tab.faults.append(m.text))
    tab.page.on("pageerror", lambda error: tab.faults.append(str(error)))
    tab.page.on("dialog", lambda dialog: (tab.faults.append("a script ran"), dialog.dismiss()))
    yield tab
    tab.page.close()
