"""A temporary database on disk, so that grouping and de-duplicating episodes takes no more memory for more of them."""

import sqlite3
from contextlib import closing


def spool(*schema: str) -> closing[sqlite3.Connection]:
    """SQLite deletes a nameless database when it is closed, or its process dies."""
    database = sqlite3.connect("")
    database.executescript(";".join(["PRAGMA journal_mode = OFF", "PRAGMA temp_store = FILE", *schema]))
    return closing(database)
