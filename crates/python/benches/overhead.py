"""What Python adds: to one small call, and to 1,000 solves beside the same from Rust.

cargo build --release --example many_interactions
python overhead.py target/release/examples/many_interactions [INTERACTION]
"""

import subprocess
import sys
import time
import timeit
from collections.abc import Callable

import numpy as np

from deuteron import runtime, shell, sparse, tally

SAMPLES = 1000


def small_calls() -> dict[str, Callable[[], object]]:
    """Each does next to no work, so all of its time is an upper bound on what a call adds."""
    device, x = runtime.Device(), np.ones(4)
    kernel = device.compile("__global__ void touch(double* x, int n) { x[0] = n; }", "touch")
    array, matrix = device.array(x), sparse.BlockMatrix(np.eye(4), block=2)
    sums, interaction = tally.Tally([tally.Axis.uniform(4, 0, 2)]), shell.Interaction(nucleus="Ne20")
    return {
        f"launch a kernel on {device.name}": lambda: kernel(1, 1, array, 3),
        "matrix @ vector": lambda: matrix @ x,
        "fill a tally": lambda: sums.fill(x),
        "set a matrix element": lambda: interaction.set_two_body(1, 1, 1, 1, 0, -2.0),
    }


def perturbed_solves(name: str) -> str:
    """The twin of the Rust example."""
    model = shell.Model("Ne20", name, states=3, moments=False)
    central = model.interaction.elements()["value"]
    indices, start, total = np.arange(1, len(central) + 1), time.perf_counter(), 0.0
    for sample in range(SAMPLES):
        model.interaction.set_elements(central + 0.1 * np.sin(sample * indices))
        total += model.solve().energies[0]
    return f"{time.perf_counter() - start:.3f} s; the mean ground-state energy is {total / SAMPLES:.6f} MeV"


def main(example: str, interaction: str = "msdi") -> None:
    for name, call in small_calls().items():
        print(f"{name:30}{1e6 * min(timeit.repeat(call, number=2000, repeat=5)) / 2000:6.1f} µs")
    print("Rust  ", subprocess.check_output([example, interaction], text=True).strip())
    print("Python", perturbed_solves(interaction))


if __name__ == "__main__":
    main(*sys.argv[1:])
