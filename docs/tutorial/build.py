"""Run docs/tutorial.md, and renew its printed output, its pictures and its notebook: `make tutorial`.

A `text` block after a `python` block gets what that printed. A picture after one gets the figure that it ends with.
"""

import ast
import contextlib
import io
import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parents[1] / "tutorial.md"
NOTEBOOK = PAGE.with_suffix(".ipynb")
_CELL = re.compile(
    r"```python\n(?P<code>.*?)```\n(?:\n```text\n(?P<printed>.*?)```\n|\n!\[[^]]*]\((?P<picture>[^)]*)\)\n)?", re.DOTALL
)
_PICTURE_WIDTH_PX = 760


def to_notebook(page: str) -> str:
    """The page's prose and code, without the output, which running the notebook gives."""
    parts, position = [], 0
    for cell in _CELL.finditer(page):
        parts += [("markdown", page[position : cell.start()]), ("code", cell["code"])]
        position = cell.end()
    parts.append(("markdown", page[position:]))
    cells: list[dict[str, Any]] = [
        {"cell_type": kind, "metadata": {}, "source": text.strip().splitlines(keepends=True)}
        | ({"execution_count": None, "outputs": []} if kind == "code" else {})
        for kind, text in parts
        if text.strip()
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def run_page(page: str) -> tuple[str, dict[str, Any]]:
    """The page with what its code prints now, and the figure for each picture's path."""
    names: dict[str, Any] = {"__name__": "__main__"}
    figures = {}

    def run_cell(cell: re.Match[str]) -> str:
        statements = ast.parse(cell["code"]).body
        shown = statements.pop() if cell["picture"] else None
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(ast.Module(statements, []), PAGE.name, "exec"), names)
        if shown:
            figures[cell["picture"]] = eval(ast.unparse(shown), names)
        if cell["printed"] is None:
            return cell[0]
        return f"{page[cell.start() : cell.start('printed')]}{printed.getvalue()}```\n"

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return _CELL.sub(run_cell, page), figures


def save_pictures(figures: dict[str, Any]) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path, figure in figures.items():
            tab = browser.new_page(viewport={"width": _PICTURE_WIDTH_PX, "height": 600}, device_scale_factor=2)
            tab.set_content(figure.to_html(config={"staticPlot": True}))
            tab.wait_for_selector(".scatterlayer .trace", state="attached")
            tab.locator(".plotly-graph-div").screenshot(path=PAGE.parent / path)


if __name__ == "__main__":
    renewed, drawn = run_page(PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(renewed, encoding="utf-8")
    NOTEBOOK.write_text(to_notebook(renewed), encoding="utf-8")
    save_pictures(drawn)
