"""A conceptual graph: drawn as SVG, in trees of boxes and ellipses, or saved as GraphML or JSON."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

import orjson

from conspect.concepts.results import Edge, Node
from conspect.errors import InputError
from conspect.output.files import Saveable, write_text
from conspect.records import Source

FONT = 13  # pixels, as are the next four
LINE = 16
ROW_GAP = 10
COLUMN_GAP = 48
MARGIN = 12
WRAP = 30  # characters on a line: wider boxes are shorter, but push a deep graph off the page
MOST_LINES = 4

# Every colour is the text's own or a translucent tint, so that a drawing suits any background.
# Inside a page it takes the page's text colour; as a file it follows the reader's theme.
_TINTS = {"concept": "#3b82f6", "relation": "#f59e0b"}
_FILE_STYLE = "<style>:root{color-scheme:light dark;color:CanvasText;background:Canvas}</style>"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_GRAPHML_KEYS = ("label", "kind", "count", "level", "document", "sentence")


@dataclass(frozen=True, slots=True)
class Graph(Saveable):
    """A conceptual graph, which grows outward from the nodes named in `roots`."""

    title: str
    roots: tuple[str, ...]
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]

    def svg(self, *, inline: bool = False, link: Callable[[Node], str | None] | None = None) -> str:
        """The drawing. With `inline` it has no style element or ids, and takes a page's colours.

        `link` gives the address to which a node leads. A relation's arrows lead there too.
        """
        return _svg(self, inline, link)

    def save(self, path: Source) -> None:
        """Write the graph in the format that the name ends with: .svg, .graphml or .json."""
        self._check([path])
        suffix = Path(path).suffix.lower()
        if suffix == ".json":
            write_text(path, orjson.dumps(self).decode() + "\n")
        elif suffix in (".svg", ".graphml"):
            write_text(path, self.svg() if suffix == ".svg" else _graphml(self))
        else:
            raise InputError(
                f"cannot write a graph to {path}. End its name with .svg, .graphml or .json."
            )


@dataclass(slots=True)
class _Shape:
    node: Node
    column: int
    lines: list[str]
    width: float
    height: float
    branches: list[_Shape] = field(default_factory=list)
    gap: float = 0  # where the space to the left of its column begins
    x: float = 0  # of the centre
    y: float = 0


def _xml_text(text: str) -> str:
    """Text that is safe as XML content or as an attribute's value."""
    return escape(_NOT_XML.sub("", text))


def _svg(graph: Graph, inline: bool, link: Callable[[Node], str | None] | None) -> str:
    shapes = _lay_out(graph)
    width = max((shape.x + shape.width / 2 for shape in shapes.values()), default=0) + MARGIN
    height = max((shape.y + shape.height / 2 for shape in shapes.values()), default=0) + MARGIN
    role = "group" if link else "img"
    drawn = {name: _drawn(shape, name in graph.roots) for name, shape in shapes.items()}
    for edge in graph.edges:
        relation = edge.source if shapes[edge.source].node.kind == "relation" else edge.target
        drawn[relation] = _arrow(shapes[edge.source], shapes[edge.target]) + drawn[relation]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="{role}" width="{width:.0f}" '
        f'height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}" font-size="{FONT}" '
        'data-generator="Conspect" '
        'font-family="Helvetica, Arial, sans-serif" text-anchor="middle" fill="currentColor">',
        f"<title>{_xml_text(graph.title)}</title>",
        *([] if inline else [_FILE_STYLE]),
        *(_linked(shape.node, drawn[name], link) for name, shape in shapes.items()),
        "</svg>",
    ]
    return "\n".join(parts) + "\n"


def _linked(node: Node, drawn: str, link: Callable[[Node], str | None] | None) -> str:
    if address := link and link(node):
        return f'<a href="{_xml_text(address)}" aria-label="{_xml_text(node.label)}">{drawn}</a>'
    return drawn


def _lay_out(graph: Graph) -> dict[str, _Shape]:
    """Place what points at a root on its left, and what it points at on its right."""
    nodes = {node.id: node for node in graph.nodes}
    neighbours: dict[tuple[str, int], list[str]] = {}
    for edge in graph.edges:
        neighbours.setdefault((edge.source, +1), []).append(edge.target)
        neighbours.setdefault((edge.target, -1), []).append(edge.source)
    shapes: dict[str, _Shape] = {}

    def grow(name: str, column: int, side: int) -> _Shape:
        shape = shapes.setdefault(name, _measure(nodes[name], column))
        following = neighbours.get((name, side), [])
        shape.branches = [grow(other, column + side, side) for other in following]
        return shape

    top = float(MARGIN)
    for root in graph.roots:
        sides = [grow(root, 0, side).branches for side in (-1, +1)]
        height = max(shapes[root].height + ROW_GAP, *(sum(map(_extent, side)) for side in sides))
        shapes[root].y = top + height / 2
        for side in sides:
            _stack(side, shapes[root].y)
        top += height + ROW_GAP
    left = float(MARGIN)
    for column in sorted({shape.column for shape in shapes.values()}):
        members = [shape for shape in shapes.values() if shape.column == column]
        width = max(shape.width for shape in members)
        for shape in members:
            # Shapes keep to the side that faces the root, to keep their arrows short.
            slack = (width - shape.width) / 2 * (0 if shape.branches else 1 if column < 0 else -1)
            shape.x, shape.gap = left + width / 2 + slack, left - COLUMN_GAP
        left += width + COLUMN_GAP
    return shapes


