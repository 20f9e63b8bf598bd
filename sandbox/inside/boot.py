"""The zygote's entry point. It runs as a lone script, so that a call inherits nothing of this package or the host."""

import os
import sys


def main(shelf: str, shelf_fd: int, libraries: str) -> None:
    """Limits imports to the shelf, loads this folder under the name `_sandbox`, and starts the zygote.

    The shelf is a folder of links to the standard library and to the libraries that a program may import.
    """
    # Low descriptors have fixed meanings in a call (see protocol.py), so they are taken before anything else is opened.
    for number in range(3, 7):
        os.dup2(0, number)
    os.dup2(os.open(shelf, os.O_PATH), shelf_fd)
    sys.path[:] = [f"/dev/fd/{shelf_fd}/{part}" for part in ("python", "python/lib-dynload", "libraries")]

    package = type(sys)("_sandbox")
    package.__path__ = [os.path.dirname(__file__)]
    sys.modules[package.__name__] = package
    __import__("_sandbox.paths", fromlist=["install"]).install()
    __import__("_sandbox.memory", fromlist=["reserve_arenas"]).reserve_arenas(libraries)
    __import__("_sandbox.zygote", fromlist=["main"]).main()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
