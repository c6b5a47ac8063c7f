"""The `tinygrad-edu` command. Each subcommand imports only what it needs, to start quickly."""

import argparse
import json
import os
import re
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

from .. import __version__
from ..graph.expression import ALL_FUNCTIONS, build_graph, read_words
from ..support.console import say
from . import homework
lazy from ..viz import draw, explain, step_pictures, step_through
lazy from ..viz.worksheets.sheets import key_path, worksheet
lazy from .demo import write_demo
lazy from .lab import start_lab

EXPRESSIONS = f"""example:
  tinygrad-edu %(command)s "tanh(w*x + b)" w=-3 x=2 b=6.5 -o out.%(suffix)s

An expression has numbers, variables, + - * / ** and the functions
{textwrap.fill(", ".join(ALL_FUNCTIONS), 78, initial_indent="  ", subsequent_indent="  ")}.
Statements name inner nodes: "h = x*y; h + h**2"."""
OPTION = re.compile(r"-h|-o(\S*\.[A-Za-z]{3,4})?|--[a-z]{2,}(=.*)?|--", re.DOTALL)


def main(argv: Sequence[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    parser = make_parser()
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] in (["graph"], ["step"], ["worksheet"]):
        # With a space in front, argparse does not take "-h*x" for an option.
        words = [f" {w}" if w.startswith("-") and not OPTION.fullmatch(w) else w for w in words]
    args, rest = parser.parse_known_args(words)
    if hasattr(args, "words") and not any(word.startswith("-") for word in rest):
        args.words, rest = args.words + rest, []  # variables that follow an option are left over
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        return int(args.run(args) or 0)
    except BrokenPipeError:  # as when piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ValueError, ArithmeticError, OSError, RuntimeError) as error:
        if getattr(args, "json", False):
            print(json.dumps({"ok": False, "error": str(error)}))
        print(f"tinygrad-edu: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("tinygrad-edu: interrupted", file=sys.stderr)
        return 130


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tinygrad-edu", description="Draw, step through and test backpropagation."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, epilog: str = "") -> argparse.ArgumentParser:
        style = argparse.RawDescriptionHelpFormatter
        description = f"{summary[0].upper()}{summary[1:]}."
        return commands.add_parser(
            name, help=summary, description=description, epilog=epilog, formatter_class=style
        )

    demo = command("demo", "write a page with a graph, the stepper and a training replay")
    demo.add_argument("--out", default="out/demo", metavar="DIR", help="default: out/demo")
    demo.add_argument("--no-open", action="store_true", help="do not open a browser")
    demo.set_defaults(run=run_demo)

    live = command("lab", "train and differentiate in a live page, on this package's own engine")
    live.add_argument("--port", type=int, default=8350, help="default: 8350; 0 takes a free one")
    live.add_argument("--no-open", action="store_true", help="do not open a browser")
    live.add_argument("--export", metavar="DIR", help="write it as a static site; this needs npm")
    live.add_argument("--preview", metavar="DIR", help="serve an export, to try it out")
    live.add_argument("--host", default="127.0.0.1", help="in a container, use 0.0.0.0")
    live.add_argument("--public-url", default="", metavar="URL", help="where a proxy shows it")
    live.set_defaults(run=run_lab)

    for name, summary, run, suffix, output in [
        (
            "graph",
            "draw an expression's graph",
            run_graph,
            "svg",
            ".svg, .png, .pdf or .dot; without it, DOT is printed",
        ),
        (
            "step",
            "step through an expression's backward pass",
            run_step,
            "html",
            "an .html page; without it, the steps are printed",
        ),
    ]:
        sub = command(name, summary, EXPRESSIONS % {"command": name, "suffix": suffix})
        sub.usage = "%(prog)s EXPRESSION [NAME=NUMBER ...] [-o FILE]"
        sub.add_argument("words", nargs="*", help=argparse.SUPPRESS)
        sub.add_argument("-o", "--out", metavar="FILE", help=output)
        sub.set_defaults(run=run)
    sub.usage = f"{sub.usage} [--pictures DIR]"
    sub.add_argument("--pictures", metavar="DIR", help="write a PNG of each step, for slides")

    example = 'example:\n  tinygrad-edu worksheet "(w*x + b - y)**2" --versions 3 -o sheet.html'
    example += "\n  tinygrad-edu worksheet --network 2,2,1 --activation sigmoid -o exam.html"
    sheet = command("worksheet", "write a graph with blanks to fill in, and its key", example)
    sheet.usage = "%(prog)s (EXPRESSION [NAME=NUMBER ...] | --network SIZES) [options]"
    sheet.add_argument("--network", metavar="SIZES", help="its inputs and layers, such as 2,2,1")
    sheet.add_argument("--activation", metavar="NAME", help="of the hidden layers (default: relu)")
    sheet.add_argument("--output", metavar="NAME", help="the last layer's (default: linear)")
    sheet.add_argument("--loss", metavar="NAME", help="default: squared_error")
    sheet.add_argument("--rate", type=float, metavar="R", help="of the update (default: 0.1)")
    sheet.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    sheet.add_argument(
        "--versions", type=int, default=1, metavar="N", help="each has other numbers"
    )
    sheet.add_argument(
        "--seed", type=int, default=0, metavar="N", help="for the numbers (default: 0)"
    )
    sheet.add_argument(
        "-o", "--out", default="sheet.html", metavar="FILE", help="default: sheet.html"
    )
    sheet.set_defaults(run=run_worksheet)

    statuses = (
        "exit status: 0 right, 1 wrong, 2 the file could not be loaded\n"
        "The file's definitions are run, with your permissions."
    )
    check = command("check", "test a micrograd-style engine, and say what is wrong", statuses)
    check.add_argument(
        "file",
        nargs="?",
        metavar="FILE[:CLASS]",
        help="a .py file, a notebook or a folder; default: our own engine",
    )
    check.add_argument(
        "--strict",
        action="store_true",
        help="fail on deep graphs, repeated backward() and overflow",
    )
    check.add_argument("--json", action="store_true", help="print the report as JSON")
    check.add_argument("--html", metavar="PAGE", help="also write a page that draws each failure")
    check.add_argument("--rubric", metavar="FILE", help="print a score, and require its checks")
    check.add_argument("--reference", metavar="FILE", help="your solution, to hold the answers to")
    check.add_argument("--gradescope", metavar="PATH", help="also write Gradescope's results file")
    check.add_argument("--seed", type=int, default=0, help="for the random graphs (default: 0)")
    check.set_defaults(run=homework.run_check)

    setting = command(
        "homework", "write a skeleton, a handout and a rubric; nothing is overwritten"
    )
    setting.add_argument("folder", metavar="DIR")
    setting.add_argument("--solution", metavar="FILE", help="also write a solution, outside DIR")
    setting.add_argument("--matrices", action="store_true", help="add a stage on NumPy arrays")
    setting.set_defaults(run=homework.run_homework)

    grade = command("grade", "grade a class, as Canvas, Moodle or Gradescope gives it")
    grade.add_argument("folder", metavar="ZIP_OR_FOLDER")
    grade.add_argument("--reference", metavar="FILE", help="your solution, to hold the answers to")
    grade.add_argument(
        "-o", "--out", default="grades.csv", metavar="FILE", help="default: grades.csv"
    )
    grade.add_argument("--rubric", metavar="FILE", help="default: the one that `homework` writes")
    grade.set_defaults(run=homework.run_grade)
    return parser


def run_demo(args: argparse.Namespace) -> None:
    write_demo(args.out, open_browser=sys.stdout.isatty() and not args.no_open)


def run_lab(args: argparse.Namespace) -> None:
    start_lab(args)


def run_graph(args: argparse.Namespace) -> None:
    root = build_graph(args.words)
    root.backward()
    drawing = draw(root, args.out)
    say(f"wrote {args.out}" if args.out else drawing.source)


def run_step(args: argparse.Namespace) -> None:
    root = build_graph(args.words)
    if args.out:
        step_through(root, args.out)
        say(f"wrote {args.out}")
    if args.pictures:
        say(f"wrote {len(step_pictures(root, args.pictures))} pictures in {args.pictures}")
    if not args.out and not args.pictures:
        say(explain(root))


def run_worksheet(args: argparse.Namespace) -> None:
    question: Any
    if args.network is None:
        question, numbers = read_words(args.words)
    elif re.fullmatch(r"\s*\d{1,6}(\s*[,x-]\s*\d{1,6})+\s*", args.network):
        question = [*map(int, re.findall(r"\d+", args.network))]
        numbers = read_words(["network", *args.words])[1]
    else:
        raise ValueError(f"--network: expected sizes such as 2,2,1, got {args.network[:40]!r}")
    options = {"nonlin": args.activation, "out_nonlin": args.output, "loss": args.loss}
    worksheet(
        question, args.out, versions=args.versions, seed=args.seed, values=numbers, lr=args.rate,
        **options,
    )  # fmt: skip
    say(f"wrote {args.out} and {key_path(args.out)}")
