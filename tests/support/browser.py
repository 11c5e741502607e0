"""A real Chromium, from the installed binaries."""

import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By

from tests.support.machine import eventually


def find_programs():
    """Return the paths of Chromium and its driver, or None if either is missing."""
    chromium = shutil.which("chromium")
    driver = shutil.which("chromedriver")
    if chromium and driver:
        return chromium, driver
    return None


class Browser(webdriver.Chrome):
    def __init__(self, chromium, driver):
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for flag in ("headless", "window-size=1280,1000", "disable-dev-shm-usage", "disable-gpu", "no-proxy-server"):
            options.add_argument(f"--{flag}")
        options.add_argument("--disable-background-networking")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")  # no page can reach outside
        if os.geteuid() == 0:  # Chromium's sandbox refuses to run as root
            options.add_argument("--no-sandbox")
        super().__init__(options, webdriver.ChromeService(driver))

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        """Wait for an element that matches, and return it."""
        return eventually(lambda: self.all(selector), 30)[0]

    def press(self, text):
        """Click the link or button with this text."""
        self.find_element(By.XPATH, f"//*[self::a or self::button][normalize-space()='{text}']").click()

    def point_at(self, element):
        """Click where the element is. Plotly takes clicks on a layer above its bars."""
        self.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        webdriver.ActionChains(self).move_to_element(element).pause(0.2).click().perform()

    def wait_for(self, text):
        """Wait until a fully loaded page shows this text."""
        script = "return document.readyState == 'complete' ? document.body.innerText : ''"

        def shown():
            try:
                return text in self.execute_script(script)
            except WebDriverException:  # the page is being replaced
                return False

        eventually(shown, 60)

    def sign_in(self, url, key):
        self.get(url)
        self.one("[name=key]").send_keys(key + "\n")
        self.wait_for("Sign out")
