"""The `uav-planner` command. Each command imports what it needs when it runs, so that the process starts fast."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from uav_planner import __version__
from uav_planner.cli import check, plan
from uav_planner.cli.answer import INTERRUPTED, Answer, failure
from uav_planner.errors import Cancelled, InvalidInput, PlanningError

BROKEN_PIPE = 141  # what a shell reports for SIGPIPE


def process() -> int:
    """`main`, for a process that does nothing else. Searching numba's objects for garbage would take a fifth of it."""
    gc.set_threshold(1_000_000)
    code = main()
    gc.freeze()
    return code


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else list(argv)
    try:
        try:
            return _run(words).show(as_json="--json" in words)
        finally:
            sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush complains
        if isinstance(error, BrokenPipeError):
            return BROKEN_PIPE
        return failure(InvalidInput(f"cannot write the output: {error.strerror}")).show(as_json=False)
    except KeyboardInterrupt:
        return INTERRUPTED


def _run(words: list[str]) -> Answer:
    try:
        args = _parser().parse_args(words)
        answer: Answer = args.run(args)
    except PlanningError as error:
        return failure(error)
    except BrokenPipeError:
        raise
    except OSError as error:
        return failure(InvalidInput(f"{error}; check the file's name, permissions and disk space"))
    except MemoryError:
        return failure(InvalidInput("there is not enough memory for this mission; crop its maps or give it bounds"))
    except KeyboardInterrupt:
        return failure(Cancelled("interrupted"))
    return answer


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidInput(f"{message}; see '{self.prog} --help'")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="uav-planner", description="A global 3D path planner for drones.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, run: object, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        added.set_defaults(run=run)
        return added

    plan.add_arguments(command("plan", plan.run, "plan a mission, and export the path"))
    check.add_arguments(command("check", check.run, "say where a path from anywhere breaks a mission's limits"))

    example = command("example", _example, "write a commented mission to start from")
    example.add_argument("name", metavar="NAME", help="orchard, row_crop, hills or indoor")
    example.add_argument("--out", metavar="DIR", type=Path, default=Path(), help="the folder (default: this one)")

    reproduce = command("reproduce", _reproduce, "run a paper's experiments")
    reproduce.add_argument("paper", choices=("aqgto", "ql_mopso"))
    reproduce.add_argument("--runs", metavar="N", type=int, default=30, help="seeded runs of each (default: 30)")
    reproduce.add_argument("--out", metavar="DIR", type=Path, required=True, help="the folder for tables and figures")

    upload = command("upload", _upload, "send an exported mission to a PX4 vehicle, and read it back")
    upload.add_argument("file", metavar="FILE", type=Path, help="a .plan or .waypoints file")
    upload.add_argument("--url", help="the MAVSDK connection (default: PX4's SITL port on this machine)")
    return parser


def _example(args: argparse.Namespace) -> Answer:
    import shlex

    from uav_planner.io.examples import write_example

    path = write_example(args.name, args.out)
    words = ["uav-planner", "plan", str(path), "--out", str(path.with_suffix(".png"))]
    return Answer(f"wrote {path}; plan it with:\n  {shlex.join(words)}")


def _reproduce(args: argparse.Namespace) -> Answer:
    from uav_planner.experiments import reproduce

    reproduce(args.paper, args.runs, args.out)
    return Answer(f"wrote the runs, tables and figures to {args.out}")


def _upload(args: argparse.Namespace) -> Answer:
    from uav_planner.flight.upload import DEFAULT_URL, upload

    return Answer(upload(args.file, args.url or DEFAULT_URL))
