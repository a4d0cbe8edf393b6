"""The flags that every timed comparison takes."""

import argparse
from collections.abc import Collection

from bench.catalog import MODELS


def _thread_count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1: each engine reads 0 in its own way")
    return int(text)


def timing_parser(
    module: str, description: str | None, models: Collection[str] = MODELS, *, threads: bool = True
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {module}", description=description)
    parser.add_argument("--models", nargs="+", choices=models, default=list(models))
    if threads:
        parser.add_argument(
            "--threads", nargs="+", type=_thread_count, default=[1, 2], help="default: %(default)s"
        )
    parser.add_argument("--seconds", type=float, default=8, help="of timing (default: %(default)s)")
    return parser
