"""The command line: `physics-assets ...` with the bpy module, or `blender --command physics_assets ...`.

Exit status: 0 done (warnings allowed), 1 `check` or `compare` found something, 2 the input, the arguments or an engine
cannot be used.
"""

import argparse
import json
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from .addon.library.jobs import ORIGINS, OUTPUT_SUFFIXES, PROP_SUFFIXES, Recipe
from .io.formats import FORMATS, INPUT_SUFFIXES, Format, Option, OptionValue, format_of
from .model.folding import folded_lines
from .model.report import AssetError, Report
from .model.settings.presets import MATERIAL_PRESETS
from .model.settings.scene import ENGINES

if TYPE_CHECKING:
    from .addon.blender_types import Context

DONE, ERRORS_FOUND, UNUSABLE = 0, 1, 2
MAX_SECONDS = 3600.0


def build_parser() -> argparse.ArgumentParser:
    titles = ", ".join(kind.title for kind in FORMATS)
    engines = tuple(map(str.lower, ENGINES))
    parser = argparse.ArgumentParser(
        prog="physics-assets", description=f"Convert, simulate, check and list physics in .blend, {titles} files."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, job: Callable[["Context", argparse.Namespace, Report], tuple[int, str]], purpose: str
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=purpose)
        sub.set_defaults(job=job)
        sub.add_argument("--all", action="store_true", help="list each of many like messages, and not their count")
        sub.add_argument("input", type=Path, metavar="IN", help=", ".join((".blend", *INPUT_SUFFIXES)))
        for kind in FORMATS:
            _add_flags(sub, f"{kind.title} input", kind.import_options)
        return sub

    convert = command("convert", _convert, "convert by file extension, and print what was dropped or approximated")
    convert.add_argument("output", type=Path, metavar="OUT", help="in any of the same formats")
    for kind in FORMATS:
        _add_flags(convert, f"{kind.title} output", kind.export_options)

    simulate = command("simulate", _simulate, "run the preview and print a summary")
    simulate.add_argument("--seconds", type=_duration, default=2.0, metavar="S", help="default: 2")
    simulate.add_argument(
        "--trajectory", type=Path, metavar="OUT.json", help="write each body's pose, 60 times a second"
    )
    simulate.add_argument("--engine", type=str.lower, choices=engines, default=engines[0], help="default: numpy")

    compare = command("compare", _compare, "run the preview against a real engine, and list what differs")
    compare.add_argument("--engine", type=str.lower, choices=engines[1:], default=engines[1], help="default: physx")
    compare.add_argument("--seconds", type=_duration, default=2.0, metavar="S", help="default: 2")

    check = command("check", _check, "list mistakes in the asset")
    check.add_argument(
        "--simulate",
        type=_duration,
        nargs="?",
        const=5.0,
        default=0.0,
        metavar="S",
        help="also run for S seconds (5), and report a rig that does not settle or comes apart",
    )
    info = command("info", _info, "list bodies, masses, colliders and joints")
    for sub in (compare, check, info):
        sub.add_argument("--json", action="store_true", help="print JSON")
    purpose = "make a physics-ready prop of each mesh file, unless it is up to date"
    _add_rig_flags(commands.add_parser("rig", help=purpose, description=purpose))
    return parser


def _add_rig_flags(rig: argparse.ArgumentParser) -> None:
    usual, kinds = Recipe(), [each[1:] for each in OUTPUT_SUFFIXES]
    rig.add_argument("inputs", type=Path, nargs="+", metavar="IN", help=f"a folder, or {', '.join(PROP_SUFFIXES)}")
    rig.add_argument("--out", type=Path, required=True, metavar="DIR", help="other runs may be using it too")
    rig.add_argument(
        "--to", type=lambda text: text.lower().lstrip("."), choices=kinds, default="usda", help="default: usda"
    )
    for flag, choices, default, purpose in (
        ("--material", MATERIAL_PRESETS, usual.material, "the preset for colliders with no physics material"),
        ("--origin", ORIGINS, usual.origin, "the point of the bounds that goes to the origin"),
        ("--up", ("AUTO", "Y", "Z"), usual.up, "the up axis of OBJ, STL and PLY; AUTO is Y for OBJ, and else Z"),
    ):
        rig.add_argument(flag, type=str.upper, choices=choices, default=default, help=f"{purpose} (default: {default})")
    rig.add_argument("--scale", type=_positive, default=usual.scale, metavar="NUMBER", help="0.001 for millimeters")
    rig.add_argument("--root", type=Path, metavar="DIR", help="repeat the folders below this one in the output")
    rig.add_argument("--force", action="store_true", help="replace props that are up to date or were edited")
    rig.add_argument("--json", action="store_true", help="print JSON")


