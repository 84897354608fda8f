"""ELAN's annotation format, EAF 3.0, with a tier for each speaker."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from whowhen.errors import InputError
from whowhen.formats.fields import check_turn_count, located, milliseconds, seconds, span
from whowhen.formats.passages import Passage, result_of, tiers
from whowhen.timeline import Diarization

_DOCUMENT = {
    "AUTHOR": "",
    "DATE": "1970-01-01T00:00:00Z",  # required; fixed, so that equal results give equal files
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_TYPE = {"LINGUISTIC_TYPE_ID": "default-lt", "TIME_ALIGNABLE": "true"}


def render(result: Diarization) -> str:
    """An annotation for each turn, holding its words if there is a transcript."""
    document = Element("ANNOTATION_DOCUMENT", _DOCUMENT)
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    order = SubElement(document, "TIME_ORDER")
    slots: list[tuple[int, int]] = []
    for name, passages in tiers(result).items():
        tier = SubElement(document, "TIER", LINGUISTIC_TYPE_REF="default-lt", TIER_ID=name)
        for passage in passages:
            first, last = len(slots) + 1, len(slots) + 2
            slots += [(milliseconds(passage.start), first), (milliseconds(passage.end), last)]
            annotation = SubElement(
                SubElement(tier, "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{last // 2}",
                TIME_SLOT_REF1=f"ts{first}",
                TIME_SLOT_REF2=f"ts{last}",
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = passage.text
    for time, slot in sorted(slots):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{slot}", TIME_VALUE=str(time))
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(slots) // 2)
    SubElement(document, "LINGUISTIC_TYPE", _TYPE, GRAPHIC_REFERENCES="false")
    ElementTree.indent(document)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(document, "unicode")}\n'


def parse(text: str) -> list[Diarization]:
    """Each tier without a parent is a speaker: its participant if it has one, else its name."""
    check_turn_count(text.count("<ALIGNABLE_ANNOTATION"))
    try:
        document = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"not valid XML: {error}") from None
    if document.tag != "ANNOTATION_DOCUMENT":
        raise InputError("not an ELAN file: it has no ANNOTATION_DOCUMENT")
    times = {s.get("TIME_SLOT_ID"): s.get("TIME_VALUE") for s in document.iter("TIME_SLOT")}
    passages = []
    for tier in (tier for tier in document.iter("TIER") if not tier.get("PARENT_REF")):
        name = tier.get("PARTICIPANT") or tier.get("TIER_ID", "")
        for annotation in tier.iter("ALIGNABLE_ANNOTATION"):
            with located(f"annotation {annotation.get('ANNOTATION_ID')} of tier {name}"):
                values = (times.get(annotation.get(f"TIME_SLOT_REF{n}")) for n in (1, 2))
                start, end = span(*map(_slot_seconds, values))
            said = annotation.findtext("ANNOTATION_VALUE", "").strip()
            passages.append(Passage(start, end, name, said))
    return [result_of(passages)]


def _slot_seconds(value: str | None) -> float:
    if value is None or not value.strip().isdecimal():
        raise InputError(f"its time must be whole milliseconds, not {value!r:.40}")
    return seconds(float(value) / 1000, "time")
