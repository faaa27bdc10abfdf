"""The `check` command."""

import json
import sys
from argparse import Namespace
from dataclasses import replace

import numpy as np

from ..checks.probe import Probe
from ..checks.run import check
from ..checks.suitability import misfit
from ..core import level_file
from ..core.errors import BadInput
from ..core.jobs import finish
from ..core.witness import point_of
from ..core.writer import json_lines
from ..fitting import rules
from ..scene import acceptance, level_check
from ..scene.files import loading
from ..scene.reading import probing
from ..scene.reading.rulebook import DECOR
from ..scene.stored import scene_of
from .answers import Result, line_of, rules_of, say, say_unmatched
from .levels import open_level


def check_command(args: Namespace) -> Result:
    if args.models and args.source.suffix.lower().startswith(".blend"):
        raise BadInput(f"{args.source} is judged by its own models. Leave out --model")
    if not args.models and (args.scale != 1 or args.up):
        raise BadInput(
            "--scale and --up are for the model. Give it with --model, or leave them out"
        )
    if args.rule and not args.models:
        raise BadInput("--rule is for the model. Give it with --model. A .blend has its own rules")
    world, rest, layer, snapshot = open_level(args, whole=False)
    probe = probing.probe_of(layer, snapshot) if snapshot else Probe(world)
    if args.models:
        sorts = loading.sorts_of(args.models, say, args.up, args.scale, rules_of(args))
        say_unmatched(args)
        probe.models = {o.name: soup for o, own in sorts.items() if len(soup := rules.solid(own))}
        probe.scenery = rules.merged(sorts.values()).get(DECOR, probe.scenery)
        probe.assumes_plane = level_file.pair_of(args.source)[1] is None
    given = [point_of(spawn) for spawn in reversed(args.spawn or ())]
    spawns = given or probe.spawns or [spawn.feet for spawn in rest.spawns]
    first, more = next(iter(spawns), None), spawns[1:]
    opening = args.opening or probe.opening
    probe = replace(probe, world=world, spawn=first, more_spawns=tuple(more), opening=opening)
    if probe.models and (found := misfit(np.concatenate([*probe.models.values()]), world.avatar)):
        say(found.for_command(args.scale))
    findings, verdict, _ = finish(
        check(probe, level_check.out_of_date(layer, snapshot) if snapshot else ())
    )
    if snapshot:
        findings = level_check.refusals(snapshot) + acceptance.unaccepted(
            scene_of(layer), findings, world.level
        )
    if verdict:
        print(replace(verdict, findings=findings).text(len(world.level)), file=sys.stderr)
    failing = ("error", "warning") if args.strict else ("error",)
    status = int(any(f.severity in failing or (args.strict and f.is_reason) for f in findings))
    if args.json:
        return Result(json_lines(json.dumps(f.to_json(world.level)) for f in findings), status)
    return Result("".join(map(line_of, findings)) or "No findings\n", status)
