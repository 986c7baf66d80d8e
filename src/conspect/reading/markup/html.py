"""Web pages, less their scripts and navigation."""

import email
import posixpath
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Set
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import cast
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from conspect.language.markup import fenced
from conspect.reading.content import Content, Draft, one_line, table_text
from conspect.reading.limits import (
    MAX_MARKUP_BYTES,
    MEGABYTE,
    check_tags,
    locked,
    misnamed,
    shows_no_text,
    too_large,
)
from conspect.reading.markup.mathml import as_tex
from conspect.reading.metadata import from_properties, xml_properties
from conspect.reading.packages import Package, attribute
from conspect.reading.scripts import Position, marked
from conspect.reading.text import decode

_HIDING = re.compile(
    r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden|mso-hide\s*:\s*all)", re.I
)
_RAISING = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_LOWERING = re.compile(r"vertical-align\s*:\s*sub", re.IGNORECASE)
_BRACE = re.compile("[{}]")
_CSS_NOISE = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->|@(?:import|charset)[^;{}]*+;", re.DOTALL)
_META_FIELDS = {
    "author": "author",
    "citation_author": "author",
    "keywords": "keywords",
    "citation_keywords": "keywords",
    "citation_publication_date": "date",
    "citation_date": "date",
    "date": "date",
    "citation_journal_title": "venue",
    "citation_doi": "doi",
}
_WIDEST_SPAN = 100  # of a cell, in rows or columns
_MOST_RULES = 300  # that hide something; each costs a pass over the page
_UNSEEN = (
    "script, style, template, del, rp, rt, svg, iframe, select, button, nav, [role=navigation], "
    "[role=search], [role=contentinfo], body > footer, "
    "li:has(> a[hreflang][lang]), .noprint, .headerlink, .mw-editsection, "
    ".katex-html, .navheader, .navfooter, .nav-panel"
)
_FOOTNOTE_LINKS = (
    "[role=doc-noteref], sup.reference, a.footnote, .footnote-ref, a.footnote-reference, "
    "a[href^='#FOOT'] > sup"
)
_INLINE_TAGS = """
    a abbr acronym b bdi bdo big cite code data del dfn em font i img ins kbd label mark nobr output
    q rb ruby s samp small span strike strong sub sup time tt u var wbr
"""
_INLINE = frozenset(_INLINE_TAGS.split())
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_DECLARED = re.compile(
    rb"<meta[^<>]{0,200}charset=[\"']?(?!utf|iso-8859-1\b|windows-1252|us-)", re.I
)
_EMPTY_ELEMENT = re.compile(rb"<(?!br\b)(\w++)([^<>]*)/>")  # XHTML's, which HTML would leave open
_UNPRINTED = re.compile("[\u00ad\u2060\ufeff]")
_BREAK = "\0"  # stands for <br> until white space has been collapsed; the parser leaves no NUL


def read_html(data: bytes) -> Content:
    """A page's main text, with its headings, lists, tables and code."""
    page = parse_html(data)
    remove_hidden(page)
    title, abstract = _meta(page, "citation_title"), _meta(page, "citation_abstract")
    tab = one_line("".join(node.text() for node in page.css("head > title")[:1]))
    stated: dict[str, list[str]] = {}
    for node in page.css("meta[name][content]"):
        if field := _META_FIELDS.get((node.attributes["name"] or "").lower()):
            stated.setdefault(field, []).append(node.attributes["content"] or "")
    pictured = page.css_first("img, iframe, object, embed") is not None
    content = _add_page(page, Draft()).content(title)
    if pictured and not content.text:
        raise shows_no_text()
    if tab and not (title or _opens_with_title(content, tab)):
        content = content._replace(title=tab)
    _, metadata = from_properties({name: "; ".join(each) for name, each in stated.items()})
    return content._replace(abstract=abstract, metadata=metadata)


def _opens_with_title(content: Content, tab: str) -> bool:
    """Where sections have the first level too, only the tab tells a title from one of them."""
    if not content.title or content.headings[0].level > 1:
        return False
    return content.title in tab or all(heading.level > 1 for heading in content.headings[1:])


