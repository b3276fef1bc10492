"""What a person does in the composer."""


def paste(tab, url):
    tab.evaluate("url => navigator.clipboard.writeText(url)", url)
    tab.locator("#url").focus(), tab.keyboard.press("End"), tab.keyboard.press("ControlOrMeta+V")


def saved(service, url):
    return service.get("/links", url=url).json["links"]


def save_and_edit(tab, service, url, **fields):
    link = service.call("POST", "/links", {"url": url, **fields}).json
    tab.reload(), tab.locator("#saved .edit").first.click()
    return f"/links/{link['id']}"
