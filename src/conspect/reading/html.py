"""Web pages, less their scripts and navigation."""

import email
import re
from collections.abc import Iterator, Set

from selectolax.lexbor import LexborHTMLParser, LexborNode

from conspect.reading.content import Content, Draft, fenced, one_line, table_text
from conspect.reading.limits import MAX_MARKUP_BYTES, MEGABYTE, check_tags, misnamed, too_large
from conspect.reading.text import decode

_UNSEEN = (
    "script, style, template, svg, iframe, select, button, nav, [hidden], [role=navigation], "
    "[role=search], [role=contentinfo], body > footer, annotation, "
    "li:has(> a[hreflang][lang]), .noprint, .headerlink, .mw-editsection, sup.reference"
)
_INLINE_TAGS = """
    a abbr b bdi bdo big cite code data del dfn em font i img ins kbd label mark nobr q ruby s
    samp small span strike strong sub sup time tt u var wbr
"""
_INLINE = frozenset(_INLINE_TAGS.split())
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_DECLARED = re.compile(
    rb"<meta[^<>]{0,200}charset=[\"']?(?!utf|iso-8859-1\b|windows-1252|us-)", re.I
)
_BREAK = "\0"  # stands for <br> until white space has been collapsed; the parser leaves no NUL


def read_html(data: bytes) -> Content:
    """A page's main text, with its headings, lists, tables and code."""
    check_tags(data)
    if not data.isascii() and _DECLARED.search(data, 0, 1024):
        page = LexborHTMLParser(data, encoding=True)
    else:
        page = LexborHTMLParser(decode(data))
    title, abstract = _meta(page, "citation_title"), _meta(page, "citation_abstract")
    tab = page.css_first("head > title")
    for node in reversed(page.css(_UNSEEN)):  # inner ones first, while they are still in the tree
        node.decompose()
    mains = page.css("main, [role=main]")
    root = mains[0] if len(mains) == 1 and mains[0].text(strip=True) else page.body
    content = (_Walker(_layout(root)).walk(root) if root else Draft()).content(title)
    if tab and not (title or (content.title and content.headings[0].level == 1)):
        content = content._replace(title=one_line(tab.text()) or content.title)
    return content._replace(abstract=abstract)


def read_web_archive(data: bytes) -> Content:
    """The page in an MHTML file, which browsers save and wikis export as `.doc`."""
    parts = email.message_from_bytes(data).walk()
    page = next((part for part in parts if part.get_content_type() == "text/html"), None)
    if page is None or not isinstance(markup := page.get_payload(decode=True), bytes):
        raise misnamed()
    if len(markup) > MAX_MARKUP_BYTES:
        raise too_large(f"{MAX_MARKUP_BYTES // MEGABYTE} MB of HTML")
    return read_html(markup)


def html_tables(data: bytes) -> list[list[list[str]]]:
    """The cells of each row of each table that holds no other."""
    check_tags(data)
    root = LexborHTMLParser(decode(data)).body
    outer = _layout(root) if root else set()
    tables = root.css("table") if root else []
    return [list(_rows(table)) for table in tables if table.mem_id not in outer]


def _meta(page: LexborHTMLParser, name: str) -> str:
    node = page.css_first(f"meta[name={name}]")
    return one_line(node.attributes.get("content") or "") if node else ""


def _layout(root: LexborNode) -> set[int]:
    """The nodes that hold a table, code or a heading. A table among them only arranges the page."""
    holders: set[int] = set()
    for node in root.css("table, pre, h1, h2, h3, h4"):
        parent = node.parent
        while parent and parent.mem_id not in holders:
            holders.add(parent.mem_id)
            parent = parent.parent
    return holders


class _Walker:
    """Gathers inline text into blocks. It keeps its own stack, as pages nest without limit."""

    def __init__(self, layout: Set[int] = frozenset()) -> None:
        self._layout = layout
        self._draft = Draft()
        self._inline: list[str] = []
        self._marker = ""
        self._in_list = False

    def walk(self, root: LexborNode) -> Draft:
        pending: list[LexborNode | None] = [root]
        while pending:
            node = pending.pop()
            if node is None:
                self._end_block()
            elif not self._take_whole(node):
                if node.tag not in _INLINE:
                    self._end_block()
                    pending.append(None)
                if node.tag == "li":
                    self._marker = "- "
                pending += reversed(list(node.iter(include_text=True)))
        self._end_block()
        return self._draft

    def _take_whole(self, node: LexborNode) -> bool:
        """Add a node whose children need no walk, and say whether it was one."""
        tag = node.tag or ""
        if node.is_text_node:
            self._inline.append(node.text_content or "")
        elif tag == "br":
            self._inline.append(_BREAK)
        elif tag == "math":
            self._inline.append(f"${node.attributes.get('alttext') or node.text()}$")
        elif tag in _HEADINGS:
            self._end_block()
            self._draft.add_heading(_HEADINGS[tag], _text_with_breaks(node))
        elif tag == "pre":
            self._end_block()
            code = _text_with_breaks(node)
            self._draft.add(code.strip() and fenced(code))
        elif tag == "table" and node.mem_id not in self._layout:
            self._end_block()
            self._draft.add(" ".join(caption.text() for caption in node.css("caption")).strip())
            self._draft.add(table_text(_rows(node)))
        else:
            return node.is_comment_node
        return True

    def _end_block(self) -> None:
        lines = "".join(self._inline).replace("\u00ad", "").split(_BREAK)
        self._inline = []
        if text := "\n".join(map(one_line, lines)).strip():
            joint = "\n" if self._marker and self._in_list else "\n\n"
            self._draft.add(self._marker + text, joint)
            self._in_list, self._marker = bool(self._marker), ""


def _text_with_breaks(node: LexborNode) -> str:
    return "".join(
        "\n" if inner.tag == "br" else inner.text_content or "" if inner.is_text_node else ""
        for inner in node.traverse(include_text=True)
    )


def _rows(table: LexborNode) -> Iterator[list[str]]:
    return ([_cell_text(cell) for cell in row.iter()] for row in table.css("tr"))


def _cell_text(cell: LexborNode) -> str:
    return _Walker().walk(cell).content().text