def _measure(node: Node, column: int) -> _Shape:
    lines = textwrap.wrap(node.label, WRAP, max_lines=MOST_LINES, placeholder=" …") or [""]
    width = max(sum(map(_advance, line)) for line in lines) * FONT
    height = LINE * (len(lines) + (node.level is not None))
    if node.level is not None:
        width = max(width, len(node.level) * FONT * 0.45)
    if node.kind == "relation":
        return _Shape(node, column, lines, width * 1.2 + 22, height * 1.3 + 8)
    return _Shape(node, column, lines, width + 20, height + 12)


def _advance(character: str) -> float:
    """A generous guess at a character's width, in ems."""
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%":
        return 1.0
    return 0.32 if character in "iljtf.,' " else 0.74 if character.isupper() else 0.58


def _extent(shape: _Shape) -> float:
    return max(shape.height + ROW_GAP, sum(map(_extent, shape.branches)))


def _stack(shapes: list[_Shape], middle: float) -> None:
    top = middle - sum(map(_extent, shapes)) / 2
    for shape in shapes:
        shape.y = top + _extent(shape) / 2
        _stack(shape.branches, shape.y)
        top += _extent(shape)


def _arrow(source: _Shape, target: _Shape) -> str:
    start, end = source.x + source.width / 2, target.x - target.width / 2
    # An arrow bends only between two columns, where it can cross no shape.
    left, right = target.gap, target.gap + COLUMN_GAP - 7
    bend = (left + right) / 2
    return (
        f'<g opacity=".6"><path fill="none" stroke="currentColor" d="M{start:.1f} {source.y:.1f} '
        f"H{left:.1f} C{bend:.1f} {source.y:.1f} {bend:.1f} {target.y:.1f} "
        f'{right:.1f} {target.y:.1f} H{end - 6:.1f}"/>'
        f'<path d="M{end:.1f} {target.y:.1f} l-7 -3.5 v7 z"/></g>'
    )


def _drawn(shape: _Shape, root: bool) -> str:
    node, tint = shape.node, _TINTS[shape.node.kind]
    paint = f'fill="{tint}" fill-opacity="{0.3 if root else 0.13}" stroke="{tint}"'
    across, down = shape.width / 2, shape.height / 2
    if node.kind == "relation":
        outline = f'<ellipse rx="{across:.1f}" ry="{down:.1f}" {paint}/>'
    else:
        size = f'width="{shape.width:.1f}" height="{shape.height:.1f}"'
        outline = f'<rect x="{-across:.1f}" y="{-down:.1f}" {size} rx="2" {paint}/>'
    rows = [(line, "") for line in shape.lines]
    rows += [(node.level, f' font-size="{FONT - 3}" opacity=".75"')] if node.level else []
    first = FONT * 0.35 - LINE * (len(rows) - 1) / 2
    texts = "".join(
        f'<text y="{first + LINE * number:.1f}"{style}>{_xml_text(line)}</text>'
        for number, (line, style) in enumerate(rows)
    )
    tip = f"{node.evidence.text} ({node.evidence.document})" if node.evidence else node.label
    return (
        f'<g transform="translate({shape.x:.1f} {shape.y:.1f})">'
        f"<title>{_xml_text(tip)}</title>{outline}{texts}</g>"
    )


def _graphml(graph: Graph) -> str:
    """The graph as GraphML, with each node's label, kind, count, level and evidence."""
    keys = (
        f'<key id="{key}" for="node" attr.name="{key}" '
        f'attr.type="{"int" if key == "count" else "string"}"/>'
        for key in _GRAPHML_KEYS
    )
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        "<!-- Conspect -->",
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *keys,
        '<graph edgedefault="directed">',
        *map(_graphml_node, graph.nodes),
        *(f'<edge source="{edge.source}" target="{edge.target}"/>' for edge in graph.edges),
        "</graph>",
        "</graphml>",
    ]
    return "\n".join(lines) + "\n"


def _graphml_node(node: Node) -> str:
    source = (node.evidence.document, node.evidence.text) if node.evidence else (None, None)
    values = zip(
        _GRAPHML_KEYS, (node.label, node.kind, node.count, node.level, *source), strict=True
    )
    data = "".join(
        f'<data key="{key}">{_xml_text(str(value))}</data>' for key, value in values if value
    )
    return f'<node id="{node.id}">{data}</node>'
