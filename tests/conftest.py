"""Fixtures for the tests that run the whole program.

    def test_queens(spillway):
        assert spillway.json("run", "queens", "-n", 8, ranks=2)["totals"]["solutions"] == 92
        assert "32" in spillway("run", "queens", "-n", 99, status=2).stderr
        running = spillway.start("run", "queens", "-n", 20, "-o", "q.h5")
        running.wait_until(lambda: (spillway.cwd / "q.h5").exists())
        running.signal(signal.SIGUSR1)
        running.wait(status=75)

spillway        runs the program in tmp_path; see Spillway and Process
write_workload  write_workload(source, name="workload.c") gives the path of a file in tmp_path
shared_data     the folder of public inputs, ../shared/data or $SPILLWAY_DATA; skips without it
has_gpu         whether the program sees a GPU
program         the program's path, build/spillway or $SPILLWAY
environment     the program's environment, with one compile cache for all the tests

Tests marked `gpu` skip without a GPU, and tests marked `slow` run only with --slow.
"""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
import textwrap
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

# Ends a hung test. Sanitizers on a busy machine can make a run twenty times slower.
TIMEOUT_SECONDS = 180
POLL_SECONDS = 0.02

# Unlike any status of the program's own, so that a report never passes for an expected failure.
SANITIZER_STATUS = 99

MPIRUN = [os.environ.get("MPIRUN", "mpirun"), "--oversubscribe", "--bind-to", "none"]

SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_orte_execute_quiet": "1",
    # Ranks talk through shared memory only. Open MPI 5 takes "vader" as another name for "sm".
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # mpirun passes SIGUSR1 on only if no OpenCL driver has taken it over.
    "HWLOC_COMPONENTS": "-opencl",
    # The CUDA driver maps memory into AddressSanitizer's shadow gap.
    "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:protect_shadow_gap=0:allocator_may_return_null=1",
    "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
    # Open MPI has no frame pointers, so only the slow unwinder can tell its leaks from ours.
    "LSAN_OPTIONS": f"suppressions={ROOT}/tests/open-mpi.supp:print_suppressions=0"
    ":fast_unwind_on_malloc=0",
}


