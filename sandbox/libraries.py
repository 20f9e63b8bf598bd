"""Decides which libraries a call can import.

They are laid out as a shelf: a folder of links to the allowed packages, from which other installed ones cannot be seen.
"""

import importlib.machinery
import importlib.util
import os
import site
import sys
import sysconfig
from pathlib import Path

from .cache_folder import cache_folder
from .call import IMPORTABLE, Libraries, SandboxError

_MATPLOTLIB = (
    "matplotlib", "mpl_toolkits", "pylab", "PIL", "contourpy", "cycler", "dateutil", "six", "fontTools", "kiwisolver",
    "packaging", "pyparsing",
)  # fmt: skip
_CADQUERY = (
    "casadi", "ezdxf", "fontTools", "multimethod", "nlopt", "pyparsing", "runtype", "scipy", "typing_extensions",
    "vtk", "vtkmodules",
)  # fmt: skip
#: Shown where they are installed, besides what `IMPORTABLE` promises.
_ALSO: dict[Libraries, tuple[str, ...]] = {"numpy": (), "scipy": _MATPLOTLIB, "cadquery": _CADQUERY}
#: A wheel keeps its shared objects in `<distribution>.libs`, beside the package.
_DISTRIBUTIONS = {"OCP": "cadquery_ocp", "PIL": "pillow"}
_SITE_NAMES = ("site-packages", "dist-packages")


def _locate(name: str) -> list[Path]:
    """Returns where a top-level module and its shared objects are, without importing it."""
    spec = importlib.machinery.PathFinder.find_spec(name) or importlib.util.find_spec(name)
    if spec is None:
        return []
    path = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""])))
    return [path, *path.parent.glob(f"{_DISTRIBUTIONS.get(name, name)}*.libs")]


def _packages(libraries: Libraries) -> list[Path]:
    found = {name: _locate(name) for name in IMPORTABLE[libraries] + _ALSO[libraries]}
    for name in IMPORTABLE[libraries]:
        if not found[name]:
            wanted = "assaygym[cad]" if libraries == "cadquery" else name
            raise SandboxError(f"the sandbox needs {name}, which is not installed: pip install '{wanted}'")
    # `importlib.metadata.version` reads these.
    records = [path for name in IMPORTABLE[libraries] for path in found[name][0].parent.glob(f"{name}-*.dist-info")]
    return [*records, *(path for paths in found.values() for path in paths)]


def _hidden(standard: Path) -> list[str]:
    """Returns the folders that hold other code or cached answers, and might lie within a folder that is shown."""
    ours = Path(__file__).parent.parent
    folders = [str(ours), *(f"{standard}/{name}" for name in _SITE_NAMES), *site.getsitepackages(), *sys.path]
    if cached := cache_folder():
        folders.append(str(cached))
    real = {os.path.realpath(folder) for folder in folders if os.path.isdir(folder)}
    return sorted(real - {str(standard)})


def build_shelf(shelf: Path, libraries: Libraries) -> tuple[list[str], list[str]]:
    """Fills the shelf. Returns the real paths that a call must be able to read, and those that it must not."""
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    extensions = Path(sysconfig.get_path("platstdlib", vars={"platbase": sys.base_exec_prefix}), "lib-dynload")
    modules = {path.name: path for path in standard.iterdir() if path.name not in _SITE_NAMES}
    modules[extensions.name] = extensions = extensions.resolve()
    packages = {path.name: path.resolve() for path in _packages(libraries)}
    # Only a notebook has this part on its path.
    plotting = {path.name: path.resolve() for name in _MATPLOTLIB for path in _locate(name)}
    for part, links in (("python", modules), ("libraries", packages), ("plotting", plotting)):
        (shelf / part).mkdir(parents=True)
        for name, target in links.items():
            (shelf / part / name).symlink_to(target)
    visible = [str(path) for path in (standard, extensions, *(packages | plotting).values()) if path.exists()]
    return visible, [path for path in _hidden(standard) if path not in visible]
