"""Support for `cad/compound-edit-v0`: its plates, names, edits, solution and judge."""
