"""Prints a time the same way in a verdict and in its report."""


def ms(seconds: float) -> str:
    return f"{seconds * 1000:.2f}".removesuffix("0").removesuffix(".0") + " ms"
