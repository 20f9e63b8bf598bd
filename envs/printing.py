"""Text from users and models, made safe to show."""


def printable(text: str) -> str:
    """Text that cannot drive a terminal: control codes and lone surrogates are spelled out."""
    return "".join(c if c in "\n\t" or c.isprintable() else ascii(c)[1:-1] for c in text)