def _add_flags(parser: argparse.ArgumentParser, title: str, options: tuple[Option, ...]) -> None:
    """A flag that is not given stays None, so that one for another format can be refused."""
    group = parser.add_argument_group(title)
    for option in options:
        purpose = option.description[0].lower() + option.description[1:]
        details: dict[str, Any] = {"help": f"{purpose} (default: {option.default})"}
        if isinstance(option.default, bool):
            details = {
                "action": "store_const",
                "const": not option.default,
                "help": f"{'do not ' * option.default}{purpose}",
            }
        elif option.item:
            details = {"action": "append", "metavar": option.item, "help": f"{purpose} (may be repeated)"}
        elif option.choices:
            details |= {"type": str.upper, "choices": tuple(option.choices)}
        elif isinstance(option.default, float):
            details |= {"type": _positive, "metavar": "NUMBER"}
        group.add_argument(option.flag, dest=option.name, **details)


def _positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number above zero")
    return float(text)


def _duration(text: str) -> float:
    if not 0 <= float(text) <= MAX_SECONDS:
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to {MAX_SECONDS:g} seconds")
    return float(text)


def main(argv: list[str]) -> int:
    """Run one command in this Blender, replacing the open file, and return the exit status."""
    try:
        arguments = build_parser().parse_args(argv)
    except SystemExit as stop:
        return UNUSABLE if stop.code else DONE
    try:
        status, text = _rig(arguments) if arguments.command == "rig" else _execute(arguments)
    except AssetError as error:
        print(f"physics-assets: error: {error}", file=sys.stderr)
        return UNUSABLE
    except Exception as error:
        subject = arguments.out if arguments.command == "rig" else arguments.input.name
        print(f"physics-assets: error: {subject}: unexpected {type(error).__name__}: {error}", file=sys.stderr)
        return UNUSABLE
    _show(text, sys.stdout)
    return status


def _show(text: str, stream: TextIO) -> None:
    # A terminal that cannot show a name must not cost the user the rest.
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def _rig(arguments: argparse.Namespace) -> tuple[int, str]:
    from .addon.library.batch import Batch, summary

    recipe, outcomes = Recipe(arguments.material, arguments.origin, arguments.scale, arguments.up), []
    batch = Batch(arguments.inputs, arguments.out, f".{arguments.to}", recipe, arguments.root, force=arguments.force)
    for number, outcome in enumerate(batch, 1):
        _show(f"[{number}/{len(batch)}] {outcome}", sys.stderr if arguments.json else sys.stdout)
        outcomes.append(outcome)
    text = (
        json.dumps({"files": [each.as_dict() for each in outcomes]}, indent=2) if arguments.json else summary(outcomes)
    )
    return UNUSABLE if any(each.status == "failed" for each in outcomes) else DONE, text


def _execute(arguments: argparse.Namespace) -> tuple[int, str]:
    import bpy

    from . import register as register_extension
    from .addon.exchange import headless
    from .io.common.documents import input_format_of

    if arguments.command == "convert":
        headless.check_suffix(arguments.output)
        arguments.export_options = _options(arguments, arguments.output, format_of, lambda kind: kind.export_options)
    report = Report()
    with headless.quiet_blender():
        register_extension()
        options = _options(arguments, arguments.input, input_format_of, lambda kind: kind.import_options)
        headless.load(arguments.input, report, **options)
        return arguments.job(bpy.context, arguments, report)


def _options(
    arguments: argparse.Namespace,
    path: Path,
    kind_of: Callable[[Path], Format],
    options_of: Callable[[Format], tuple[Option, ...]],
) -> dict[str, OptionValue]:
    given = {}
    for kind in FORMATS:
        for option in options_of(kind):
            if (value := getattr(arguments, option.name)) is None:
                continue
            if path.suffix.lower() == ".blend" or kind_of(path) is not kind:
                raise AssetError(f"{path.name}: {option.flag} is for {kind.title} files")
            given[option.name] = ",".join(value) if option.item else value
    return given


