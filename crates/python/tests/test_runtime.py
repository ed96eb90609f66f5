import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from deuteron import devices
from deuteron.runtime import ConstantTable, Device
from deuteron.tally import Axis, Tally

needs_dlpack_1 = pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs NumPy 2.1")
device = Device("emulated")
scale = device.compile(
    "__global__ void scale(const float* x, Array<float> y, u8 by) { y[threadIdx.x] = by * x[threadIdx.x]; }",
    "scale",
    checked=True,
)


def test_memory_is_shared_without_a_copy_and_outlives_its_owner():
    x, y = np.arange(4, dtype=np.float32), device.zeros((2, 2), np.float32)
    x.flags.writeable = False
    scale(1, 4, x, y, 3)
    view = np.from_dlpack(y)
    scale(1, 4, y, y, 2)
    del y
    gc.collect()
    assert_array_equal(view, [[0, 6], [12, 18]])


@needs_dlpack_1
def test_numpy_gets_a_copy_when_it_asks_for_one():
    array = device.array([1.0, 2.0])
    for copy in np.from_dlpack(array, copy=True), np.asarray(array, "f4"):
        assert_array_equal(copy, [1, 2])
        assert not np.shares_memory(copy, np.from_dlpack(array, device="cpu"))


@needs_dlpack_1
def test_a_kernel_does_not_write_to_a_copy():
    class Copying:
        def __dlpack__(self, **options):
            return np.zeros(4, np.float32).__dlpack__(**options | {"copy": True})

        def __dlpack_device__(self):
            return 1, 0

    scale(1, 4, Copying(), np.zeros(4, np.float32), 1)
    with pytest.raises(ValueError, match="read-only"):
        scale(1, 4, Copying(), Copying(), 1)


class Lender:
    """Speaks only DLPack, as it was before version 1.0."""

    def __init__(self, array, **options):
        self.array, self.options = array, options

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(**self.options)

    def __dlpack_device__(self):
        return 1, 0


def test_a_producer_without_max_version_is_accepted():
    x, y = np.arange(4, dtype=np.float32), np.zeros(4, np.float32)
    scale(1, 4, Lender(x), Lender(y), 2)
    assert_array_equal(y, 2 * x)
    assert_array_equal(device.array(Lender(x)).numpy(), x)
    scale(1, 4, Lender(device.array(x), max_version=(1, 0), copy=True), y, 3)
    assert_array_equal(y, 3 * x)


def test_values_convert_rightly_or_are_refused():
    assert device.array([0, 255], np.uint8).numpy().tolist() == [0, 255]
    assert device.array([0.1, -np.inf], np.float32).numpy().tolist() == [np.float32(0.1), -np.inf]
    for values, dtype in [([2**40], "i4"), ([-1], "u8"), ([2**63], "i8"), ([1e39], "f4"), ([1e39j], "c8")]:
        with pytest.raises(OverflowError, match="wider dtype"):
            device.array(values, dtype)
    with pytest.raises(TypeError):
        device.array([0.5], np.int32)
    with pytest.raises(OverflowError):
        ConstantTable(np.zeros(1, np.int8)).set([300])
    with pytest.raises(OverflowError, match="float"):
        device.compile("__global__ void take(float) {}", "take")(1, 1, 1e39)


def test_a_constant_in_fortran_order_is_refused():
    columns = np.asfortranarray([[1.0, 2.0], [3.0, 4.0]])
    source, out = "__global__ void second(double* out) { *out = a[1]; }", np.zeros(1)
    for use in (
        ConstantTable,
        ConstantTable(np.zeros(4)).set,
        lambda a: device.compile(source, "second", {"a": a}),
    ):
        with pytest.raises(ValueError, match="ravel"):
            use(columns)
    device.compile(source, "second", {"a": columns.ravel("F")})(1, 1, out)
    assert out == 3


COUNTER = """
    __device__ int count;
    __global__ void bump() { atomicAdd(&count, STEP); }
    namespace io { __global__ void read(int* out) { *out = count; } }
    template <int N> __global__ void set() { count = N; }
"""


def test_the_kernels_of_one_source_share_its_variables():
    own, out = Device("emulated"), np.zeros(1, np.int32)
    own.compile(COUNTER, "bump", {"STEP": 2})(1, 3)
    for step, expected in (2, 6), (1, 0):
        own.compile(COUNTER, "io::read", {"STEP": step})(1, 1, out)
        assert out == expected
    with pytest.raises(ValueError, match="together"):
        own.compile(COUNTER, "set<7>", {"STEP": 2})
    seven, read = own.compile(COUNTER, ["set<7>", "io::read"], {"STEP": 2})
    seven(1, 1)
    read(1, 1, out)
    assert out == 7


