"""Makes text from users and models safe to show."""


def printable(text: str) -> str:
    """Spells out control codes and lone surrogates, so that the text cannot drive a terminal."""
    return "".join(c if c in "\n\t" or c.isprintable() else ascii(c)[1:-1] for c in text)
