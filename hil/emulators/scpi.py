"""SCPI as instruments parse it: long and short forms, any case, optional nodes, joined commands and blocks."""

import math
import re
from collections.abc import Callable
from functools import cache
from io import BufferedReader
from typing import Any, ClassVar

from hil.bench.rig import EMULATED

MAX_MESSAGE_BYTES = 140_000_000
QUEUE_DEPTH = 20
BLOCK = re.compile(rb"#([1-9])")

Parser = Callable[[str], Any]


class Refusal(Exception):
    """Goes into the error queue. `value` is set all the same, where an instrument clamps."""

    def __init__(self, code: int, text: str, value: Any = None) -> None:
        self.code, self.text, self.value = code, text, value


@cache
def _pattern(form: str) -> re.Pattern[str]:
    """From a manual's notation, such as `[SOURce#:]VOLTage[:AC]`; `#` is a channel's number."""
    text = re.sub(r"([A-Z]+)([a-z]+)", r"\1(?:\2)?", re.sub(r"[*?]", r"\\\g<0>", form))
    return re.compile(text.replace("[", "(?:").replace("]", ")?").replace("#", r"(\d?)"), re.IGNORECASE)


def choice(*forms: str) -> Parser:
    def parse(text: str) -> str:
        for form in forms:
            if _pattern(form).fullmatch(text):
                return re.sub("[a-z]", "", form)
        raise Refusal(-224, "Illegal parameter value")

    return parse


def number(low: float = -math.inf, high: float = math.inf) -> Parser:
    def parse(text: str) -> float:
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", text, re.IGNORECASE):
            raise Refusal(-104, "Data type error")
        if not low <= (value := float(text)) <= high:
            raise Refusal(-222, "Data out of range", min(max(value, low), high))
        return value

    return parse


def switch(text: str) -> bool:
    return choice("ON", "1", "OFF", "0")(text) in ("ON", "1")


class ScpiEmulator:
    MAKER_AND_MODEL: ClassVar[str]
    CHANNELS: ClassVar[int] = 1
    SETTINGS: ClassVar[dict[str, tuple[str, Parser, Any]]] = {}  # form -> name, parser, default
    COMMANDS: ClassVar[dict[str, str]] = {}  # form -> a method, given the channel and the argument
    COMMON: ClassVar[dict[str, str]] = {
        "*IDN?": "identity",
        "*RST": "reset",
        "*CLS": "clear",
        "*OPC?": "complete",
        "*WAI": "wait",
        "SYSTem:ERRor[:NEXT]?": "next_error",
    }

    def __init__(self) -> None:
        self.errors: list[str] = []
        self.block = b""
        self.reset()

    def reset(self, *_: object) -> None:
        defaults = {name: default for name, _, default in self.SETTINGS.values()}
        self.state = {n: dict(defaults) for n in range(1, self.CHANNELS + 1)}

    def identity(self, *_: object) -> str:
        return f"{self.MAKER_AND_MODEL},{EMULATED},1.0"

    def clear(self, *_: object) -> None:
        self.errors.clear()

    def wait(self, *_: object) -> None:
        pass

    def complete(self, *_: object) -> str:
        self.wait()
        return "1"

    def next_error(self, *_: object) -> str:
        return self.errors.pop(0) if self.errors else '+0,"No error"'

    def change(self, channel: int, name: str, value: Any) -> None:
        self.state[channel][name] = value

    def shown(self, value: Any) -> str:
        if isinstance(value, bool):
            return str(int(value))
        return value if isinstance(value, str) else f"{min(value, 9.9e37):+.12E}"

    def receive(self, wire: BufferedReader) -> bytes:
        message = wire.readline(MAX_MESSAGE_BYTES)
        if (span := _block_span(message)) and len(message) <= span[1] < MAX_MESSAGE_BYTES:
            message += wire.read(span[1] - len(message)) + wire.readline(1000)
        return message if message.endswith(b"\n") else b""

    def answer(self, message: bytes) -> bytes:
        self.block = b""
        if span := _block_span(message):
            self.block, message = message[slice(*span)], message[: message.index(b"#") + 1] + message[span[1] :]
        replies, node = [], ""
        for command in filter(None, map(str.strip, message.decode("latin-1").split(";"))):
            header, _, argument = command.partition(" ")
            if not header.startswith("*"):  # with no colon in front, a header goes on from the one before
                header = header[1:] if header.startswith(":") else node + header
                node = header[: header.rfind(":") + 1]
            try:
                if (reply := self._obey(header, argument.strip())) is not None:
                    replies.append(reply.encode() if isinstance(reply, str) else reply)
            except Refusal as refusal:
                self.errors = [*self.errors, f'{refusal.code:+d},"{refusal.text}"'][:QUEUE_DEPTH]
        return b";".join(replies) + b"\n" if replies else b""

    def _obey(self, header: str, argument: str) -> str | bytes | None:
        for form, method in (self.COMMON | self.COMMANDS).items():
            if found := _pattern(form).fullmatch(header):
                reply: str | bytes | None = getattr(self, method)(self._channel(found), argument)
                return reply
        for form, (name, parse, _) in self.SETTINGS.items():
            if found := _pattern(form).fullmatch(header.removesuffix("?")):
                channel = self._channel(found)
                if header.endswith("?"):
                    return self.shown(self.state[channel][name])
                try:
                    value = parse(argument)
                except Refusal as refusal:
                    if refusal.value is not None:
                        self.change(channel, name, refusal.value)
                    raise
                self.change(channel, name, value)
                return None
        raise Refusal(-113, "Undefined header")

    def _channel(self, found: re.Match[str]) -> int:
        channel = int(next(filter(None, found.groups()), 1))
        if channel not in self.state:
            raise Refusal(-114, "Header suffix out of range")
        return channel


def _block_span(message: bytes) -> tuple[int, int] | None:
    if not (found := BLOCK.search(message, 0, 200)):
        return None
    start = found.end() + int(found[1])
    size = message[found.end() : start]
    return (start, start + int(size)) if size.isdigit() else None
