"""Frames from a camera, of which the latest wins."""

import atexit
import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rushlight import _core
from rushlight._errors import BadInputError, CancelledError, Error, from_status
from rushlight._values import to_value

OnResult = Callable[[Any, list[Any]], object]
OnError = Callable[[Any, Error], object]
OnRelease = Callable[[Any, bool], object]

_CANCEL_INTERVAL = 0.005


class _Listening(threading.local):
    """Whether this thread is within a callback, and so must not wait for one."""

    depth = 0


_listening = _Listening()


class _Callbacks:
    """What the engine calls, with frames by number. Nothing is raised into it."""

    def __init__(
        self,
        results: Callable[[], list[Any]],
        on_result: OnResult,
        on_error: OnError | None,
        on_release: OnRelease | None,
    ) -> None:
        self.frames: dict[int, Any] = {}
        self.unreported: BaseException | None = None
        self.is_closing = False
        self._results = results
        self._on_result = on_result
        self._on_error = on_error
        self._on_release = on_release

    def result(self, number: int) -> None:
        with self._keeping_errors():
            self._on_result(self.frames[number], self._results())

    def failure(self, number: int, status: int, message: bytes) -> None:
        error = from_status(status, message)
        with self._keeping_errors():
            if self._on_error is not None:
                self._on_error(self.frames[number], error)
            elif not (self.is_closing and isinstance(error, CancelledError)):
                raise error

    def release(self, number: int, was_dropped: bool) -> None:
        frame = self.frames.pop(number)
        with self._keeping_errors():
            if self._on_release is not None:
                self._on_release(frame, was_dropped)

    @contextlib.contextmanager
    def _keeping_errors(self) -> Iterator[None]:
        _listening.depth += 1
        try:
            yield
        except BaseException as error:
            self.unreported = self.unreported or error
        finally:
            _listening.depth -= 1


class Stream:
    """Runs a session on the latest frame that was submitted; see `Session.stream`.

    It runs until it is closed. The first error that no callback took is raised by the next
    `flush` or `close`.
    """

    def __init__(
        self,
        session: _core.Session,
        results: Callable[[], list[Any]],
        on_result: OnResult,
        on_error: OnError | None,
        on_release: OnRelease | None,
    ) -> None:
        self._callbacks = _Callbacks(results, on_result, on_error, on_release)
        self._stream = _core.Stream(session, self._callbacks)
        self._session = session
        self._numbers = itertools.count()
        self._users = 0
        self._idle = threading.Condition()
        # Its thread must not call into an interpreter that is ending.
        atexit.register(self._end)

    def submit(self, feeds: Mapping[str, Any], frame: Any = None) -> None:
        """From any thread; it does not wait. The arrays are read until `frame` is released."""
        inputs = to_value(feeds, "The frame's input")
        with self._in_use():
            number = next(self._numbers)
            self._callbacks.frames[number] = frame
            self._stream.submit(inputs, number)
        # Ctrl-C may have struck while a dropped frame was released on this thread.
        if not isinstance(self._callbacks.unreported, Exception):
            self._raise_unreported()

    def flush(self) -> None:
        """Waits until every frame submitted so far is released."""
        with self._in_use():
            self._stream.flush()
        self._raise_unreported()

    def close(self) -> None:
        """Cancels the run under way, and returns when every frame is released."""
        if _listening.depth > 0:
            raise BadInputError("A stream's callback would wait for itself. Close it elsewhere.")
        atexit.unregister(self._end)
        self._end()
        self._raise_unreported()

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _end(self) -> None:
        with self._idle:
            self._callbacks.is_closing = True
            while not self._idle.wait_for(lambda: self._users == 0, _CANCEL_INTERVAL):
                self._session.cancel()  # A flush is waiting for the run.
        self._stream.close()

    @contextlib.contextmanager
    def _in_use(self) -> Iterator[None]:
        with self._idle:
            if self._callbacks.is_closing:
                raise BadInputError("The stream is closed. Open another.")
            self._users += 1
        try:
            yield
        finally:
            with self._idle:
                self._users -= 1
                self._idle.notify_all()

    def _raise_unreported(self) -> None:
        error, self._callbacks.unreported = self._callbacks.unreported, None
        if error is not None:
            raise error
