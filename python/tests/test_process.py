"""Imports, threads, signals and forks. What could end the interpreter has a process of its own."""

import doctest
import importlib
import pkgutil
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gridstep

MODULES = [own.name for own in pkgutil.iter_modules(gridstep.__path__, "gridstep.")]


def output_of(program):
    command = [sys.executable, "-W", "ignore", "-c", textwrap.dedent(program)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.split()


def test_every_call_has_an_example_that_runs():
    for name in ["gridstep", *MODULES]:
        assert doctest.testmod(importlib.import_module(name)).failed == 0
    for module in (gridstep, gridstep.fft):
        calls = [getattr(module, name) for name in module.__all__ if name[0].islower()]
        assert [own for own in calls if ">>>" not in own.__doc__] == []


def test_no_framework_is_imported():
    program = """
        import sys, gridstep
        gridstep.sort([2, 1])
        print(*{"torch", "cupy", "jax", "scipy"} & set(sys.modules))
    """
    assert output_of(program) == []


def test_the_first_call_may_be_compiled():
    pytest.importorskip("torch")
    program = """
        import torch, gridstep
        top = torch.compile(lambda x: gridstep.topk(x, 1)[1], fullgraph=True, backend="aot_eager")
        print(top(torch.tensor([1.0, 5.0, 2.0])).item())
    """
    assert output_of(program) == ["1"]


def test_threads_call_at_once(kind):
    def work(seed):
        x = np.random.default_rng(seed).random((3, 5000 + seed % 2), "f4")
        assert_array_equal(kind.call(gridstep.sort, x), np.sort(x))
        try:
            kind.call(gridstep.solve_tridiagonal, 0, (x + 1) * (seed % 3), 0, x)
        except gridstep.LinAlgError:
            return True
        return False

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(60))) == [seed % 3 == 0 for seed in range(60)]


def test_the_gil_is_released():
    sequence, order = "ACGT" * 3000, []
    is_calling = threading.Event()

    def call():
        is_calling.set()
        gridstep.align(sequence, sequence, match=1, mismatch=-1, gap_open=2, gap_extend=1)
        order.append("call")

    gridstep.devices()
    interval = sys.getswitchinterval()
    # No thread is now made to give the GIL up.
    sys.setswitchinterval(600)
    try:
        thread = threading.Thread(target=call)
        thread.start()
        is_calling.wait()
        order.append("other")
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert order == ["other", "call"]


@pytest.mark.parametrize(
    "call",
    [
        "align('ACGT' * 2**22, 'AGT' * 2**22, match=1, mismatch=-1, gap_open=2, gap_extend=1",
        "shortest_path(eye_array(2**17, k=1), indices=[0] * 2**11, return_predecessors=True",
    ],
    ids=["align", "shortest_path"],
)
def test_ctrl_c_ends_a_call_that_would_take_minutes(backend, call):
    program = f"""
        import os, signal, threading, gridstep
        from scipy.sparse import eye_array
        signal.signal(signal.SIGINT, signal.default_int_handler)
        gridstep.sort([1], device="{backend}")
        threading.Timer(4, os.kill, (os.getpid(), signal.SIGINT)).start()
        signal.alarm(60)
        try:
            gridstep.{call}, device="{backend}")
        except KeyboardInterrupt:
            print(*gridstep.sort([2, 1], device="{backend}"))
    """
    assert output_of(program) == ["1", "2"]


def test_a_forked_child_works_or_raises():
    program = """
        import os, sys, gridstep

        def in_child():
            if os.fork() == 0:
                try:
                    print(*gridstep.sort([2, 1]))
                except RuntimeError as error:
                    print("spawn" in str(error))
                gridstep.release()
                sys.exit()
            assert os.wait()[1] == 0

        in_child()
        gridstep.sort([2, 1])
        in_child()
        print(*gridstep.sort([4, 3]))
    """
    assert output_of(program) == ["1", "2", "True", "3", "4"]
