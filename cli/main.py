"""`assay`. Exit 0: passed or matched. Exit 1: failed or differed. Exit 2: could not run, and one line says why."""

import io
import os
import sys
import warnings
from typing import NoReturn

import typer

from ..sandbox import SandboxError
from ..tasks.requirements import MissingExtra
from . import bam, biogas, catalogue, checks, episodes, results, run, serving
from .console import note

app = typer.Typer(
    help="Scientific and engineering tasks for language models, with sandboxed steps and audited rewards.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (catalogue, episodes, run, serving, checks, results):
    app.add_typer(commands.app)
app.add_typer(bam.app, name="bam")
app.add_typer(biogas.app, name="biogas")


def main() -> None:
    warnings.showwarning = lambda message, *details: note(f"warning: {message}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # prompts hold Greek letters, whatever the locale
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
    except typer.TyperException as error:
        _fail(f"{error.format_message()} (see --help)")
    except BrokenPipeError:
        # The reader has gone, as `head` does; Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, MissingExtra, SandboxError) as error:
        _fail(str(error))


def _fail(reason: str) -> NoReturn:
    note(f"assay: {' '.join(reason.split())}")
    sys.exit(2)