def test_kernels_share_variables_beside_a_makers_header_and_a_kernel_that_is_left_out():
    own, out = Device("emulated"), np.zeros(1, np.int32)
    source = "#ifdef DEUTERON_CUDA\n#include <cub/cub.cuh>\n__global__ void gone() {}\n#endif\n" + COUNTER
    own.compile(source, "bump", {"STEP": 2})(1, 3)
    own.compile(source, "io::read", {"STEP": 2})(1, 1, out)
    assert out == 6


@pytest.mark.parametrize("include", ['#include "{}"', '#define FILE "{}"\n#include FILE'])
def test_a_changed_include_is_compiled_again(tmp_path, include):
    header, out = tmp_path / "value.h", np.zeros(1, np.int32)
    source = (
        include.format(header)
        + "\n__device__ int base;\n__global__ void get(int* out) { *out = base + VALUE; }"
    )
    for value in 1, 2:
        header.write_text(f"constexpr int VALUE = {value};")
        device.compile(source, "get")(1, 1, out)
        assert out == value


@pytest.mark.parametrize("dtype", ["i1", "u2", ">i4", "u8", "f4", ">f8", "c8", "c16"])
def test_arrays_come_back_as_they_were(dtype):
    values = np.arange(24).reshape(2, 3, 4).astype(dtype).T[::2]
    assert_array_equal(device.array(values).numpy(), values)
    assert device.array(values[:0]).numpy().shape == (0, 3, 2)


def test_what_would_be_misread_is_refused():
    x, frozen = np.zeros(4, np.float32), np.broadcast_to(np.zeros(4, np.float32), 4)
    for arguments, kind in [
        ((np.zeros(8, np.float32)[::2], x, 1), ValueError),
        ((np.zeros((2, 2), np.float32, order="F"), x, 1), ValueError),
        ((np.zeros(4), x, 1), ValueError),
        ((x.astype(">f4"), x, 1), BufferError),
        (([0.0] * 4, x, 1), TypeError),
        ((x, frozen, 1), ValueError),
        ((np.ma.masked_equal(x, 0), x, 1), ValueError),
        ((x, x, 256), OverflowError),
        ((x, x, 0.5), TypeError),
        ((x, x), TypeError),
        ((x, x[:3], 1), IndexError),
    ]:
        with pytest.raises(kind):
            scale(1, 4, *arguments)
    with pytest.raises(RuntimeError, match="kernel.cu:1"):
        device.compile("__global__ void broken() { absent(); }", "broken")


def test_every_kind_of_constant():
    table, out = ConstantTable([1.0, 2.0]), device.zeros(1)
    pack, hits = (
        device.pack(a=((2, 3), "f8", "F"), n=(1, np.int32)),
        Tally([Axis.uniform(2, 0, 2)], quantum=1, device=device),
    )
    source = """#include "tally/hits.h"
        __global__ void mix() {
          double sized[N] = {THIRD};
          if (ON) out[0] = sized[0] + primes[2] * table[1] + a(0, 2);
          n[0]++;
          hits.add(1, 1.5);
        }"""
    constants = {"N": 2, "THIRD": 1 / 3, "ON": True, "primes": [2, 3, 5]}
    mix = device.compile(source, "mix", constants | {"table": table, "out": out, "pack": pack, "hits": hits})
    pack["a"][0, 2] = 100
    pack.upload()
    table.set([0, 7])
    mix(1, 1)
    pack.download()
    assert (out.numpy()[0], pack["n"][0], hits.values.tolist()) == (1 / 3 + 35 + 100, 1, [0, 1])
    assert pack["a"].flags.f_contiguous


def test_a_kernel_needs_to_know_a_tallys_quantum():
    with pytest.raises(ValueError, match="quantum"):
        device.compile("", "none", {"hits": Tally([Axis.uniform(2, 0, 2)], device=device)})


def test_a_file_is_named_by_a_path_or_a_string(tmp_path):
    (path := tmp_path / "seven.cu").write_text("__global__ void seven(int* out) { *out += 7; }")
    out = np.zeros(1, np.int32)
    for name in path, str(path):
        device.compile(name, "seven")(1, 1, out)
    assert out == 14


def test_devices_are_listed_by_name_with_what_they_are_or_lack():
    entries = {entry["device"]: entry for entry in devices()}
    assert entries["cpu"]["available"] and entries["cpu"]["memory_bytes"] > 0
    assert all(entry["model" if entry["available"] else "reason"] for entry in entries.values())
