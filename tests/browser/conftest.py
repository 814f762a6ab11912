"""`secondear ui` over smoke runs, and a browser that can reach nothing else."""

import os
import shutil
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

COMMAND = [sys.executable, "-m", "secondear"]
# Markdown, HTML and an emoji's code, all of which must stay text.
TITLE = "[ɹ]-[l] *words* <img src=x> at 0:100:0"
RUNS = {
    "sim2": [
        "seeds=2",
        "grid.ratio=[100:0, 0:100]",
        "tasks={development: null, development_ja: null}",
        f"title='{TITLE}'",
    ],
    "consonants": ["grid.strategy=[BLEND, SEPARATE]", "analysis=null"],
}


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECONDEAR_HOME", str(home))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        smoke = [*COMMAND, "run", "--profile=smoke", "--set=machine.workers=1"]
        runs = [
            subprocess.Popen([*smoke, name, *(f"--set={own}" for own in settings)], cwd=home)
            for name, settings in RUNS.items()
        ]
        assert [run.wait() for run in runs] == [0] * len(runs)
        yield home


@pytest.fixture(scope="session")
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(scope="session")
def links(home, port):
    """What the command prints, by the first word of each name."""
    command = [*COMMAND, "ui", f"--port={port}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            lines = (line.strip() for line in server.stdout if line.strip())
            yield {next(lines).split()[0]: next(lines) for _ in range(len(RUNS))}
        finally:
            server.terminate()
    assert server.returncode == 0
    socket.create_server(("127.0.0.1", port)).close()  # It left no server behind.


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert chromium, "Install Chromium, or set CHROMIUM to its path."
    options = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    options += ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=options)


@pytest.fixture
def page(browser, links, port):
    """A new user's: it remembers no earlier choice."""
    with browser.new_context(viewport={"width": 1600, "height": 1000}) as context:
        ours = f"http://127.0.0.1:{port}/"
        context.set_default_timeout(60_000)
        context.route(lambda url: not url.startswith((ours, "blob:")), lambda to: to.abort())
        yield context.new_page()