def add_fragment(markup: str, draft: Draft) -> None:
    """Add HTML that another format holds as text."""
    if markup.strip():
        remove_hidden(page := LexborHTMLParser(markup))
        _add_page(page, draft)


def parse_html(data: bytes) -> LexborHTMLParser:
    """A page's tree, in the encoding that it declares."""
    check_tags(data)
    if not (data.isascii() or data.startswith(BOM_UTF8)) and _DECLARED.search(data, 0, 1024):
        return LexborHTMLParser(data, encoding=True)
    return LexborHTMLParser(decode(data))


def remove_hidden(page: LexborHTMLParser, style_sheets: str = "") -> bool:
    """Take out what attributes and styles hide, and say whether any of it was text.

    A rule that would leave nothing is one that a script undoes, and is ignored.
    """
    if page.body is None:
        return False
    css = style_sheets + "".join(style.text() for style in page.css("style:not([media=print])"))
    concealed = [*page.css("[hidden]:not([hidden=until-found])"), *_styled(page, css, _HIDING)]
    formulas = {
        node.mem_id for node in page.css(":has(> math:only-child)")
    }  # beside their pictures
    hidden = {node.mem_id for node in concealed if node.tag != "br"} - formulas
    _mark_scripts(page, css)
    page.strip_tags(["script", "style"])
    outermost: list[LexborNode] = []
    pending = [page.body] if hidden else []
    while pending:
        for node in pending.pop().iter():
            (outermost if node.mem_id in hidden else pending).append(node)
    length = sum(len(node.text(strip=True)) for node in outermost)
    for node in outermost if length < len(page.body.text(strip=True)) else ():
        if node.tag in ("td", "th"):
            node.inner_html = ""
        else:
            node.decompose()
    return length > 0


def _mark_scripts(page: LexborHTMLParser, css: str) -> None:
    """Mark raised and lowered text. Word processors export it as styled spans."""
    for position, tag, style in (("super", "sup", _RAISING), ("sub", "sub", _LOWERING)):
        spans = (node for node in _styled(page, css, style) if node.tag in ("span", "a", "font"))
        for node in {node.mem_id: node for node in (*page.css(tag), *spans)}.values():
            opener, closer = marked(" ", cast(Position, position)).split()
            if node.first_child and node.last_child:
                node.first_child.insert_before(opener)
                node.last_child.insert_after(closer)


def _styled(page: LexborHTMLParser, css: str, declaration: re.Pattern[str]) -> Iterator[LexborNode]:
    """The elements that are given a declaration, inline or by a rule for screens of any size."""
    styled = page.css("[style]")
    yield from (node for node in styled if declaration.search(node.attributes["style"] or ""))
    selectors = (selector for selector, body in _rules(css) if declaration.search(body))
    for selector in islice(selectors, _MOST_RULES):
        with suppress(SelectolaxError):  # a browser too ignores a selector that it does not know
            yield from page.css(selector)


@lru_cache(maxsize=1)
def _rules(css: str) -> list[tuple[str, str]]:
    css, depth, at, selector = _CSS_NOISE.sub("", css), 0, 0, ""
    rules = []
    for brace in _BRACE.finditer(css):
        before, at = css[at : brace.start()].strip(), brace.end()
        if brace[0] == "{":
            depth, selector = depth + 1, "" if depth else before
        else:
            rules += [(selector, before)] * bool(selector)
            depth, selector = max(depth - 1, 0), ""
    return rules


def _add_page(page: LexborHTMLParser, draft: Draft) -> Draft:
    dropped = page.css(f"{_UNSEEN}, {_FOOTNOTE_LINKS}")
    for node in reversed(dropped):  # inner ones first, while they are still in the tree
        node.decompose()
    mains = page.css("main, [role=main]")
    root = mains[0] if len(mains) == 1 and mains[0].text(strip=True) else page.body
    return _Walker(draft, _layout(root)).walk(root) if root else draft


