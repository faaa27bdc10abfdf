"""What the commands share: the avatar and the rules that were asked for, and how they answer."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..checks.finding import Finding
from ..core.avatar import GAME, PRESETS, Avatar
from ..core.errors import BadInput
from ..fitting.rules import MEANINGS, Rule
from ..scene import rule_list


class Result(NamedTuple):
    text: str | None  # for -o or standard output
    status: int = 0
    others: dict[Path, bytes] = {}  # files that are written with it, or not at all


def say(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def avatar_of(args: Namespace, base: Avatar = GAME) -> Avatar:
    given = {
        name: getattr(args, name, None)
        for name in ("radius", "eye", "step", "passes", "run", "rate", "jump")
    }
    base = PRESETS.get((getattr(args, "avatar", None) or "").upper(), base)
    return replace(base, **{name: value for name, value in given.items() if value is not None})


def rules_of(args: Namespace) -> list[Rule]:
    for pattern, meaning in args.rule:
        if meaning.upper() not in MEANINGS:
            known = ", ".join(MEANINGS).lower()
            raise BadInput(f'--rule {pattern} cannot mean "{meaning}". Give one of: {known}')
    return [Rule(pattern, meaning.upper()) for pattern, meaning in args.rule]


def say_unmatched(args: Namespace) -> None:
    """Once the model is open."""
    for rule in rule_list.unmatched(rules_of(args)):
        say(f'No material or object is named "{rule.pattern}". Check that --rule')


def line_of(finding: Finding) -> str:
    point = np.round(finding.point, 2).tolist()
    return f"{finding.severity}: {finding.code} at {point}: {finding.message}\n"
