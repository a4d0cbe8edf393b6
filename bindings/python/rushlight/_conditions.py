"""What an app does to a model that a benchmark's loop does not."""

from dataclasses import dataclass

from rushlight import _core
from rushlight._arguments import real_number, whole_number
from rushlight._errors import BadInputError


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What `Session.bench` and `Session.tune` stage. By default, a tight loop."""

    fps: float | None = None
    """Runs begin at this pace."""
    busy_threads: int = 0
    """So many other threads spin meanwhile."""
    nice: int = 0
    """From 1 to 19, the calls come from a thread of this low priority."""
    cold_cache: bool = False
    """The processor's caches are emptied before each run."""


def core_conditions(conditions: object) -> _core.Conditions:
    asked = Conditions() if conditions is None else conditions
    if not isinstance(asked, Conditions):
        raise BadInputError(f"conditions must be a rushlight.Conditions or None, not {asked!r}.")
    return _core.Conditions(
        real_number(asked.fps, "fps"),
        whole_number(asked.busy_threads, "busy_threads"),
        whole_number(asked.nice, "nice"),
        bool(asked.cold_cache),
    )