class Process:
    """A command that was started: `stdout` and `stderr` so far, and `returncode` once it ends."""

    def __init__(self, command, cwd, env, stdin=None):
        self.command = [str(word) for word in command]
        self._folder = tempfile.TemporaryDirectory()
        self._streams = Path(self._folder.name)
        (self._streams / "in").write_text(stdin or "")
        with (
            open(self._streams / "in") as given,
            open(self._streams / "out", "w") as out,
            open(self._streams / "err", "w") as err,
        ):
            self._process = subprocess.Popen(
                self.command,
                cwd=cwd,
                env=env,
                stdin=given,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        self.pid = self._process.pid

    @property
    def stdout(self):
        return (self._streams / "out").read_bytes().decode(errors="replace")

    @property
    def stderr(self):
        return (self._streams / "err").read_bytes().decode(errors="replace")

    @property
    def returncode(self):
        return self._process.poll()

    @property
    def json(self):
        return json.loads(self.stdout)

    def __str__(self):
        return f"$ {shlex.join(self.command)}\n{self.stdout[-4000:]}{self.stderr[-8000:]}"

    def pids(self):
        """The live processes of the command's session: itself and all that it started."""
        found = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                state, _, _, session = stat.read_text().rpartition(")")[2].split()[:4]
                if int(session) == self.pid and state != "Z":
                    found.append(int(stat.parent.name))
        return sorted(found)

    def rank_pids(self):
        """The processes that mpirun has started so far, in order of rank."""
        ranks = {}
        for pid in self.pids():
            with contextlib.suppress(OSError):
                for setting in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
                    name, _, value = setting.partition(b"=")
                    if name == b"OMPI_COMM_WORLD_RANK":
                        ranks.setdefault(int(value), pid)
        return [pid for _, pid in sorted(ranks.items())]

    def signal(self, number):
        """Signals the command itself, which with `ranks` is mpirun."""
        self._process.send_signal(number)

    def kill(self):
        """Kills the command and all that it started, and waits until they are gone."""
        while pids := self.pids():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(POLL_SECONDS)
        self._process.wait()

    def wait_until(self, condition, timeout=TIMEOUT_SECONDS):
        """Waits for `condition()` to hold, and fails if the command ends first."""
        deadline = time.monotonic() + timeout
        while True:
            ended = self.returncode is not None
            if result := condition():
                return result
            assert not ended, f"ended too early, with status {self.returncode}\n{self}"
            assert time.monotonic() < deadline, f"still waiting after {timeout} s\n{self}"
            time.sleep(POLL_SECONDS)

    def wait(self, status=0, timeout=TIMEOUT_SECONDS):
        """Waits for the end. `status` is the exit status expected, a tuple of them, or None."""
        try:
            self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            pytest.fail(f"still running after {timeout} s\n{self}")
        assert self.returncode != SANITIZER_STATUS, f"a sanitizer found a fault\n{self}"
        if status is not None:
            expected = status if isinstance(status, tuple) else (status,)
            assert self.returncode in expected, f"status {self.returncode}, not {status}\n{self}"
        return self

    def close(self):
        self.kill()
        self._folder.cleanup()


class Spillway:
    """Runs the program. What is still running when the test ends is killed."""

    def __init__(self, program, environment, cwd):
        self.program = program
        self.environment = environment
        self.cwd = cwd
        self._started = []

    def start_command(self, *command, env=None, cwd=None, stdin=None):
        """Starts any command. `env` adds to the environment, and a value of None takes away."""
        merged = {**self.environment, **(env or {})}
        settings = {name: str(value) for name, value in merged.items() if value is not None}
        self._started.append(Process(command, cwd or self.cwd, settings, stdin))
        return self._started[-1]

    def start(self, *arguments, ranks=None, prefix=(), **options):
        """Starts the program: alone, or `ranks` of it under mpirun, each through `prefix`."""
        launcher = [*MPIRUN, "-np", ranks] if ranks else []
        return self.start_command(*launcher, *prefix, self.program, *arguments, **options)

    def __call__(self, *arguments, status=0, timeout=TIMEOUT_SECONDS, **options):
        """Runs the program to its end. The options are those of `start` and `Process.wait`."""
        return self.start(*arguments, **options).wait(status, timeout)

    def json(self, *arguments, **options):
        """Runs the program with --json, and gives the object that it prints."""
        return self(*arguments, "--json", **options).json

    def close(self):
        for process in self._started:
            process.close()


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(items):
    """The Slurm tests mostly sleep, so they start first and the others run beside them."""
    items.sort(key=lambda item: item.path.name != "test_slurm.py")


@pytest.fixture(autouse=True)
def _obey_marks(request):
    if request.node.get_closest_marker("slow") and not request.config.getoption("--slow"):
        pytest.skip("runs only with --slow")
    if request.node.get_closest_marker("gpu") and not request.getfixturevalue("has_gpu"):
        pytest.skip("needs a GPU")


@pytest.fixture(scope="session")
def program():
    path = Path(os.environ.get("SPILLWAY", ROOT / "build/spillway")).resolve()
    assert path.is_file(), f"{path} is not built; run ./quickstart test, or set SPILLWAY"
    return path


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """Set SPILLWAY_CACHE to keep the compile cache from one session to the next."""
    session = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        session = session.parent
    # Inside a real job, the runs of the tests must not take themselves for the job's own.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SLURM")}
    return {**SETTINGS, "SPILLWAY_CACHE": str(session / "cache"), **inherited}


@pytest.fixture
def spillway(program, environment, tmp_path):
    with contextlib.closing(Spillway(program, environment, tmp_path)) as runner:
        yield runner


@pytest.fixture(scope="module")
def module_spillway(program, environment, tmp_path_factory):
    """Like `spillway`, for fixtures that make one run for all the tests of a file."""
    with contextlib.closing(
        Spillway(program, environment, tmp_path_factory.mktemp("run"))
    ) as runner:
        yield runner


@pytest.fixture(scope="session")
def has_gpu(program, environment):
    with contextlib.closing(Spillway(program, environment, ROOT)) as runner:
        return bool(runner.json("devices")["gpus"])


@pytest.fixture
def write_workload(tmp_path):
    def write(source, name="workload.c"):
        path = tmp_path / name
        path.write_text(textwrap.dedent(source).lstrip("\n"))
        return path

    return write


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("SPILLWAY_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip("needs the public inputs; set SPILLWAY_DATA to their folder")
    return folder.resolve()
