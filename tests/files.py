"""Small files in the formats that are read. All names and texts in the tests are fiction."""

import io
import zipfile
from xml.sax.saxutils import escape

from evenhand import claims

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def records(*paths, **hints):
    return [article.to_dict() for article in claims.read(*paths, **hints)]


def quoted(*paths, **hints):
    """Each claim's words, actor, categories and polarity."""
    return [
        (article.text[claim.start : claim.end], claim.actor, claim.categories, claim.polarity)
        for article in claims.read(*paths, **hints)
        for claim in article.claims or []
    ]


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def docx_of(body, prolog=""):
    document = f'{prolog}<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>'
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": document})


def docx(*paragraphs):
    return docx_of("".join(f"<w:p><w:r><w:t>{escape(p)}</w:t></w:r></w:p>" for p in paragraphs))


def pdf(*pages, password=None):
    from pypdf import PdfWriter
    from pypdf.generic import DictionaryObject, NameObject, StreamObject

    def entries(**values):
        named = {k: NameObject(v) if isinstance(v, str) else v for k, v in values.items()}
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in named.items()})

    font = entries(
        Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding"
    )
    writer = PdfWriter()
    for text in pages:
        page, stream = writer.add_blank_page(595, 842), StreamObject()
        shown = (  # a line that begins with # is set large
            f"BT /F1 {20 if line[:1] == '#' else 10} Tf 50 {800 - 24 * number} Td "
            f"<{line.removeprefix('#').encode('cp1252').hex()}> Tj ET"
            for number, line in enumerate(text.split("\n"))
        )
        stream.set_data("\n".join(shown).encode())
        page[NameObject("/Resources")] = entries(Font=entries(F1=font))
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    content = io.BytesIO()
    writer.write(content)
    return content.getvalue()


def rtf(*paragraphs):
    text = "".join(f"{paragraph}\\par\n" for paragraph in paragraphs)
    return "{\\rtf1 " + "".join(c if c.isascii() else f"\\u{ord(c)}?" for c in text) + "}"
