import pytest
from browsing import PROGRAMS, Viewer, launched, program_of


@pytest.fixture
def view(project):
    """Starts `dog view` in the project."""
    viewers = []

    def start(*arguments):
        viewers.append(Viewer(project.path, *arguments))
        return viewers[-1]

    yield start
    for viewer in viewers:
        viewer.close()


# Playwright keeps an event loop running in this thread, which other modules' tests must not meet.
@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    pytest.importorskip("playwright", reason="needs playwright, from the dev group")
    if not program_of(request.param):
        pytest.skip(f"needs {request.param} on PATH")
    with launched(request.param) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page that must raise nothing, break no policy and ask no other host."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    faults, requests = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert faults == []
    assert [url for url in requests if not url.startswith(("http://127.0.0.1:", "file:"))] == []


@pytest.fixture(params=["served", "saved"])
def show(request, project, view, page):
    """Runs the gate and opens its page: from `dog view`, or from `--dog-html`."""

    def show(*arguments, address=""):
        result = project.run("--dog-html=out/run.html", *arguments)
        saved = (project.path / "out/run.html").as_uri()
        page.goto((view().url if request.param == "served" else saved) + address)
        page.locator("#answer").wait_for()
        return result

    return show
