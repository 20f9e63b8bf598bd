"""Writes entries as HTML. Every text is escaped, and the page's policy lets no script run but its own."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import resources

import jinja2

from .entries import MEANING, Entry
from .turns import laid_out


def html_of(entries: Sequence[Entry], files: Sequence[str]) -> Iterator[str]:
    """Yields the page in pieces. `files` are the data URLs that the entries' exhibits refer to."""
    folder = resources.files(__package__)
    script, style, template = ((folder / f"view.{kind}").read_text(encoding="utf-8") for kind in ("js", "css", "html"))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_without_nul)
    facets = [entry.facets for entry in entries]
    choices = {name: sorted({each[name] for each in facets}) for name in facets[0]}
    choices["level"].sort(key=int)
    played = [set(entry.settings) for entry in entries if entry.episode]
    return environment.from_string(template).generate(
        entries=list(zip(_unique_names(entries), entries, strict=True)),
        files=files,
        choices=choices,
        shared_settings=set.intersection(*played) if played else set(),
        has_feedback=any(entry.feedback for entry in entries),
        has_revealing_pictures=any(item.shows_reference for entry in entries for item in entry.exhibits),
        meaning=MEANING,
        laid_out=laid_out,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
    )


def _unique_names(entries: Sequence[Entry]) -> Iterator[str]:
    """Numbers the later copies of an episode that was recorded more than once."""
    seen = Counter[str]()
    for entry in entries:
        seen[name := entry.name] += 1
        yield name if seen[name] == 1 else f"{name}-{seen[name]}"


def _without_nul(value: object) -> object:
    """Browsers drop a NUL without a trace, so it is shown as a symbol."""
    return value.replace("\0", "␀") if type(value) is str else value
