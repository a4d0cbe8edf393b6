"""Calls functions under an older PyTorch, which has what the pinned one lacks.

conda-forge's build of the pinned release has no XNNPACK, which optimize_for_mobile needs, and no
torchaudio to go with it. `make older-torch-env` installs the older one beside this environment.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_SUFFIX = "-older"


def call(function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """The function, its arguments and its result are pickled. A failure is a RuntimeError."""
    if sys.prefix.endswith(_SUFFIX):
        return function(*args, **kwargs)
    worker = _worker()
    assert worker.stdin
    assert worker.stdout
    pickle.dump((function, args, kwargs), worker.stdin)
    worker.stdin.flush()
    try:
        result: R
        result, failure = pickle.load(worker.stdout)
    except EOFError:
        _worker.cache_clear()
        raise RuntimeError(f"PyTorch ended with status {worker.wait()}") from None
    if failure is not None:
        raise RuntimeError(failure)
    return result


@cache
def _worker() -> subprocess.Popen[bytes]:
    """One process serves every call, and ends when this one closes its input."""
    python = Path(sys.prefix + _SUFFIX) / "bin" / "python"
    if not python.exists():
        raise SystemExit(f"{python} is missing. Run `make older-torch-env`.")
    return subprocess.Popen(
        [python, "-W", "ignore", "-m", "bench.older"],
        cwd=Path(__file__).resolve().parent.parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )


def _serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that printing cannot garble a reply
    while True:
        try:
            function, args, kwargs = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        reply: tuple[object, str | None]
        try:
            reply = (function(*args, **kwargs), None)
        except Exception as error:
            reply = (None, str(error))
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
