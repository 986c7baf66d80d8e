"""Markdown, MyST and Jupyter notebooks, less the markup that says nothing to a reader."""

import re
import textwrap
from collections.abc import Callable, Iterator
from html import unescape
from operator import itemgetter
from typing import Any

from conspect.language.markup import fenced, fenced_blocks
from conspect.reading.content import MAX_TITLE, Content, Draft, in_parts, one_line, opening_title
from conspect.reading.jsonl import parse_json
from conspect.reading.limits import damaged
from conspect.reading.metadata import normalized
from conspect.reading.scripts import marked, spell_scripts
from conspect.reading.text import decode
from conspect.records import Heading

MAX_DIRECTIVE_DEPTH = 8  # deeper ones are left as they are written

# Patterns for whole lines begin with the line feed, which `re` finds far faster than `^`.
_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:[\w-]+:.*\n)(?:.*\n){0,200}?)(?:---|\.\.\.)[ \t]*\n")
_FIELD = re.compile(r"^([\w-]+): *[|>]?-?(.*(?:\n +.*)*)", re.MULTILINE)
_PREFORMATTED = re.compile(r"(\n[ \t]*+<pre\b.*?)(?:</pre>|\Z)", re.DOTALL)
_DIRECTIVE = re.compile(r" ?\{([\w:-]+)\}(.*)")
_OPTIONS = re.compile(r"(?:\n[ \t]*:[\w-]+:.*)+|\n---\n(?:.*\n){0,30}?---")
_HEADING = re.compile(r"\n(?:(#{1,6})[ \t\u00a0]+(.*)|(={3,}|-{3,})[ \t]*(?=\n|\Z))")
_TITLE_MARKUP = re.compile(r"\{#[^{}]*\}| #+$|\*\*|`|\\(?=\W)|^\*(?=\w.*\*$)|(?<=\w)\*$")

_CODE_DIRECTIVES = {"code", "code-block", "code-cell", "sourcecode", "r", "python", "julia"}
_PICTURES = {"figure", "image", "figure-md", "video", "literalinclude", "include"}
_SILENT_DIRECTIVES = {"toctree", "bibliography", "tableofcontents", "index", "raw", "contents"}

_TAG_NAMES = (
    "a|b|i|u|p|br|hr|em|strong|span|div|img|sub|sup|center|font|small|details|summary|kbd|code"
    "|table|thead|tbody|tr|td|th|ul|ol|li|h[1-6]|figure|figcaption|iframe|video|source|picture"
)
_ATTRIBUTES = r"""(?:\s++[\w:-]++(?:=(?:"[^"]{0,5000}+"|'[^']{0,5000}+'|[^\s"'<>]++))?+)*+\s*+/?>"""
_TAG = rf"</?(?:{_TAG_NAMES}|[a-z]+-[a-z]+(?=\s+[\w-]+=|>\s*\n)){_ATTRIBUTES}"
_CODE_TAG = re.compile(rf"</?(?:pre|code|span|b|i|em|strong|br|[a-z]+-[a-z]+){_ATTRIBUTES}")
_CODE_SPAN = r"`[^`\n]{1,500}+`"
_TARGET = r"\((?:[^()\n]|\([^()\n]{0,200}+\)){0,2000}+\)"

_HIDING_SIGNS = ["<!--", "%%", "hidden", "none", "echo", "include=", "include =", "include:"]
_HIDING_SIGNS += ["remove-"]
_HIDDEN_CHUNK = re.compile(
    r"\b(?:echo|include)\s*[=:]\s*(?:FALSE|false|F)\b|tags:.*\bremove-(?:cell|input)"
)
_CHUNK_OPTIONS = re.compile(r"(?:\n(?:#\||:tags:).*+)*+")
_CODE_OR_HIDING = re.compile(  # `re` skips ahead only if each choice begins with a plain character
    rf"{_CODE_SPAN}|<!--|\n%%(?=\s)|%(?<!\S%)%(?=(?:[^\s%][^%\n]*[^\s%]%%|[^%\n]+%%$))|<(?P<tag>\w+)\b[^<>]{{0,500}}?"
    r"(?:\shidden(?=[\s=>])|display: *none|visibility: *hidden)[^<>]{0,500}>",
    re.MULTILINE,
)

