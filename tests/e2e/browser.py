"""The viewer in a real Chromium."""

import contextlib
import os
import shutil
import subprocess

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By

from harness import TARRY

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --disable-dev-shm-usage
    --no-proxy-server --window-size=1440,900""".split()

# Ends once nothing has been busy for two frames.
SETTLE = """
const done = arguments[0];
let calm = 0;
(function look() {
  const busy = !document.querySelector("main[aria-busy], body > .alert")
    || document.querySelector("[aria-busy=true]");
  calm = busy ? 0 : calm + 1;
  calm > 2 ? done() : requestAnimationFrame(look);
})();
"""


class Browser:
    def __init__(self, *flags):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in [*FLAGS, *as_root, *flags]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        service = Service(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)
        self.driver.set_script_timeout(120)

    def settle(self):
        self.driver.execute_async_script(SETTLE)

    def open(self, address, state=""):
        self.driver.get("about:blank")
        self.driver.get(f"{address}#{state}")
        self.settle()

    def press(self, *keys):
        for key in keys:
            ActionChains(self.driver).send_keys(key).perform()
            self.settle()

    def click(self, words):
        self.driver.find_element(By.XPATH, f"//a[starts-with(., '{words}')]").click()
        self.settle()

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]


@contextlib.contextmanager
def serving(*arguments):
    """Gives the address of `tarry view`, and checks that it ends well."""
    command = [TARRY, "view", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            address = server.stdout.readline().strip()
            assert address, server.stderr.read()
            yield address
        finally:
            server.terminate()
        assert server.wait() == 0, server.stderr.read()
