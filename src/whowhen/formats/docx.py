"""A transcript as a Word document: paragraphs, each with its speaker and time."""

import io
import unicodedata
import zipfile
from copy import deepcopy
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from docx.shared import Pt, RGBColor

from whowhen.formats.fields import one_line
from whowhen.formats.passages import heading, paragraphs
from whowhen.timeline import Diarization


def render(result: Diarization) -> bytes:
    """Names and times have styles of their own, so that Word can restyle or remove them all."""
    document: Any = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.styles["Normal"].font.name = "Calibri"
    document.styles.add_style("Speaker", WD_STYLE_TYPE.CHARACTER).font.bold = True
    grey = document.styles.add_style("Time", WD_STYLE_TYPE.CHARACTER).font
    grey.size, grey.color.rgb = Pt(9), RGBColor(0x66, 0x66, 0x66)
    document.add_heading(one_line(result.recording or "Transcript"))

    # Adding a paragraph searches the document and its styles, so long ones copy a pattern.
    pattern = document.add_paragraph()
    for style in ("Time", "Speaker", None):
        pattern.add_run(style=style)
    for paragraph in paragraphs(result):
        name, time = heading(paragraph)
        element = deepcopy(pattern._p)
        texts = f"{time} ", name + ": " * bool(name and paragraph.text), paragraph.text
        for run, text in zip(element.r_lst, texts, strict=True):
            run.add_t(text)
        if _is_right_to_left(paragraph.text):
            element.get_or_add_pPr().append(OxmlElement("w:bidi"))
            element.r_lst[-1].get_or_add_rPr().append(OxmlElement("w:rtl"))
        pattern._p.addprevious(element)
    pattern._p.getparent().remove(pattern._p)

    saved = io.BytesIO()
    document.save(saved)
    return _undated(saved)


def _is_right_to_left(text: str) -> bool:
    """Unicode's rule: the first letter that has a direction decides."""
    directions = (unicodedata.bidirectional(letter) for letter in text)
    return next((d for d in directions if d in ("L", "R", "AL")), "L") != "L"


def _undated(archive: io.BytesIO) -> bytes:
    """The archive without the time of writing, so that equal results give equal files."""
    copy = io.BytesIO()
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return copy.getvalue()
