"""The viewer in a real Chromium, for benchmarks and tests."""

import contextlib
import os
import pathlib
import shutil
import subprocess
from typing import Any, Iterator

from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --disable-dev-shm-usage
    --no-proxy-server --window-size=1440,900""".split()

# Runs an action, and gives the time from `start` until the page has drawn all that it led to.
UNTIL_DRAWN = """
const done = arguments[0];
const painted = () => new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
const busy = () => !document.querySelector("main[aria-busy], body > .alert")
  || document.querySelector("[aria-busy=true]");
let start = performance.now();
ACTION;
(async () => {
  do await painted(); while (busy());
  const end = performance.now();
  do await painted(); while (busy());
  done(end - start);
})();
"""


class Browser:
    def __init__(self) -> None:
        options: Any = Options()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        service = Service(shutil.which("chromedriver") or "chromedriver")
        self.driver: Any = WebDriver(service=service, options=options)
        self.driver.set_script_timeout(300)

    def close(self) -> None:
        self.driver.quit()

    def act(self, script: str = "") -> float:
        """Returns the milliseconds until the page has settled."""
        return float(self.driver.execute_async_script(UNTIL_DRAWN.replace("ACTION", script)))

    def open(self, address: str, state: str = "") -> None:
        self.driver.get("about:blank")
        self.driver.get(f"{address}#{state}")
        self.act()


@contextlib.contextmanager
def serving(tarry: pathlib.Path, *arguments: object) -> Iterator[str]:
    """Gives the address of `tarry view`, and checks that it ends well."""
    command = [str(word) for word in (tarry, "view", *arguments)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as server:
        assert server.stdout and server.stderr
        try:
            address = server.stdout.readline().strip()
            assert address, server.stderr.read()
            yield address
        finally:
            server.terminate()
        assert server.wait() == 0, server.stderr.read()
