"""Units as instruments and people spell them."""

import re

PREFIXES = {"": 1.0, "k": 1e3, "m": 1e-3, "µ": 1e-6, "n": 1e-9, "p": 1e-12}
_PREFIX_WORDS = {"kilo": "k", "milli": "m", "micro": "µ", "nano": "n", "u": "µ", "μ": "µ"}
_BASES = {"s": r"s|secs?|seconds?|sekunden?", "A": r"a|amps?|amp[eè]res?", "V": r"v|volts?", "Hz": r"hz|sa?/s|sps"}


def parse(unit: str | None) -> tuple[str, str] | None:
    """The prefix and the base: s, A, V or Hz. Letter case is ignored, so M is mega only before a rate."""
    for base, words in _BASES.items():
        found = re.fullmatch(rf"(kilo|milli|micro|nano|[kmµμunp]?)(?:{words})", (unit or "").strip().lower())
        if found:
            return _PREFIX_WORDS.get(found[1], found[1]), base
    return None


def factor(unit: str | None, base: str) -> float | None:
    """What turns a value in `unit` into one in `base`, if it is such a unit."""
    parsed = parse(unit)
    if parsed is None or parsed[1] != base:
        return None
    return 1e6 if parsed == ("m", "Hz") else PREFIXES[parsed[0]]


def symbol(unit: str | None) -> str | None:
    parsed = parse(unit)
    return "".join(parsed) if parsed and parsed[1] != "Hz" else unit


def split_heading(heading: str) -> tuple[str, str | None]:
    """The name and unit in `CH1 (V)`, `I [mA]`, `C1 in V`, `t/ms`, `current_a` or Rigol's `CH1V`."""
    heading = heading.strip()
    if found := re.fullmatch(r"(.*?)\s*[(\[]\s*([^()\[\]]*?)\s*[)\]]", heading):
        return found[1], found[2] or None
    found = re.fullmatch(r"(.*?)(?:(?:^|\s)in\s|[/_,]|(?<=^ch\d))\s*([^\W\d_]+)", heading, re.IGNORECASE)
    if found and parse(found[2]):
        return found[1].strip(), found[2]
    found = re.fullmatch(r"(.*)\s([^\W\d_]{2,})", heading)  # two letters or more, as `Channel A` has no unit
    return (found[1], found[2]) if found and parse(found[2]) else (heading, None)