_Kept = Callable[[re.Match[str]], str]


def _outside_code(sign: str, pattern: str, kept: _Kept = lambda _: "") -> tuple[str, str, _Kept]:
    """A rule that leaves code spans as they are."""
    return sign, f"{_CODE_SPAN}|{pattern}", lambda one: one[0] if one[0][0] == "`" else kept(one)


# Each rule is (a sign that it may apply, what it finds, what is kept).
_WRITTEN_RULES: list[tuple[str, str, str | _Kept]] = [
    _outside_code("<s", r"<(script|style)\b[^<>`]*+>\s*\n(?s:.*?)(?:</\1>|\Z)"),
    ("{{", r"\n[ \t]*+\{\{.*\}\}[ \t]*(?=\n|\Z)", ""),
    (")=", r"\n\([\w .:-]++\)=[ \t]*(?=\n|\Z)", ""),
    _outside_code(
        "[[",
        r"(?<![\w\]=])!?\[\[(?:[^\[\]|\n]{1,200}\|)?([^\W\d][^\[\]\n]{0,200})\]\]",
        itemgetter(1),
    ),
    _outside_code(
        "<sup>",
        r"<sup>([^<>\n]{1,40})</sup>",
        lambda found: spell_scripts(marked(unescape(found[1]), "super")),
    ),
    _outside_code(
        "<sub>",
        r"<sub>([^<>\n]{1,40})</sub>",
        lambda found: spell_scripts(marked(unescape(found[1]), "sub")),
    ),
    (
        "{su",
        r"\{su([bp])\w*\}`([^`\n]{1,40})`",
        lambda found: spell_scripts(marked(found[2], "sub" if found[1] == "b" else "super")),
    ),
    ("}`", r"\{[a-z:-]{2,20}\}`([^`<\n]{0,300}?) ?(?:<[^`<>\n]*+>)?`", r"\1"),
    ("![", rf"!\[([^\[\]]{{0,2000}}+)\](?:\(data:[^()\s]*+\)|{_TARGET})", r"\1"),
    _outside_code("](", rf"\[(?<![\w\]]\[)([^\[\]]{{0,500}}+)\]{_TARGET}", itemgetter(1)),
    ("]: ", r"\n\[[^\[\]\n^]++\]: +(?:https?:|[./#])\S*+.*", ""),
    (
        "<table",
        r"(?s)(?<=\n)<table\b(?:(?!<table\b).)*?</table>",
        lambda found: _html_table(found[0]),
    ),
    (
        "|",
        r"\n(\|.*+\n\|[-:| ]++)((?:\n\|.*+){8,}+)",
        lambda found: "\n" + in_parts(found[1], found[2][1:].split("\n")),
    ),
    _outside_code("<br", r"<br ?/?>", lambda _: " "),
    _outside_code("<", _TAG),
    ("\n\n\n", r"\n\n\n+", "\n\n"),
]
_RULES = [(sign, re.compile(pattern), kept) for sign, pattern, kept in _WRITTEN_RULES]
# Only entities that end in a semicolon: `&copy` in a C program is an address.
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{1,6}|#x[\da-fA-F]{1,5});")
_PROSE_ENTITY = re.compile(rf"{_CODE_SPAN}|\n(?: {{4}}|\t).*|{_ENTITY.pattern}")

MAX_OUTPUT = 600  # characters of a cell's output; a training log would drown the lesson
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read_markdown(data: bytes) -> Content:
    """A Markdown file, titled by its front matter or its opening heading."""
    return parse_markdown(decode(data))


