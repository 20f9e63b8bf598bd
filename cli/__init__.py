"""The `assay` command: it parses arguments and prints."""
