"""Lists what a call may read besides Python and its libraries: a few devices, time zones and shared objects."""

import glob
import os
import sys

from .protocol import ZygotePlan

DEVICES = ("/dev/null", "/dev/zero", "/dev/urandom")
_SYSTEM_DATA = ("/etc/ld.so.cache", "/usr/share/zoneinfo")


def add_shared_objects(plan: ZygotePlan) -> None:
    """Adds to the plan the folders that the zygote's shared objects came from, since later imports look there too."""
    with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
        mapped = {line[line.index("/") :].rstrip("\n") for line in maps if "/" in line}
    folders = {os.path.dirname(path) for path in mapped if ".so" in os.path.basename(path)}
    folders.add(os.path.realpath(os.path.join(sys.base_prefix, "lib")))
    known = tuple(path + "/" for path in plan["visible"])
    for folder in folders - set(plan["hidden"]):
        if not (folder + "/").startswith(known) and glob.glob("*.so*", root_dir=folder):
            plan["visible"].append(folder)
            plan["hidden"] += [os.path.realpath(path) for path in glob.glob(glob.escape(folder) + "/python*/")]
    plan["visible"] += filter(os.path.exists, _SYSTEM_DATA)
