"""Remake the tutorial's pictures from its own commands: `python docs/tools/pictures.py`. Needs `chromium`."""

import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parents[1]
WIDTH, MARGIN = 920, 12
PICTURES = {
    "review": ("review.html", "h1", ".card >> nth=3"),
    "verdict": ("results/report.html", "h1", "text=Can it be believed >> xpath=.."),
    "pairs": ("results/report.html", "table:has(th:text-is('Against')):has(th:text-is('Class'))"),
    "added-value": ("results/report.html", "table:has(th:text-is('Adjusted AUC'))"),
    "table-1": ("description/report.html", "table:has(th:text-is('Standardised difference'))"),
    "differences": ("description/report.html", "figure", "figure >> nth=1"),
    "participant": ("P0004.html", "h1", "text=Scored on", "text=Each trace has"),
}
"""Each picture's page, and the elements that it must hold."""


def run_tutorial(folder: Path) -> None:
    for command in re.findall(r"^inktrace .*", (DOCS / "tutorial.md").read_text("utf-8"), re.MULTILINE):
        subprocess.run([sys.executable, "-m", *shlex.split(command)], cwd=folder, check=True)


def take_pictures(folder: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 1400})
        for name, (file, *selectors) in PICTURES.items():
            page.goto((folder / file).as_uri(), wait_until="networkidle")
            boxes = [page.locator(selector).first.bounding_box() for selector in selectors]
            x, y = (min(box[axis] for box in boxes) for axis in "xy")
            width = max(box["x"] + box["width"] for box in boxes) - x
            height = max(box["y"] + box["height"] for box in boxes) - y
            shot = page.screenshot(full_page=True, clip={"x": x, "y": y, "width": width, "height": height})
            framed = ImageOps.expand(Image.open(io.BytesIO(shot)).convert("RGB"), MARGIN, "white")
            small = framed.quantize(255, Image.Quantize.MAXCOVERAGE)
            small.save(DOCS / "tutorial" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_tutorial(Path(scratch))
        take_pictures(Path(scratch))
