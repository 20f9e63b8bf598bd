"""The zygote and its children. This folder is loaded on its own: it imports nothing else of the package."""