def read_epub(data: bytes) -> Content:
    """An e-book's pages, in the order of its spine."""
    book = Package(data)
    path = attribute(book.part("META-INF/container.xml").find(".//{*}rootfile"), "full-path")
    contents, folder = book.part(path), posixpath.dirname(path)
    paths = {
        item.get("id"): posixpath.normpath(posixpath.join(folder, unquote(item.get("href", ""))))
        for item in contents.iterfind("{*}manifest/{*}item")
    }
    spine = [paths[item.get("idref")] for item in contents.iterfind("{*}spine/{*}itemref")]
    encrypted = book.part("META-INF/encryption.xml").iterfind(".//{*}CipherReference")
    if any(unquote(reference.get("URI", "")) in spine for reference in encrypted):
        raise locked()
    css = "".join(decode(book.read(name)) for name in sorted(book.names) if name.endswith(".css"))
    draft = Draft()
    for name in dict.fromkeys(spine):
        page = parse_html(_EMPTY_ELEMENT.sub(rb"<\1\2></\1>", book.read(name)))
        remove_hidden(page, css)
        _add_page(page, draft)
    content = draft.content()
    if not content.text and (pictures := book.pictures("")):
        from conspect.reading.pdf.document import read_pictures

        content = read_pictures(pictures)
    return content.described(*xml_properties(contents.iterfind("{*}metadata/*")))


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
    page = parse_html(data)
    remove_hidden(page)
    root = page.body
    outer = _layout(root) if root else set()
    tables = root.css("table") if root else []
    return [list(_rows(table)) for table in tables if table.mem_id not in outer]


def _meta(page: LexborHTMLParser, name: str) -> str:
    node = page.css_first(f"meta[name={name}]")
    return one_line(node.attributes.get("content") or "") if node else ""


def _layout(root: LexborNode) -> set[int]:
    """The nodes that hold a table, code or a heading. A table among them only arranges the page."""
    containers: set[int] = set()
    for node in root.css("table, pre, h1, h2, h3, h4"):
        parent = node.parent
        while parent and parent.mem_id not in containers:
            containers.add(parent.mem_id)
            parent = parent.parent
    return containers


class _Walker:
    """Gathers inline text into blocks. It keeps its own stack, as pages nest without limit."""

    def __init__(self, draft: Draft, layout: Set[int] = frozenset()) -> None:
        self._layout = layout
        self._draft = draft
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
            source = node.css_first("annotation[encoding*=tex]")
            tex = node.attributes.get("alttext") or (source and source.text())
            self._inline.append(f"${(tex or as_tex(node, _math_parts)).strip()}$")
        elif tag in _HEADINGS:
            self._end_block()
            self._draft.add_heading(_HEADINGS[tag], _text_with_breaks(node))
        elif tag == "pre":
            self._end_block()
            code = _text_with_breaks(node)
            self._draft.add(code.strip() and fenced(code))
        elif tag == "table" and node.mem_id not in self._layout:
            self._end_block()
            self._draft.add(" ".join(map(_cell_text, node.css("caption"))))
            self._draft.add(table_text(_rows(node)))
        else:
            return node.is_comment_node
        return True

    def _end_block(self) -> None:
        lines = _UNPRINTED.sub("", "".join(self._inline)).split(_BREAK)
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


def _math_parts(node: LexborNode) -> tuple[str, str, Iterator[LexborNode]]:
    return (node.tag or "").rpartition(":")[2], node.text(deep=False), node.iter()


def _rows(table: LexborNode) -> Iterator[list[str]]:
    """Each row's cells in their columns. One that spans rows is repeated in each."""
    above: dict[int, tuple[str, int]] = {}  # by column, a cell's text and the row where it ends
    for number, row in enumerate(table.css("tr")):
        cells: list[str] = []
        for cell in (*(each for each in row.iter() if each.tag in ("td", "th")), None):
            while above.get(len(cells), ("", 0))[1] > number:
                cells.append(above[len(cells)][0])
            if cell is not None:
                across, down = (_span(cell, name) for name in ("colspan", "rowspan"))
                for text in (_cell_text(cell), *[""] * (across - 1)):
                    above[len(cells)] = text if len(text) < 200 else "", number + down
                    cells.append(text)
        yield cells


def _span(cell: LexborNode, name: str) -> int:
    value = (cell.attributes.get(name) or "").strip()
    return min(int(value[:6]) or 1, _WIDEST_SPAN) if value.isdecimal() else 1


def _cell_text(cell: LexborNode) -> str:
    return _Walker(Draft()).walk(cell).content().text