def parse_markdown(*cells: str) -> Content:
    """Markdown text without link targets, HTML tags, comments and directives' options.

    Several texts are a notebook's cells, each of which is given a page.
    """
    fields: dict[Any, Any] = {}
    if cells and (front := _FRONT_MATTER.match(cells[0])):
        fields = _front_matter(front[1])
        cells = (f"{fields.get('abstract', '')}\n\n{cells[0][front.end() :]}", *cells[1:])
    parts: list[str] = []
    headings: list[Heading] = []
    starts, length = [], 0
    for cell in cells:
        starts.append(length + bool(length))
        for part, is_prose in _parts(without_hidden(f"\n{cell}\n"), depth=0) if cell else ():
            if not length:
                part = part.lstrip("\n")
            if is_prose:
                headings += _headings(part, length)
            parts.append(part)
            length += len(part)
    text = "".join(parts).rstrip() + "\n"
    title, abstract = fields.pop("title", "") or opening_title(headings), fields.pop("abstract", "")
    pages = tuple(min(start, len(text)) for start in starts) if len(cells) > 1 else ()
    return Content(text, title, tuple(headings), pages, abstract, normalized(fields))


def _front_matter(source: str) -> dict[Any, Any]:
    """YAML's fields as text, or each line's where it is not valid, as with a colon in a title."""
    import yaml

    try:
        fields = yaml.load(source[:20_000], getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        fields = {key: value.strip().strip("\"'") for key, value in _FIELD.findall(source)}
    fields = (
        {str(key).lower(): value for key, value in fields.items()}
        if isinstance(fields, dict)
        else {}
    )
    for name in ("title", "abstract"):
        fields[name] = one_line(value) if isinstance(value := fields.get(name), str) else ""
    return fields


def without_hidden(text: str) -> str:
    """Markdown that begins with a line feed, less its comments, hidden elements and chunks."""
    if not any(sign in text for sign in _HIDING_SIGNS):
        return text
    kept, at = [], 0
    for start, end in _hidden_spans(text):
        kept.append(text[at:start])
        at = end
    return "".join(kept) + text[at:]


def _hidden_spans(text: str) -> Iterator[tuple[int, int]]:
    """A comment may hold code, and code a comment, so whichever opens first decides."""
    at = 0
    while at < len(text):
        block = next(fenced_blocks(text, start=at), None)
        stop = block.start if block else len(text)
        while at < stop and (found := _CODE_OR_HIDING.search(text, at, stop)):
            at = found.end()
            if found["tag"]:
                at = _element_end(text, found["tag"], at)
            elif found[0].startswith("`"):
                continue
            else:
                closer = "-->" if found[0] == "<!--" else "%%"
                at = end + len(closer) if (end := text.find(closer, at)) >= 0 else len(text)
            yield found.start() + found[0].startswith("\n"), at
        if not block:
            return
        if at <= stop:
            options = _CHUNK_OPTIONS.match(text, block.body_start)
            if _HIDDEN_CHUNK.search(block.info + (options[0] if options else "")):
                yield block.start, block.end
            at = block.end


def _element_end(text: str, name: str, at: int) -> int:
    """Where an HTML element ends, given where its opening tag does."""
    depth = 0 if name in ("img", "input", "br", "hr") or text[at - 2] == "/" else 1
    for tag in re.compile(rf"<(/?){name}\b[^<>]*+>").finditer(text, at) if depth else ():
        depth += -1 if tag[1] else 1
        if not depth:
            return tag.end()
    return len(text) if depth else at


def _parts(text: str, depth: int) -> Iterator[tuple[str, bool]]:
    """Cleaned prose and blocks in turn, each beginning with a line feed, and which is prose."""
    at = 0
    for block in fenced_blocks(text, "`~:"):
        yield from _unfenced_parts(text[at : block.start - 1])
        at = block.end
        if depth < MAX_DIRECTIVE_DEPTH and (directive := _DIRECTIVE.match(block.info)):
            body = text[block.body_start : block.body_end]
            yield "\n" + _directive(directive[1], directive[2].strip(), body, depth), False
        else:
            yield text[block.start - 1 : at], False
    yield from _unfenced_parts(text[at:])


def _unfenced_parts(text: str) -> Iterator[tuple[str, bool]]:
    for number, part in enumerate(_PREFORMATTED.split(text) if "<pre" in text else [text]):
        yield ("\n" + _preformatted(part), False) if number % 2 else (_clean(part), True)


def _directive(name: str, argument: str, body: str, depth: int) -> str:
    """What a MyST directive shows: code, a formula, a caption, or a titled note."""
    if options := _OPTIONS.match(body):
        body = body[options.end() :]
    if name in _CODE_DIRECTIVES:
        return fenced(body, argument)
    if name == "math":
        return f"$$\n{body.strip()}\n$$"
    if name in _SILENT_DIRECTIVES:
        return ""
    label = "" if name in _PICTURES else argument or name.capitalize()
    inner = _parts(without_hidden(f"\n{label}\n{body.lstrip()}\n"), depth + 1)
    return "\n" + "".join(part for part, _ in inner).strip() + "\n"


def _html_table(markup: str) -> str:
    from conspect.reading.markup.html import add_fragment

    add_fragment(markup, draft := Draft())
    return draft.content().text


def _preformatted(html: str) -> str:
    code = _CODE_TAG.sub(lambda tag: "\n" * tag[0].startswith("<br"), html)
    code = _ENTITY.sub(lambda entity: unescape(entity[0]), code)
    code = re.sub(r"\n(?:[ \t]*+\n)++", "\n", code)
    return fenced(textwrap.dedent(code))


def _clean(prose: str) -> str:
    for sign, pattern, kept in _RULES:
        if sign[0] in prose and sign in prose:  # one character is found many times faster
            prose = pattern.sub(kept, prose)
    if "&" not in prose or ";" not in prose:
        return prose
    return _PROSE_ENTITY.sub(lambda one: unescape(one[0]) if one[0][0] == "&" else one[0], prose)


def _headings(prose: str, offset: int) -> Iterator[Heading]:
    padded = "\n" + prose
    for line in _HEADING.finditer(padded):
        if line[1]:
            start, level, title = line.start(), len(line[1]), line[2]
        else:
            start = padded.rfind("\n", 0, line.start())
            level, title = 1 if line[3][0] == "=" else 2, padded[start + 1 : line.start()]
            if start < 0 or padded[max(start - 1, 0)] != "\n" or title.startswith(("#", "-", "|")):
                continue
        if len(title) <= MAX_TITLE and (title := one_line(_TITLE_MARKUP.sub("", title.rstrip()))):
            yield Heading(offset + start, level, title)


def read_notebook(data: bytes) -> Content:
    """A notebook of format 3 or 4, read as the Markdown that it would be exported to."""
    notebook = parse_json(data)
    if not isinstance(notebook, dict) or not notebook.keys() & {"cells", "worksheets"}:
        raise damaged("it has no cells")
    language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "")
    blocks = []
    for sheet in notebook.get("worksheets", [notebook]):
        for cell in sheet["cells"]:
            hidden = hidden_parts(cell)
            source = "" if "input" in hidden else _joined(cell.get("source", cell.get("input", "")))
            outputs = () if "output" in hidden else cell.get("outputs", ())
            if cell["cell_type"] == "heading":
                blocks.append("#" * min(cell.get("level", 1), 6) + f" {source}")
            elif cell["cell_type"] != "code":
                blocks.append(source)
            else:
                printed = "\n".join(filter(None, map(_output, outputs)))
                printed = _COLOUR.sub("", printed)[:MAX_OUTPUT].strip()
                shown = (source.strip() and fenced(source, language), printed and fenced(printed))
                blocks.append("\n".join(filter(None, shown)))
    return parse_markdown(*blocks).described("", {"format": "cells"})


def hidden_parts(cell: dict[str, Any]) -> set[str]:
    """Which of a cell's "input" and "output" its author collapsed, or marked to be removed."""
    about = cell.get("metadata", {})
    tags = {str(tag).replace("_", "-") for tag in about.get("tags", ())}
    views = {"input": "source_hidden", "output": "outputs_hidden"}
    return {
        part
        for part, flag in views.items()
        if tags & {"remove-cell", f"remove-{part}"} or about.get("jupyter", {}).get(flag)
    }


def _output(output: dict[str, Any]) -> str:
    if "ename" in output:
        return f"{output['ename']}: {output.get('evalue', '')}"
    shown = output.get("data", {})
    if any(kind.startswith("image/") for kind in shown):
        return ""
    return _joined(output.get("text", shown.get("text/plain", ""))).rstrip()


def _joined(lines: str | list[str]) -> str:
    return "".join(lines).replace("\r\n", "\n")
