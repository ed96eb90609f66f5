"""Times Deuteron beside KSHELL or BIGSTICK, whole commands, and checks that their energies agree.

    python peers.py --deuteron BINARY --interactions FOLDER --kshell CHECKOUT Cr48 Si28:10
    python peers.py --deuteron BINARY --interactions FOLDER --bigstick BINARY --threads 16 Cr48
    python peers.py --deuteron BINARY --interactions FOLDER --bigstick BINARY --no-core FILE.snt --nmax 6 Li6

A case is a nucleus of the sd or pf shell, and after a colon the number of states. The folder holds usdb.snt
and gxpf1a.snt for KSHELL, and usdb.int, sd.sps, gx1a.int and fp.sp for BIGSTICK. Deuteron reads the same file
as the peer. KSHELL's checkout has kshell.exe in bin/, and the making of its partitions is not timed.

With --no-core, BIGSTICK gets that file's H for the nucleus, as an .int file whose making is not timed. It has
no Lawson term, which spares it steps and leaves the ground state as it is.

The peers' settings are the fastest found that give every energy to 1e-5 MeV; --set changes them.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ELEMENTS = "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn".split()
# In MeV. Both peers print five decimals.
AGREEMENT = 2e-5


@dataclass
class Shell:
    core: int
    snt: str
    int_file: str
    space: str


SD = Shell(8, "usdb.snt", "usdb.int", "sd.sps")
PF = Shell(20, "gxpf1a.snt", "gx1a.int", "fp.sp")
NO_CORE = Shell(0, "", "force.int", "force.sps")


class Case:
    def __init__(self, text: str) -> None:
        found = re.fullmatch(r"([A-Z][a-z]?)(\d+)(?::(\d+))?", text)
        if not found:
            raise ValueError(text)
        self.name, self.mass, self.states = found[1] + found[2], int(found[2]), int(found[3] or 1)
        protons = ELEMENTS.index(found[1]) + 1
        self.shell = PF if protons >= PF.core else SD if protons >= SD.core else NO_CORE
        self.valence = [protons - self.shell.core, self.mass - protons - self.shell.core]
        # That is known of an even-even ground state. KSHELL can use it, and then so does Deuteron.
        self.has_j_zero = self.states == 1 and not any(count % 2 for count in self.valence)


@dataclass
class Run:
    output: str
    wall: float
    cpu: float
    megabytes: float


def measure(command: list[str], folder: Path, threads: int, answers: str = "") -> Run:
    (folder / "answers").write_text(answers)
    environment = os.environ | {"OMP_NUM_THREADS": str(threads), "OMP_STACKSIZE": "256M"}
    with (
        open(folder / "answers") as stdin,
        open(folder / "out", "w") as out,
        open(folder / "err", "w") as err,
    ):
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdin=stdin, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{command[0]} failed:\n{(folder / 'err').read_text()}")
    return Run((folder / "out").read_text(), wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 976.56)


def deuteron(case: Case, choices: list[str], folder: Path, options: argparse.Namespace) -> Run:
    """The fastest of a few runs, the first of which fills the kernel cache."""
    command = [str(options.deuteron), "shell", "solve", case.name, *choices, "--states", str(case.states)]
    command += [
        "--tolerance",
        "1e-3",
        "--json",
        "--device",
        options.device,
        "--threads",
        str(options.threads),
    ]
    runs = [measure(command, folder, options.threads) for _ in range(options.repeats)]
    return min(runs, key=lambda run: run.wall)


def kshell(case: Case, folder: Path, options: argparse.Namespace) -> tuple[Run, list[float]]:
    partition = [sys.executable, options.kshell / "bin/gen_partition.py", case.shell.snt, "case.ptn"]
    partition += [*map(str, case.valence), "+" if case.shell is SD or case.mass % 2 == 0 else "-"]
    subprocess.run(partition, cwd=folder, input=b"0\n", stdout=subprocess.DEVNULL, check=True)
    settings = {
        "fn_int": f'"{case.shell.snt}"',
        "fn_ptn": '"case.ptn"',
        "mtot": case.mass % 2,
        "hw_type": 1,
        "n_eigen": case.states,
        "n_block": 4,
        "n_restart_vec": case.states + 10,
        "max_lanc_vec": 200 if case.states == 1 else 400,
        "maxiter": 300,
        "is_double_j": case.has_j_zero,
        "mode_lv_hdd": 0,
        "tol": 1e-5,
    } | dict(setting.split("=") for setting in options.set)
    lines = [f"{key} = {value}\n" for key, value in settings.items()]
    (folder / "case.input").write_text("".join(["&input\n", *lines, "&end\n"]))
    run = measure([str(options.kshell / "bin/kshell.exe"), "case.input"], folder, options.threads)
    return run, [float(energy) for energy in re.findall(r"<H>:\s*(\S+)", run.output)]


def write_for_bigstick(case: Case, folder: Path, snt: Path) -> None:
    """From an .snt file with method 10, and the same orbits for both species."""
    rows = [line.split() for line in snt.read_text().splitlines() if line.strip()[:1] not in ("", "!", "#")]
    count = int(rows[0][0])
    orbits = [(int(n), int(ell), int(two_j)) for _, n, ell, two_j, _ in rows[1 : 1 + count]]
    listed = [f"{n} {ell} {two_j / 2} {2 * n + ell}" for n, ell, two_j in orbits]
    (folder / NO_CORE.space).write_text("\n".join(["iso", str(count), *listed, ""]))

    header, *rest = rows[1 + 2 * count :]
    hbar_omega, length = float(header[2]), int(header[0])
    kinetic = {(int(a), int(b)): float(t) * hbar_omega * (1 - 1 / case.mass) for a, b, t in rest[:length]}
    energies = [str(kinetic[a, a]) for a in range(1, 2 * count + 1)]
    lines = ["!xpn", " ".join([str(length + 1 - len(rest)), *energies, "0 0 0"])]
    for a, b, c, d, j, v, recoil in rest[length + 1 :]:
        lines.append(f"{a} {b} {c} {d} {j} 1 {float(v) + float(recoil) * hbar_omega / case.mass:.7f}")
    across = [f"{a} {b} {value:.7f}" for (a, b), value in kinetic.items() if a < b]
    (folder / NO_CORE.int_file).write_text("\n".join([*lines, str(len(across)), *across, ""]))


def bigstick(case: Case, folder: Path, options: argparse.Namespace) -> tuple[Run, list[float]]:
    settings = {"block": "0", "tol": "1e-5"} | dict(setting.split("=") for setting in options.set)
    block, protons, neutrons = int(settings["block"]), *case.valence
    answers = ["ns", "case", Path(case.shell.space).stem, f"{protons} {neutrons}", str(case.mass % 2)]
    if case.shell is NO_CORE:
        write_for_bigstick(case, folder, options.no_core)
        parity = "-" if (case.mass + options.nmax) % 2 else "+"
        answers += [parity, "y", str(options.nmax), "xpn", "force", "end"]
    else:
        answers += ["n"] if case.shell is SD else []
        answers += [Path(case.shell.int_file).stem, f"1 {2 * case.shell.core + 2} {case.mass} 0.3", "end"]
    answers += ["bc", f"{case.states} {block} 100"] if block else ["lc", f"{case.states} 400"]
    # It stops when no wanted energy has moved by more than the tolerance in a step.
    answers += ["0", "1", settings["tol"]]
    run = measure([str(options.bigstick)], folder, options.threads, "\n".join(answers) + "\n")
    table = (folder / "case.res").read_text()
    return run, [float(energy) for energy in re.findall(r"^ +\d+ +(-\d+\.\d{5}) ", table, re.MULTILINE)]


def compare(case: Case, peer: str, options: argparse.Namespace) -> bool:
    shell = case.shell
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [shell.snt] if peer == "KSHELL" else [shell.int_file, shell.space]
        for file in [] if shell is NO_CORE else files:
            (folder / file).symlink_to(options.interactions / file)
        choices = ["-i", shell.snt] + (["--j", "0"] if case.has_j_zero else [])
        if shell is NO_CORE:
            choices = ["-i", str(options.no_core), "--nmax", str(options.nmax)]
        elif peer == "BIGSTICK":
            choices = ["-i", shell.int_file, "--space", shell.space]
        theirs, energies = (kshell if peer == "KSHELL" else bigstick)(case, folder, options)
        ours = deuteron(case, choices, folder, options)
    result = json.loads(ours.output)
    pairs = zip(result["states"], energies, strict=True)
    difference = max(abs(state["energy"] - energy) for state, energy in pairs)
    print(f"{case.name}, dimension {result['dimension']}, states {case.states}, threads {options.threads}")
    for label, run in [(peer, theirs), ("Deuteron", ours)]:
        print(f"  {label:9}{run.wall:10.3f} s wall{run.cpu:10.3f} s CPU{run.megabytes:9.1f} MB")
    ratios = theirs.wall / ours.wall, theirs.cpu / ours.cpu, theirs.megabytes / ours.megabytes
    print("  ratio    {:10.1f}       {:10.1f}      {:9.1f}".format(*ratios))
    print(f"  lowest energy {energies[0]} MeV; they differ by at most {difference:.1e} MeV", flush=True)
    return difference <= AGREEMENT


def absolute(text: str) -> Path:
    return Path(text).absolute()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="+", type=Case)
    parser.add_argument("--deuteron", type=absolute, required=True)
    parser.add_argument("--interactions", type=absolute, required=True)
    peers = parser.add_mutually_exclusive_group(required=True)
    peers.add_argument("--kshell", type=absolute)
    peers.add_argument("--bigstick", type=absolute)
    parser.add_argument("--no-core", type=absolute, help="the .snt file for nuclei of the p shell")
    parser.add_argument("--nmax", type=int, default=6)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", default="cpu", help="Deuteron's")
    parser.add_argument("--repeats", type=int, default=3, help="of Deuteron")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a peer's setting")
    options = parser.parse_args()
    agreed = [compare(case, "KSHELL" if options.kshell else "BIGSTICK", options) for case in options.cases]
    if not all(agreed):
        sys.exit("the energies differ")


if __name__ == "__main__":
    main()
