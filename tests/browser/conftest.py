import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tightbound.cli import main

expect.set_options(timeout=20_000)

# Firefox's protocol cannot emulate a printer or dark mode, so the rules for them are switched on.
SWAP_MEDIA = """([a, b]) => {
    for (const { media } of document.styleSheets[0].cssRules)
        if (media) media.mediaText = media.mediaText.replace(
            new RegExp(`${a}|${b}`, "g"), (word) => (word === a ? b : a));
}"""


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """The output of `verify` on claims.py."""
    out = tmp_path_factory.mktemp("report")
    claims = str(Path(__file__).with_name("claims.py"))
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("TIGHTBOUND_PROOF", raising=False)
        assert main(["verify", claims, "--effort", "quick", "--jobs", "1", "--out", str(out)]) == 1
    return out


@pytest.fixture(scope="session")
def report(folder):
    """The report for tests that suit any: the one that TIGHTBOUND_REPORT names, if it is set."""
    return Path(os.environ.get("TIGHTBOUND_REPORT", folder / "index.html")).resolve()


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def tab(request):
    """One for all the tests, since Firefox takes seconds to open another."""
    with sync_playwright() as playwright:
        if request.param == "chromium":
            browser = playwright.chromium.launch(
                executable_path=_program("chromium", "chromium-browser")
            )
        else:
            # This channel speaks WebDriver BiDi, and so needs no build of Playwright's own.
            path = _program("firefox-esr", "firefox")
            browser = playwright.firefox.launch(channel="moz-firefox", executable_path=path)
        yield browser.new_page()
        browser.close()


def _program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    return path or pytest.fail(f"install {names[0]}, or leave it out with -k", pytrace=False)


@pytest.fixture
def visit(tab):
    """Opens a file. The test fails if the page then logs anything or asks for another file."""
    allowed, complaints = ["data:", "about:blank"], []
    listeners = {
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error),
        "request": lambda r: r.url.startswith(tuple(allowed)) or complaints.append(r.url),
    }

    def visit(file, at="", width=1100, media="screen", scheme="light"):
        allowed.append(file.as_uri())
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(f"{file.as_uri()}#{at}" if at else file.as_uri())
        tab.evaluate(SWAP_MEDIA, ["screen", media])
        tab.evaluate(SWAP_MEDIA, ["light", scheme])
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    # Firefox says this of a formula that is still being parsed. A test counts children later.
    assert [each for each in complaints if "Incorrect number of children" not in str(each)] == []
