"""Word-processor files and e-books, through anydoc's model of a document."""

from codecs import BOM_UTF8
from collections.abc import Iterable

import anydoc

from conspect.reading.archives import check_package
from conspect.reading.content import Content, Draft, fenced, one_line, table_text
from conspect.reading.limits import damaged, locked, misnamed, no_text_layer, too_large

BOLD_HEADING_WORDS = 12
BOLD_HEADING_LEVEL = 2


def read_office(data: bytes) -> Content:
    """A doc, docx, odt, rtf or epub file, with its notes at the end."""
    document = _parse(data)
    styled = any(block.kind == "heading" for block in document.blocks)
    draft = Draft()
    for block in document.blocks:
        if block.kind == "heading":
            draft.add_heading(block.level or 1, _inline_text(block.content))
        elif not styled and _is_bold_line(block):
            draft.add_heading(BOLD_HEADING_LEVEL, _inline_text(block.content))
        else:
            draft.add(_block_text(block))
    for note in document.notes:
        draft.add(_blocks_text(note.blocks))
    content = draft.content()
    if not content.text and document.assets:
        raise no_text_layer()
    return content


def _parse(data: bytes) -> anydoc.Document:
    check_package(data)
    try:
        # Only this entry point is used, because it has no way to send a file to hosted OCR.
        return anydoc.to_document(data.removeprefix(BOM_UTF8))
    except anydoc.EncryptedError:
        raise locked() from None
    except anydoc.ResourceLimitError as error:
        raise too_large(f"its reader ({error.limit})") from None
    except anydoc.UnsupportedError:
        raise misnamed() from None
    except anydoc.ConvertError as error:
        raise damaged(error) from None


def _is_bold_line(block: anydoc.Block) -> bool:
    """Whether a paragraph is a heading made without styles: short, bold, and no sentence."""
    if block.kind != "paragraph":
        return False
    runs = [run for run in block.content or () if run.text and run.text.strip()]
    text = _inline_text(runs).strip()
    return (
        all(run.style and run.style.bold for run in runs)
        and 0 < len(text.split()) <= BOLD_HEADING_WORDS
        and not text.endswith((".", ",", ";"))
    )


def _blocks_text(blocks: Iterable[anydoc.Block] | None, joint: str = "\n\n") -> str:
    return joint.join(filter(None, map(_block_text, blocks or ())))


def _block_text(block: anydoc.Block) -> str:
    if block.kind == "code_block":
        return fenced(block.text or "", block.lang or "")
    if block.kind == "math":
        return f"$$\n{block.text}\n$$"
    if block.list:
        return _list_text(block.list)
    if block.table:
        cells = [
            [slot.cell.blocks if slot.cell else [] for slot in row] for row in block.table.grid
        ]
        if block.table.kind == "layout":
            return _blocks_text(inner for row in cells for cell in row for inner in cell)
        return table_text([_blocks_text(cell) for cell in row] for row in cells)
    return _blocks_text(block.blocks) or _inline_text(block.content).strip()


def _list_text(items: anydoc.List) -> str:
    lines = []
    for number, item in enumerate(items.items, items.start):
        marker = item.marker_label or ("-" if items.marker == "bullet" else f"{number}.")
        if text := _blocks_text(item.blocks, "\n"):
            lines.append(f"{marker} " + text.replace("\n", "\n  "))
    return "\n".join(lines)


def _inline_text(inlines: Iterable[anydoc.Inline] | None) -> str:
    parts = []
    for inline in inlines or ():
        if inline.kind == "line_break":
            parts.append("\n")
        elif inline.kind == "math":
            parts.append(f"${one_line(inline.text or '')}$")
        else:
            parts.append(inline.text or _inline_text(inline.content))
    return "".join(parts).replace("\u00ad", "").replace("\u2060", "")
