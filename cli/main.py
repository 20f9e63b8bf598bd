"""`assay`. Exit 0: passed or matched. Exit 1: failed or differed. Exit 2: could not run, and one line says why."""

import importlib
import os
import sys
import warnings
from importlib.util import find_spec

import typer

from ..sandbox import SandboxError
from ..tasks.supply import MissingExtra
from . import catalogue, checks, episodes, results, run
from .console import note

app = typer.Typer(
    help="Scientific and engineering tasks for language models, with sandboxed steps and audited rewards.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (catalogue, episodes, run, checks, results):
    app.add_typer(commands.app)
for suite in ("bam", "biogas"):
    if find_spec(f"{__package__}.{suite}"):
        app.add_typer(importlib.import_module(f".{suite}", __package__).app, name=suite)


def main() -> None:
    warnings.showwarning = lambda message, *details: note(f"warning: {message}")
    try:
        app()
    except BrokenPipeError:
        # The reader has gone, as `head` does; Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, MissingExtra, SandboxError) as error:
        note(f"assay: {' '.join(str(error).split())}")
        sys.exit(2)
