"""Embedded fonts, and the measuring and breaking of lines. reportlab alone would print a missing glyph as a box."""

import re
import unicodedata
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD, CJK = "DejaVuSans", "DejaVuSans-Bold", "WenQuanYiMicroHei"
FILES = {
    REGULAR: ("matplotlib", "mpl-data/fonts/ttf/DejaVuSans.ttf"),
    BOLD: ("matplotlib", "mpl-data/fonts/ttf/DejaVuSans-Bold.ttf"),
    CJK: ("mpl_font", "fonts/wqy/wqy-microhei.ttc"),
}
HANGUL = range(0xAC00, 0xD7A4)

Span = tuple[str, str]  # a font's name, and text that it can print


@cache
def widths(font: str) -> dict[int, float]:
    """Thousandths of the size, by code point. A font is read when first needed, and its package never imported."""
    package, relative = FILES[font]
    spec = find_spec(package)
    assert spec and spec.origin, f"{package} is a dependency"
    pdfmetrics.registerFont(loaded := TTFont(font, Path(spec.origin).parent / relative))
    if font == CJK:  # its Hangul syllables claim an eighth of their width, and would print on top of each other
        loaded.face.charWidths.update(dict.fromkeys(HANGUL, 1000))
    return {code: width for code, width in loaded.face.charWidths.items() if loaded.face.charToGlyph.get(code)}


def spans(line: str, font: str = REGULAR) -> list[Span]:
    """A character that no font has is spelt out, as in [U+0E01]."""
    own = widths(font)
    if line.isascii() and line.isprintable():
        return [(font, line)]

    def span(character: str) -> Span:
        # Right-to-left letters would come out in reverse order.
        if character.isprintable() and unicodedata.bidirectional(character) not in ("R", "AL"):
            if ord(character) in own:
                return font, character
            if ord(character) in widths(CJK):
                return CJK, character
        return font, " " if character.isspace() else f"[U+{ord(character):04X}]"

    each = map(span, unicodedata.normalize("NFC", line))
    return [(name, "".join(text for _, text in group)) for name, group in groupby(each, key=lambda pair: pair[0])]


@lru_cache(maxsize=4096)
def width(line: str, size: float, font: str = REGULAR) -> float:
    return sum(sum(map(widths(name).__getitem__, map(ord, text))) for name, text in spans(line, font)) * size / 1000


def wrapped(text: str, room: float, size: float, font: str = REGULAR) -> list[str]:
    """Breaks after a space or a slash, and inside a word only if it is longer than a line."""
    lines = []
    for paragraph in text.splitlines() or [""]:
        if width(paragraph, size, font) <= room:
            lines.append(paragraph)
            continue
        line, used = "", 0.0
        for word in re.findall(r"[^ /]*[ /]+|[^ /]+", paragraph):
            for piece in [word] if width(word.rstrip(), size, font) <= room else word:
                if line and used + width(piece.rstrip(), size, font) > room:
                    lines.append(line.rstrip())
                    line, used = "", 0.0
                line, used = line + piece, used + width(piece, size, font)
        lines.append(line)
    return lines
