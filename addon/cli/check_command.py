"""The `check` command."""

import json
from argparse import Namespace
from dataclasses import replace

from ..checks.probe import Probe
from ..checks.run import check_level
from ..core.jobs import finish
from ..core.witness import point_of
from ..core.writer import json_lines
from ..scene import level_check
from ..scene.stored import scene_of
from .answers import Result, line_of
from .levels import open_level


def check_command(args: Namespace) -> Result:
    world, rest, layer, snapshot = open_level(args, whole=False)
    probe = (
        level_check.probe_of(layer, snapshot)
        if snapshot
        else Probe(world, rest.spawns[0].feet if rest.spawns else None)
    )
    spawn = point_of(args.spawn) if args.spawn else probe.spawn
    probe = replace(probe, world=world, spawn=spawn, opening=args.opening or probe.opening)
    findings = finish(
        check_level(probe, level_check.out_of_date(layer, snapshot) if snapshot else ())
    )
    if snapshot:
        findings = level_check.refusals(snapshot) + level_check.unaccepted(
            scene_of(layer), findings, world.level
        )
    failing = ("error", "warning") if args.strict else ("error",)
    status = int(any(finding.severity in failing for finding in findings))
    if args.json:
        return Result(json_lines(json.dumps(f.to_json(world.level)) for f in findings), status)
    return Result("".join(map(line_of, findings)) or "No findings\n", status)
