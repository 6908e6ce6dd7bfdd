"""Commands that mean the same on every system: to be pasted into its shell, or started from a folder."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path


def command_line(words: Sequence[str]) -> str:
    return " ".join(map(_for_windows, words)) if sys.platform == "win32" else shlex.join(words)


def _for_windows(word: str) -> str:
    """`subprocess.list2cmdline` quotes only for spaces, and so leaves the & of `R&D` to cmd and PowerShell."""
    if re.fullmatch(r"[\w.:=+/\\\[\]-]+", word):
        return word
    # Backslashes count double before a quotation mark.
    return '"' + re.sub(r'\\+(?="|$)', r"\g<0>\g<0>", word).replace('"', r"\"") + '"'


def located(words: Sequence[str], folder: Path) -> list[str]:
    """With the program's whole path. Windows would not seek `./flash.bat` in the folder where it is to run."""
    program, *arguments = words
    if os.path.dirname(program):  # noqa: PTH120  Path drops the ./
        program = str(folder.absolute() / program)
    return [program, *arguments]
