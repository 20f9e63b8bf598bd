"""The code that runs on the far side of the sandbox: the zygote, its forkers and their children.

This folder is loaded on its own and imports nothing else of the package, so a program can find no task or grader in
memory. Start with `protocol.py`, and then read `zygote.py`, `forker.py` and `child.py`.
"""
