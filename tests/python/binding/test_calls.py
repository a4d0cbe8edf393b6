import gc
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tiny_models import conv_model, pair, unary_model

import rushlight

A, B = pair()


def test_run_gives_a_list_in_the_order_of_the_outputs(model):
    results = model.run({"b": B, "a": A})
    assert type(results) is list
    assert_array_equal(results, [A + B, A * B], strict=False)


def test_a_call_takes_positions_and_names_and_gives_a_tuple(model):
    for results in [model(A, B), model(A, b=B), model(b=B, a=A), model.call("forward", A, B)]:
        assert type(results) is tuple
        assert_array_equal(results, [A + B, A * B])


def test_a_single_output_comes_back_bare():
    assert_array_equal(rushlight.load(unary_model("Relu"))(B), B.clip(0), strict=True)


@pytest.mark.parametrize(
    ("number", "dtype"), [(2.5, "float32"), (7, "int64"), (True, "bool"), (np.int8(3), "int8")]
)
def test_a_number_serves_as_a_tensor(number, dtype):
    result = rushlight.load(unary_model("Identity", [], dtype))(number)
    assert_array_equal(result, np.array(number, dtype), strict=True)


def test_shapes_may_change_between_runs():
    model, peer = rushlight.load(conv_model()), onnxruntime.InferenceSession(conv_model())
    for shape in [(1, 4, 8, 8), (3, 4, 5, 17), (1, 4, 8, 8)]:
        feeds = {"x": np.random.default_rng(1).standard_normal(shape, np.float32)}
        assert_allclose(model.run(feeds), peer.run(None, feeds), atol=1e-3)


def looped():
    items = []
    items.append(items)
    return items


