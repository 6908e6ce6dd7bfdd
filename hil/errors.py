"""The errors that reach a user as one message, with no traceback."""


class HilError(Exception):
    """Its message names the file or instrument, the value, what was expected and what to do."""


class InputError(HilError):
    """A file or an argument is wrong."""


class BenchError(HilError):
    """The bench broke. That says nothing about the device, so the shot may be played again."""


class DeviceError(HilError):
    """The device's software, or the link to it, broke. The shot is never played again."""


def missing_extra(needed_by: str, extra: str, error: Exception) -> InputError:
    """The command works in any folder and shell: pip adds an extra to the package that is installed."""
    return InputError(f'{needed_by} needs `pip install "afdd-hil[{extra}]"`: {error}')
