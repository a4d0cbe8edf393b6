"""Makes each peer's own file of a model, once, in a process whose failure ends nothing else."""

import subprocess
import sys
from pathlib import Path

from bench.catalog import EVERY_MODEL, ROOT, Model
from bench.peers import PEERS
from bench.peers.peer import Peer, failure_note

_MOST_SECONDS = 900


def ensure_converted(peer: Peer, model: Model, onnx: Path) -> Path | None:
    """None if the peer's converter fails. What it printed is then in the file's failure note."""
    file = peer.file_for(model, onnx)
    if peer.converter is None:
        return file
    note = failure_note(file)
    stamp = file.with_name(f"{file.name}.stamp")
    recipe = f"{peer.version()} {model.expected_path.stat().st_mtime_ns}"
    if not stamp.exists() or stamp.read_text() != recipe:
        file.parent.mkdir(exist_ok=True)
        file.unlink(missing_ok=True)
        print(f"Converting {model.name} for {peer.engine.title}", file=sys.stderr)
        command = [sys.executable, "-m", __name__, peer.distribution, model.name, str(onnx)]
        with note.open("w") as log:
            try:
                subprocess.run(command, cwd=ROOT, stdout=log, stderr=log, timeout=_MOST_SECONDS)
            except subprocess.TimeoutExpired:
                log.write(f"Stopped after {_MOST_SECONDS} s.\n")
        if file.exists():
            note.unlink()
        stamp.write_text(recipe)
    return file if file.exists() else None


def _convert(distribution: str, name: str, onnx: str) -> None:
    from bench.export import making

    peer = next(peer for peer in PEERS if peer.distribution == distribution)
    assert peer.converter
    with making(peer.file_for(EVERY_MODEL[name], Path(onnx))) as draft:
        peer.converter.write(EVERY_MODEL[name], Path(onnx), draft)


if __name__ == "__main__":
    _convert(*sys.argv[1:])
