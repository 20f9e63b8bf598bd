"""A temporary database on disk, so that episodes can be grouped and de-duplicated without holding them in memory."""

import sqlite3
from contextlib import closing


def spool(*schema: str) -> closing[sqlite3.Connection]:
    """Opens a database with these tables.

    It has no name, so SQLite deletes it when it is closed or its process dies.
    """
    database = sqlite3.connect("")
    database.executescript(";".join(["PRAGMA journal_mode = OFF", "PRAGMA temp_store = FILE", *schema]))
    return closing(database)
