"""Real browsers, and `dog view` as a user starts it."""

import http.client
import json
import re
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlencode

#: Without these, Chromium contacts its makers in the background.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
#: Firefox has no such flags. Without names to look up, it can reach only the page's own address.
OFFLINE = {"network.dns.disabled": True}
PROGRAMS = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}


def program_of(browser):
    return next(filter(None, map(shutil.which, PROGRAMS[browser])), None)


@contextmanager
def launched(name="chromium"):
    """The system's own browser. Playwright drives that Firefox through WebDriver BiDi."""
    from playwright.sync_api import sync_playwright

    options = {
        "chromium": {"args": QUIET},
        "firefox": {"channel": "moz-firefox", "firefox_user_prefs": OFFLINE},
    }
    with sync_playwright() as playwright:
        browser = playwright[name].launch(executable_path=program_of(name), **options[name])
        with closing(browser):
            yield browser


def box(page, id):
    return page.locator(f"#canvas .node[data-key={json.dumps(id)}]")


def open_tab(page, name):
    page.locator("#tabs").get_by_role("link", name=name).click()
    page.locator("#tabs [aria-current]", has_text=name).wait_for()


class Viewer:
    """`dog view` in a folder."""

    def __init__(self, folder, *arguments):
        command = [sys.executable, "-m", "pytest_dog", "view", *arguments]
        self._process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
        said = self._process.stdout.readline()
        self.url, self.port = re.search(r"(http://127\.0\.0\.1:(\d+)/)", said).groups()

    def request(self, path, method="GET", headers=None):
        """The response, and its text."""
        with closing(http.client.HTTPConnection("127.0.0.1", int(self.port), timeout=60)) as link:
            link.request(method, path, headers=headers or {})
            response = link.getresponse()
            return response, response.read().decode()

    def ask(self, what, **query):
        response, text = self.request(f"/api/{what}?{urlencode(query)}")
        assert response.status == 200, text
        return json.loads(text)

    def close(self):
        self._process.terminate()
        self._process.wait()
        self._process.stdout.close()
