import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from scipy.sparse import diags

import deuteron
from deuteron import orbit, shell, sparse


@pytest.fixture(autouse=True)
def hears_ctrl_c():
    """A shell starts its background jobs with the signal ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def press_ctrl_c(status):
    """From another thread, which can run only because the call has released the GIL."""
    thread = threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT))
    thread.start()
    thread.join()


def test_ctrl_c_leaves_a_checkpoint_of_the_shell_model():
    options = {"states": 30, "tolerance": 1e-12, "checkpoint": "saved"}
    with pytest.raises(KeyboardInterrupt):
        shell.solve("Si28", progress=press_ctrl_c, **options)
    with pytest.raises(ValueError, match="exists"):
        shell.solve("Si28", **options)
    assert shell.solve("Si28", states=1, tolerance=0.01, resume="saved", progress=False).labels == ["0+"]
    assert shell.solve("O18", checkpoint="saved", force=True).converged


def test_resume_true_goes_on_from_the_checkpoint_if_there_is_one():
    options = {"checkpoint_interval": 0, "resume": True}
    for run in (
        lambda: shell.solve("Ne20", checkpoint="shell", **options),
        lambda: orbit.run(orbit.read_case(), end={"time_s": 1e-5}, batch=500, checkpoint="orbit", **options),
    ):
        with pytest.warns(UserWarning, match="no checkpoint") as caught:
            run()
        assert caught[0].filename == __file__
        run()
    with pytest.raises(ValueError, match="needs the checkpoint"):
        shell.solve("Ne20", resume=True)


def test_a_start_may_be_a_stored_result():
    first = shell.solve("Ne20", states=2)
    first.save("first")
    assert shell.solve("Ne20", states=2, start="first").energies == pytest.approx(first.energies)
    with pytest.raises(ValueError, match="nucleus"):
        shell.solve("Ne22", start="first")


def test_ctrl_c_ends_what_would_take_hours():
    line = sparse.BlockMatrix(diags([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(10**5, 10**5)), 1)
    with pytest.raises(KeyboardInterrupt):
        line.solve(np.ones(10**5), "cg", max_iterations=10**9, preconditioner="none", progress=press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        orbit.run(orbit.read_case(), plasma=None, end={"time_s": 100}, progress=press_ctrl_c)
    calcium = shell.solve("Ca48", states=1, progress=False)
    with pytest.raises(KeyboardInterrupt):
        shell.strength(calcium, op="GT", daughter="Sc48", steps=5000, progress=press_ctrl_c)


def ground_state(nucleus):
    return shell.solve(nucleus, states=1, progress=False).energies[0]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_get_threads_of_their_own():
    deuteron.set_threads(2)
    expected = ground_state("Mg24")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(ground_state, ["Mg24"]).get(120) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_during_a_solve_can_use_the_model():
    model = shell.Model("Si28", states=4, tolerance=1e-7, moments=False)
    context, begun, forked = multiprocessing.get_context("fork"), threading.Event(), threading.Event()

    def hold(status):
        begun.set()
        forked.wait()

    thread = threading.Thread(target=lambda: model.solve(progress=hold))
    thread.start()
    assert begun.wait(120)
    child = context.Process(
        target=lambda: sys.exit(model.solve(progress=False).labels[0] != "0+"), daemon=True
    )
    child.start()
    forked.set()
    thread.join()
    child.join(120)
    assert child.exitcode == 0


def test_sigterm_ends_the_process_after_a_checkpoint():
    script = """
import os, signal
from deuteron import shell
leave = lambda status: os.kill(os.getpid(), signal.SIGTERM)
shell.solve("Si28", states=30, tolerance=1e-12, checkpoint="saved", progress=leave)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGTERM
    assert shell.solve("Si28", states=1, tolerance=0.01, resume="saved", progress=False).labels == ["0+"]
