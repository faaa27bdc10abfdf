import gc
import re
import time
from pathlib import Path

HEADER = "| Work | Ours | Baseline | Ratio | Target |\n|---|---|---|---|---|"


def seconds(work, repeats=5, before=None):
    """The best of several runs, which leaves out the machine's other work."""
    times = []
    for _ in range(repeats):
        if before:
            before()
        gc.collect()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def megabytes(field):
    """This process's memory, on Linux: VmRSS now, or VmHWM at its peak."""
    [size] = re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(size) / 1024


def duration(value):
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.3g} ms"


def row(work, ours, baseline, ratio, least=None, most=None):
    target = f"≥ {least}" if least else f"≤ {most}" if most else ""
    missed = (least and ratio < least) or (most and ratio > most)
    shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
    return f"| {work} | {ours} | {baseline} | {shown} | {target}{' MISSED' if missed else ''} |"
