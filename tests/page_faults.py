"""Measuring a page in a browser: on a phone, on a desktop and on A4 with its margins."""

from pathlib import Path

VIEWS = {
    "phone": ("screen", 390, 844, None),
    "desktop": ("screen", 1280, 900, None),
    "A4": ("print", 688, 1016, 1016),
}
SMALLEST_PX = 10
_MEASURE = Path(__file__).with_suffix(".js").read_text("utf-8")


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
