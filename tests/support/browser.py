"""Chromium for looking at our own pages. It can resolve no name, so it cannot call out."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright


@contextmanager
def open_tab(chromium, **options):
    """Gives the tab; `tab.problems` collects script errors, policy violations and dialogs."""
    with sync_playwright() as playwright:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        tab = browser.new_page(**options)
        tab.problems = []
        tab.on("pageerror", lambda error: tab.problems.append(str(error)))
        tab.on("dialog", lambda dialog: (tab.problems.append(dialog.message), dialog.dismiss()))
        tab.on("console", lambda message: "Policy" in message.text and tab.problems.append(message.text))
        yield tab
        browser.close()
