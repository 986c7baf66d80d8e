"""Jupyter notebooks: their prose, their code, and the start of what the code printed."""

import re
from typing import Any

from conspect.reading.content import Content, fenced
from conspect.reading.jsonl import parse_json
from conspect.reading.limits import damaged
from conspect.reading.markdown import parse_markdown

MAX_OUTPUT = 600  # characters of a cell's output; a training log would drown the lesson
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read_notebook(data: bytes) -> Content:
    """A notebook of format 3 or 4, read as the Markdown that it would be exported to."""
    notebook = parse_json(data)
    if not isinstance(notebook, dict) or not notebook.keys() & {"cells", "worksheets"}:
        raise damaged("it has no cells")
    language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "")
    blocks = []
    for sheet in notebook.get("worksheets", [notebook]):
        for cell in sheet["cells"]:
            source = _joined(cell.get("source", cell.get("input", "")))
            if cell["cell_type"] == "heading":
                blocks.append("#" * min(cell.get("level", 1), 6) + f" {source}")
            elif cell["cell_type"] != "code":
                blocks.append(source)
            elif source.strip():
                printed = "\n".join(filter(None, map(_output, cell.get("outputs", ()))))
                printed = _COLOUR.sub("", printed)[:MAX_OUTPUT].strip()
                blocks.append(fenced(source, language) + (printed and f"\n{fenced(printed)}"))
    return parse_markdown("\n\n".join(blocks))


def _output(output: dict[str, Any]) -> str:
    if "ename" in output:
        return f"{output['ename']}: {output.get('evalue', '')}"
    shown = output.get("data", {})
    if any(kind.startswith("image/") for kind in shown):
        return ""
    return _joined(output.get("text", shown.get("text/plain", ""))).rstrip()


def _joined(lines: str | list[str]) -> str:
    return "".join(lines).replace("\r\n", "\n")
