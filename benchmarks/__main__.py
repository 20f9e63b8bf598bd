"""`python -m benchmarks [name ...]` runs the named benchmarks, or all of them."""

import argparse
import importlib
import os
import pkgutil
import platform
from pathlib import Path


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Prints speed as ratios from one run.")
    parser.add_argument("names", nargs="*", metavar="name", help=f"any of {', '.join(names)}; all by default")
    chosen = parser.parse_args().names or names
    for name in chosen:
        if name not in names:
            parser.error(f"there is no benchmark {name!r}; choose from {', '.join(names)}")

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["ASSAY_CACHE"] = "off"  # The user's disk cache is neither timed nor changed.
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in chosen:
        print(f"\n## {name}", flush=True)
        importlib.import_module(f"{__package__}.{name}").main()


main()