def _lines(arguments: argparse.Namespace, report: Report, *more: str) -> str:
    return "\n".join([*(map(str, report) if arguments.all else folded_lines(report)), *more])


def _convert(_context: "Context", arguments: argparse.Namespace, report: Report) -> tuple[int, str]:
    from .addon.exchange import headless

    headless.save(arguments.output, report, **arguments.export_options)
    return DONE, _lines(arguments, report, f"Wrote {arguments.output}")


def _simulate(context: "Context", arguments: argparse.Namespace, report: Report) -> tuple[int, str]:
    from .addon.exchange import headless
    from .addon.preview.tools.recording import record_trajectory

    trajectory = record_trajectory(context, arguments.seconds, report, arguments.engine)
    lines = [f"Simulated {len(trajectory['bodies'])} bodies for {arguments.seconds:g} s"]
    for body in trajectory["bodies"]:
        start, end = body["position"][0], body["position"][-1]
        place = ", ".join(f"{each:.3f}" for each in end)
        lines.append(f"  {body['name']}: {body['mass']:.6g} kg, moved {math.dist(start, end):.3f} m to ({place})")
    if arguments.trajectory:
        headless.save_json(arguments.trajectory, trajectory)
        lines.append(f"Wrote {arguments.trajectory}")
    return DONE, _lines(arguments, report, *lines)


def _compare(context: "Context", arguments: argparse.Namespace, report: Report) -> tuple[int, str]:
    from .addon.preview.comparisons import last_comparisons
    from .addon.preview.tools.comparing import compare
    from .addon.preview.tools.jobs import finish

    status = ERRORS_FOUND if finish(compare(context, arguments.engine, arguments.seconds, report)) else DONE
    comparison = last_comparisons()[context.scene.session_uid].comparison
    if arguments.json:
        found = {
            "engine": arguments.engine,
            "seconds": comparison.seconds,
            "agrees": not comparison.faults,
            "chaotic": len(comparison.faults) < len(comparison.differences),
            "verdict": comparison.verdict(),
            "differences": [each.as_dict() for each in comparison.differences],
            "report": [vars(entry) for entry in report],
        }
        return status, json.dumps(found, indent=2)
    return status, _lines(arguments, report, *map(str, comparison.faults), comparison.verdict())


def _check(context: "Context", arguments: argparse.Namespace, report: Report) -> tuple[int, str]:
    from .addon.checking.imports import findings_from_report
    from .addon.checking.scene_checks import check_scene
    from .model.checks.findings import folded, folded_text

    findings = findings_from_report(report) + check_scene(context, simulate_seconds=arguments.simulate)
    errors = sum(finding.level == "error" for finding in findings)
    if arguments.json:
        listed = [finding.as_dict() for finding in findings]
        text = json.dumps({"errors": errors, "warnings": len(findings) - errors, "findings": listed}, indent=2)
    else:
        rows = map(str, findings) if arguments.all else map(folded_text, folded(findings))
        text = "\n".join([*rows, f"Errors: {errors}. Warnings: {len(findings) - errors}."])
    return ERRORS_FOUND if errors else DONE, text


def _info(context: "Context", arguments: argparse.Namespace, report: Report) -> tuple[int, str]:
    from .addon.scene.reader import read_scene
    from .model.analysis.summary import summarize, summary_text

    summary = summarize(read_scene(context, report=report, physics_only=True).asset)
    if arguments.json:
        return DONE, json.dumps(summary | {"report": [vars(entry) for entry in report]}, indent=2)
    return DONE, _lines(arguments, report, summary_text(summary))


def run() -> None:
    """The `physics-assets` program."""
    try:
        sys.exit(main(sys.argv[1:]))
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(UNUSABLE)
    finally:
        if "bpy" in sys.modules:
            from .addon.exchange import headless

            headless.close()


def _new_command() -> object:
    import bpy

    return bpy.utils.register_cli_command("physics_assets", main)


def register() -> None:
    from .addon.runtime import state

    state(_new_command)


def unregister() -> None:
    import bpy

    from .addon.runtime import state

    bpy.utils.unregister_cli_command(state(_new_command))
