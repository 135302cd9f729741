"""Measuring a page in a browser: on a phone, on a desktop and on A4 with its margins."""

from pathlib import Path

import pytest

from inktrace.plotting.pictures import Picture

VIEWS = {
    "phone": ("screen", 390, 844, None),
    "desktop": ("screen", 1280, 900, None),
    "A4": ("print", 688, 1016, 1016),
}
SMALLEST_PX = 10
_MEASURE = Path(__file__).with_suffix(".js").read_text("utf-8")


@pytest.fixture
def small_print(monkeypatch):
    """Makes each image of a page say how small its text is, which a browser cannot see."""
    from matplotlib.text import Text

    def marked(picture, data_url=Picture.data_url):
        url, texts = data_url(picture), picture.figure.findobj(Text)
        points = min(
            (text.get_size() for text in texts if text.get_visible() and text.get_text()), default=99
        )
        return f"{url}#{points / 72 / picture.figure.get_figwidth()}"

    monkeypatch.setattr(Picture, "data_url", marked)


def page_faults(browser, html):
    """Each fault after the name of its view."""
    page, faults = browser.new_page(bypass_csp=True), []
    page.set_content(html)
    for view, (media, width, height, sheet) in VIEWS.items():
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": height})
        # A few frames, for a page that lays itself out anew.
        page.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }")
        found = page.evaluate(_MEASURE, {"smallest": SMALLEST_PX, "sheetHeight": sheet})
        faults += [f"{view}: {fault}" for fault in found]
    page.close()
    return faults
