"""Files as web sites, browsers and printer drivers hand them over."""

import io
from email.message import EmailMessage

import pytest
from reportlab.pdfgen.canvas import Canvas

PAGE = "<!DOCTYPE html><html><body><h1>Café</h1><p>It opens at nine.</p></body></html>"
WORKBOOK = """<?xml version="1.0"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
 xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet ss:Name="Papers"><Table>
<Row><Cell ss:MergeAcross="2"><Data>Submissions</Data></Cell></Row>
<Row><Cell><Data>Paper ID</Data></Cell><Cell><Data>Note</Data></Cell>
<Cell><Data>Abstract</Data></Cell></Row>
<Row><Cell><Data>7</Data></Cell><Cell ss:Index="3"><Data>Cafés, counted.</Data></Cell></Row>
</Table></Worksheet></Workbook>"""
LINES = ["A general-purpose press was built in the middle of the", "century, and it still runs."]


def pdf(drawn_at=0, shown_at=0):
    out = io.BytesIO()
    canvas = Canvas(out, pagesize=(800, 800))
    canvas.setPageRotation(shown_at)
    canvas.translate(400, 400)
    canvas.rotate(drawn_at)
    for number, line in enumerate([*LINES, "", "A second paragraph follows."]):
        canvas.drawString(-200, -14 * number, line)
    canvas.save()
    return out.getvalue()


def web_archive():
    message = EmailMessage()
    message.set_content(PAGE, subtype="html", cte="quoted-printable")
    message.add_related(b"\x89PNG", maintype="image", subtype="png")
    return message.as_bytes()


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.doc", PAGE), ("a.aspx", PAGE), ("a", PAGE), ("a.mht", None), ("a.doc", None)],
)
def test_a_saved_web_page(read, name, data):
    (document,) = read(name, data or web_archive())
    assert (document.title, document.text) == ("Café", "Café\n\nIt opens at nine.")


@pytest.mark.parametrize(
    "data",
    [
        WORKBOOK,
        "id\tabstract\r\n7\tCafés, counted.\r\n".encode("utf-16"),
        "<table><tr><th>id<th>abstract<tr><td>7<td>Caf&eacute;s, <b>counted</b>.</table>",
    ],
)
def test_what_web_sites_export_as_xls(read, data):
    (document,) = read("a.xls", data)
    assert (document.id, document.text, document.metadata) == ("7", "Cafés, counted.", {})


@pytest.mark.parametrize("name", ["a.pdf", "a.xlsx", "a.xls", "a.docx", "a.pptx"])
def test_a_sign_in_page_in_place_of_a_download_is_not_read(read, name):
    assert [item.cause for item in read(name, PAGE)] == ["damaged"]


@pytest.mark.parametrize("name", ["download.php", "smith.et.al", "a.txt", "A.PDF"])
def test_a_pdf_under_any_name(read, name):
    assert read(name, pdf())[0].text.startswith(" ".join(LINES))


@pytest.mark.parametrize("turns", [(90, 90), (270, 270), (0, 90), (90, 0), (0, 180), (180, 0)])
def test_a_turned_page_reads_as_an_upright_one(read, turns):
    assert read("a.pdf", pdf(*turns))[0].text == f"{' '.join(LINES)}\n\nA second paragraph follows."
