"""Parse the command line, and turn bad input into one message and status 2."""

import argparse
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from scout.cli import cascade, compare, dashboard, estimate, report, rule, run
from scout.cli.output import printable
from scout.cohorts.cohort import CohortError
from scout.version import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def _parser() -> argparse.ArgumentParser:
    # Abbreviated flags are refused, because a later flag could make one ambiguous.
    parser = _Parser(prog="scout", description=dashboard.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"scout {__version__}")
    dashboard.add_arguments(parser)
    parser.set_defaults(main=dashboard.main)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (run, compare, report, rule, estimate, cascade):
        name, about = module.__name__.rpartition(".")[2], module.__doc__
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(main=module.main)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    for output in (sys.stdout, sys.stderr):
        # A Windows pipe cannot take α, and that is no reason to fail.
        if isinstance(output, io.TextIOWrapper):
            output.reconfigure(errors="backslashreplace")
    try:
        parsed = _parser().parse_args(arguments)
        parsed.main(parsed)
    except CohortError as error:
        flag = f" (--{error.option.replace('_', '-')})" if error.option else ""
        return _refuse(error.problem + flag)
    except (ValueError, ImportError) as error:
        return _refuse(str(error))
    except BrokenPipeError:
        return 1
    except OSError as error:
        cause = f"{error.filename or 'A file'}: {error.strerror or error}"
        return _refuse(f"{cause}. Check the path, and that the disk has room.")
    except KeyboardInterrupt:
        return 130
    return 0


def _refuse(message: str) -> int:
    print(f"scout: {printable(message)}", file=sys.stderr)
    return 2