MISTAKES = {
    "unknown name": (lambda m: m.run({"a": A, "bee": B}), "bee"),
    "missing input": (lambda m: m.run({"a": A}), '"b"'),
    "shape": (lambda m: m.run({"a": A, "b": B[:, :2]}), r"\[2,2\]"),
    "type": (lambda m: m(A, B.astype(np.float64)), "float64"),
    "complex": (lambda m: m(A, b=B.astype(np.complex64)), '"b".*complex64'),
    "text": (lambda m: m.run({"a": A, "b": "cat.png"}), '"b"'),
    "none": (lambda m: m.run({"a": A, "b": None}), '"b"'),
    "object": (lambda m: m(A, object()), "Argument 2 is of type object"),
    "huge integer": (lambda m: m(A, 2**64), "64 bits"),
    "endless list": (lambda m: m(A, looped()), "holds itself"),
    "no dict": (lambda m: m.run([A, B]), "dict from names"),
    "number as name": (lambda m: m.run({0: A, 1: B}), "must be a str"),
    "zero in name": (lambda m: m.run({"a": A, "b\0": B}), "zero character"),
    "extra argument": (lambda m: m(A, B, A), "3"),
    "argument twice": (lambda m: m(A, B, a=A), '"a"'),
    "method": (lambda m: m.call("reset_states"), "reset_states"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_and_leaves_the_model_working(mistake, model):
    call, words = MISTAKES[mistake]
    model.run({"a": B, "b": B})  # Nothing of this may stand in for what is missing.
    with pytest.raises(rushlight.Error, match=words):
        call(model)
    assert_array_equal(model.run({"a": A, "b": B})[0], A + B)


@pytest.mark.parametrize("run", [lambda m, x: m(x), lambda m, x: m.run({"x": x})[0]])
@pytest.mark.parametrize("operator", ["Relu", "Identity"])
def test_a_result_outlives_its_input_later_runs_and_the_model(run, operator):
    model, x = rushlight.load(unary_model(operator)), A.copy()
    result = run(model, x)
    x += 1
    run(model, x)
    del model
    gc.collect()
    assert_array_equal(result, A)
    assert result.flags.writeable
    assert not result.flags.owndata, "it is the engine's tensor, not a copy"


def fail_with(model, array):
    with pytest.raises(rushlight.BadInputError):
        model.run({"a": array})


@pytest.mark.parametrize(
    "use",
    [
        lambda m, x: m(x, B),
        lambda m, x: m.run({"a": x, "b": B}),
        lambda m, x: m.profile({"a": x, "b": B}),
        lambda m, x: m.run({"a": A, "b": B}, out={"sum": x}),
        fail_with,
    ],
    ids=["call", "run", "profile", "out", "failure"],
)
def test_no_array_is_kept_after_a_call(use, model):
    array = A.copy()
    alive = weakref.ref(array)
    use(model, array)
    del array
    gc.collect()
    assert alive() is None


def test_out_is_written_in_place_for_that_run_alone(model):
    product = np.zeros_like(A)
    results = model.run({"a": A, "b": B}, out={"product": product})
    assert results[1] is product
    model.run({"a": B, "b": B})
    assert_array_equal(results, [A + B, A * B])


@pytest.mark.parametrize(
    ("out", "words"),
    [
        ({"total": np.zeros_like(A)}, "total"),
        ({"sum": np.zeros((3, 3), np.float32)}, r"\[3,3\]"),
        ({"sum": np.zeros((2, 3))}, "float64"),
        ({"sum": np.zeros((2, 3), np.dtype("f4").newbyteorder())}, "byte-swapped"),
        ({"sum": np.broadcast_to(np.float32(0), (2, 3))}, "read-only"),
        ({"sum": [0.0] * 6}, "not list"),
        ({"sum": A}, "within the addresses"),
        (dict.fromkeys(["sum", "product"], np.zeros_like(A)), "within the addresses"),
    ],
)
def test_an_unfit_out_is_refused(out, words, model):
    with pytest.raises(rushlight.BadInputError, match=words):
        model.run({"a": A, "b": B}, out=out)
    assert_array_equal(model.run({"a": A, "b": B})[0], A + B)


def test_profile_gives_each_step_its_work_and_time():
    steps = rushlight.load(conv_model()).profile({"x": np.ones((1, 4, 32, 32), np.float32)})
    (conv,) = (step for step in steps if step.flops)
    assert (conv.node, conv.operation) == ("stem", "Conv+Relu")
    assert conv.flops == 2 * 4 * 4 * 9 * 32 * 32
    assert conv.duration_ns > 0


def test_threads_that_share_a_model_each_get_their_own_answer(model):
    def work(batch):
        a, b = pair(batch)
        results = [*(model.run({"a": a, "b": b}) for _ in range(20)), model(a, b)]
        return all(np.array_equal(result, [a + b, a * b]) for result in results)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(1000, 1016)))


def lets_other_threads_run(action):
    """With switching off, a waiting thread runs only if `action` gives up the GIL."""
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: ran.append(go.wait()))
    thread.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        for _ in range(2000):
            action()
            if ran:
                return True
        return False
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_loading_and_running_release_the_gil():
    content, x = conv_model(32), np.ones((1, 32, 64, 64), np.float32)
    model = rushlight.load(content, threads=1)
    assert not lets_other_threads_run(lambda: model.inputs)
    assert lets_other_threads_run(lambda: rushlight.load(content, threads=1))
    assert lets_other_threads_run(lambda: model.run({"x": x}))
    assert lets_other_threads_run(lambda: model(x))


EXIT_WHILE_RUNNING = """
import sys, threading, numpy, rushlight
model, started = rushlight.load(sys.stdin.buffer), threading.Event()
def serve(frame=numpy.ones((1, 4, 32, 32), "float32")):
    while True:
        model(frame)
        started.set()
threading.Thread(target=serve, daemon=True).start()
started.wait()
"""


def test_a_program_may_exit_while_a_daemon_thread_runs_a_model(build_dir):
    command = [sys.executable, "-c", EXIT_WHILE_RUNNING]
    done = subprocess.run(
        command, input=conv_model(), cwd=build_dir / "python", capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
