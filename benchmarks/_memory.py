"""Time and peak memory of a piece of work, in a process of its own."""

import subprocess
import sys

# ru_maxrss would count the parent, whose pages the process had before exec.
_MEASURED = """
import time, assaygym.cli.main
start = time.perf_counter()
{statement}
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.perf_counter() - start, int(peak.split()[1]) / 1024)
"""


def seconds_and_peak_mb(statement: str) -> tuple[float, float]:
    output = subprocess.check_output([sys.executable, "-c", _MEASURED.format(statement=statement)], text=True)
    seconds, peak_mb = map(float, output.split())
    return seconds, peak_mb
