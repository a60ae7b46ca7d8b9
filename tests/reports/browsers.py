"""One tab of Chromium or of Firefox, behind the same few methods."""

import base64
import shutil
import time
from contextlib import contextmanager

import pytest

_HEIGHT = 800


class Tab:
    def ids(self, selector):
        """The ids of the matching elements that are displayed."""
        return self.value(
            f"[...document.querySelectorAll({selector!r})].filter(e => e.checkVisibility()).map(e => e.id)"
        )

    def text(self, selector):
        return self.value(f"document.querySelector({selector!r}).innerText")

    def wait_until(self, expression):
        _wait(lambda: self.value(expression), expression)

    def is_on_screen(self, selector):
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        width, height = self.value("[innerWidth, innerHeight]")
        return box["height"] > 0 and 0 <= box["top"] < height and 0 <= box["left"] < box["right"] <= width


class Chromium(Tab):
    def __init__(self, page):
        self.page, self.trouble = page, []
        page.on("pageerror", lambda error: self.trouble.append(error))
        page.on("console", lambda message: self.trouble.append(message.text))
        page.on(
            "request", lambda request: request.is_navigation_request() or self.trouble.append(request.url)
        )
        self.open, self.back, self.click, self.value = page.goto, page.go_back, page.click, page.evaluate

    def type(self, selector, text):
        self.page.locator(selector).press_sequentially(text)

    def set_width(self, width):
        self.page.set_viewport_size({"width": width, "height": _HEIGHT})

    def download(self, selector, name):
        with self.page.expect_download() as download:
            self.click(selector)
        assert download.value.suggested_filename == name
        return download.value.path().read_bytes()

    def pdf(self):
        return self.page.pdf()


class Firefox(Tab):
    def __init__(self, driver, downloads):
        self._driver, self._downloads, self.trouble = driver, downloads, []
        driver.script.add_javascript_error_handler(lambda error: self.trouble.append(error.text))
        self.open, self.back = driver.get, driver.back

    def value(self, expression):
        return self._driver.execute_script(f"return {expression}")

    def click(self, selector):
        element = self._driver.find_element("css selector", selector)
        # Selenium would scroll it to the edge, where a sticky header may cover it.
        self._driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def type(self, selector, text):
        self._driver.find_element("css selector", selector).send_keys(text)

    def set_width(self, width):
        viewport = {"width": width, "height": _HEIGHT}
        self._driver.browsing_context.set_viewport(
            context=self._driver.current_window_handle, viewport=viewport
        )

    def download(self, selector, name):
        self.click(selector)
        file = self._downloads / name
        _wait(lambda: file.exists() and file.stat().st_size, name)
        return file.read_bytes()

    def pdf(self):
        return base64.b64decode(self._driver.print_page())


def _wait(is_done, what):
    deadline = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < deadline, what
        time.sleep(0.05)


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-background-networking"])
        context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
        yield Chromium(context.new_page())


@contextmanager
def firefox(downloads):
    webdriver = pytest.importorskip("selenium.webdriver")
    program, geckodriver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and geckodriver):
        pytest.skip("firefox and geckodriver are not both on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        yield Firefox(driver, downloads)
