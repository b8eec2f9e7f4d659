"""The command line: `physics-assets ...` with the bpy module, or `blender --command physics_assets ...`.

Exit status: 0 done (warnings allowed), 1 `check` found errors, 2 the input or the arguments cannot be used.
"""

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any

from .model.report import AssetError, Report

DONE, ERRORS_FOUND, UNUSABLE = 0, 1, 2
MAX_SECONDS = 3600.0
USD, COLLADA = "USD", "COLLADA"
# The options that only one format has.
IMPORT_OPTIONS = {"pose_chain": COLLADA, "ignore_unit": COLLADA}
EXPORT_OPTIONS = {
    "meters_per_unit": USD,
    "kilograms_per_unit": USD,
    "up_axis": USD,
    "nested_bodies": USD,
    "resolve_mass": USD,
    "extras": COLLADA,
}

_command: Any = None


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="physics-assets", description="Convert, simulate, check and list physics in .blend, USD and COLLADA files."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, job: Any, purpose: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=purpose)
        sub.set_defaults(job=job)
        sub.add_argument("input", type=Path, metavar="IN", help=".blend, .usd, .usda, .usdc, .usdz, .dae or .zae")
        collada = sub.add_argument_group("COLLADA input")
        collada.add_argument(
            "--pose-chain", type=str.upper, choices=("AUTO", "PHYSX", "STANDARD"), help="which poses to use"
        )
        collada.add_argument("--ignore-unit", action="store_true", default=None, help="read lengths as metres")
        return sub

    convert = command("convert", _convert, "convert by file extension, and print what was dropped or approximated")
    convert.add_argument("output", type=Path, metavar="OUT", help="in any of the same formats")
    usd = convert.add_argument_group("USD output")
    usd.add_argument("--meters-per-unit", type=_positive, metavar="M", help="default: 1")
    usd.add_argument("--kilograms-per-unit", type=_positive, metavar="KG", help="default: 1")
    usd.add_argument("--up-axis", type=str.upper, choices=("Z", "Y"), help="default: Z")
    usd.add_argument(
        "--nested-bodies",
        type=str.upper,
        choices=("AUTO", "UNNEST", "RESET", "KEEP"),
        help="how to write a body under a body",
    )
    usd.add_argument(
        "--resolve-mass", action="store_true", default=None, help="write every body's mass, centre and inertia"
    )
    collada = convert.add_argument_group("COLLADA output")
    collada.add_argument(
        "--no-extras", dest="extras", action="store_false", default=None, help="leave out the PhysX extension"
    )

    simulate = command("simulate", _simulate, "run the preview and print a summary")
    simulate.add_argument("--seconds", type=_duration, default=2.0, metavar="S", help="default: 2")
    simulate.add_argument(
        "--trajectory", type=Path, metavar="OUT.json", help="write each body's pose, 60 times a second"
    )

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
    for sub in (check, info):
        sub.add_argument("--json", action="store_true", help="print JSON")
    return parser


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
        status, text = _execute(arguments)
    except AssetError as error:
        print(f"physics-assets: error: {error}", file=sys.stderr)
        return UNUSABLE
    except Exception as error:
        print(
            f"physics-assets: error: {arguments.input.name}: unexpected {type(error).__name__}: {error}",
            file=sys.stderr,
        )
        return UNUSABLE
    # A terminal that cannot show a name must not cost the user the rest.
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    return status


def _execute(arguments: argparse.Namespace) -> tuple[int, str]:
    import bpy

    from . import register as register_extension
    from .addon import headless

    if arguments.command == "convert":
        headless.check_suffix(arguments.output)
        arguments.export_options = _options(arguments, EXPORT_OPTIONS, arguments.output)
    report = Report()
    with headless.quiet_blender():
        register_extension()
        headless.load(arguments.input, report, **_options(arguments, IMPORT_OPTIONS, arguments.input))
        return arguments.job(bpy.context, arguments, report)


def _options(arguments: argparse.Namespace, known: dict[str, str], path: Path) -> dict[str, Any]:
    from .addon.exchange import COLLADA_SUFFIXES, USD_SUFFIXES

    given = {name: getattr(arguments, name) for name in known if getattr(arguments, name) is not None}
    for name in given:
        if path.suffix.lower() not in (USD_SUFFIXES if known[name] == USD else COLLADA_SUFFIXES):
            flag = "no-extras" if name == "extras" else name.replace("_", "-")
            raise AssetError(f"{path.name}: --{flag} is for {known[name]} files")
    return given


def _lines(report: Report, *more: str) -> str:
    return "\n".join([*map(str, report), *more])


def _convert(_context: Any, arguments: argparse.Namespace, report: Report) -> tuple[int, str]:
    from .addon import headless

    headless.save(arguments.output, report, **arguments.export_options)
    return DONE, _lines(report, f"Wrote {arguments.output}")


def _simulate(context: Any, arguments: argparse.Namespace, report: Report) -> tuple[int, str]:
    from .addon import headless, preview

    trajectory = preview.record_trajectory(context, arguments.seconds, report)
    lines = [f"Simulated {len(trajectory['bodies'])} bodies for {arguments.seconds:g} s"]
    for body in trajectory["bodies"]:
        start, end = body["position"][0], body["position"][-1]
        place = ", ".join(f"{each:.3f}" for each in end)
        lines.append(f"  {body['name']}: {body['mass']:.6g} kg, moved {math.dist(start, end):.3f} m to ({place})")
    if arguments.trajectory:
        headless.save_json(arguments.trajectory, trajectory)
        lines.append(f"Wrote {arguments.trajectory}")
    return DONE, _lines(report, *lines)


def _check(context: Any, arguments: argparse.Namespace, report: Report) -> tuple[int, str]:
    from .addon.checking import check_scene, findings_from_report

    findings = findings_from_report(report) + check_scene(context, simulate_seconds=arguments.simulate)
    errors = sum(finding.level == "error" for finding in findings)
    if arguments.json:
        listed = [finding.as_dict() for finding in findings]
        text = json.dumps({"errors": errors, "warnings": len(findings) - errors, "findings": listed}, indent=2)
    else:
        text = "\n".join([*map(str, findings), f"Errors: {errors}. Warnings: {len(findings) - errors}."])
    return ERRORS_FOUND if errors else DONE, text


def _info(context: Any, arguments: argparse.Namespace, report: Report) -> tuple[int, str]:
    from .addon.scene_reader import read_scene
    from .model.summary import summarize, summary_text

    summary = summarize(read_scene(context, report=report, physics_only=True).asset)
    if arguments.json:
        return DONE, json.dumps(summary | {"report": [vars(entry) for entry in report]}, indent=2)
    return DONE, _lines(report, summary_text(summary))


def run() -> None:
    """The `physics-assets` program."""
    try:
        sys.exit(main(sys.argv[1:]))
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(UNUSABLE)
    finally:
        if "bpy" in sys.modules:
            from .addon import headless

            headless.close()


def register() -> None:
    import bpy

    global _command
    _command = bpy.utils.register_cli_command("physics_assets", main)


def unregister() -> None:
    import bpy

    bpy.utils.unregister_cli_command(_command)
