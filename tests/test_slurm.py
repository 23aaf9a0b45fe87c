"""The job scripts, under a private Slurm cluster of one node with eight CPUs.

The workload crawls for as long as the file `hold` exists, so a test decides when its run may end.
"""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time

import h5py
import numpy
import pytest
from conftest import ROOT, TIMEOUT_SECONDS

JOBS = ROOT / "jobs"
NODE_CPUS = 8
DEPTH = 17

WORKLOAD = """
    #include <spillway.h>
    #if SPW_HOST
    SPW_WORKLOAD("Keeps the leaves of a binary tree, numbered as in a heap.",
                 SPW_INTEGER("--depth", 17, 1, 20, "of the tree"));
    void spw_setup(spw_host *host)
    {
        uint32_t first_leaf = 1U << spw_integer(host, "--depth");
        spw_data(host, "first_leaf", &first_leaf, sizeof first_leaf);
    }
    #else
    #include <unistd.h>
    int usleep(unsigned microseconds);
    SPW_ITEM(node, (uint32_t, number));
    SPW_RESULT(leaf, (uint32_t, number));
    #define SPW_KEEPS 1
    SPW_INLINE void spw_first(spw_context *context, uint64_t index, node *root)
    {
        root->number = 1;
    }
    SPW_INLINE void spw_step(spw_context *context, const node *parent)
    {
        if (access("hold", F_OK) == 0)
            usleep(4000);
        if (access("break", F_OK) == 0)
            spw_fail(context, "broken on purpose", 0);
        leaf kept = {parent->number};
        node left = {2 * parent->number}, right = {2 * parent->number + 1};
        if (parent->number >= *spw_data_of(context, uint32_t, first_leaf)) {
            spw_keep(context, &kept);
        } else {
            spw_push(context, &left);
            spw_push(context, &right);
        }
    }
    #endif
"""
ON_CPU = ("--backend", "cpu", "--threads", "1")
RUN = ("tree.c", *ON_CPU, "-o", "tree.h5")
ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT"}


def free_port_pair():
    while True:
        with socket.socket() as first, socket.socket() as second:
            first.bind(("127.0.0.1", 0))
            port = first.getsockname()[1]
            try:
                second.bind(("127.0.0.1", port + 1))
            except (OSError, OverflowError):
                continue
            return port


@pytest.fixture(scope="module")
def slurm_conf():
    search = f"{os.environ['PATH']}:/usr/sbin"
    for needed in ("munged", "slurmctld", "slurmd", "sbatch"):
        if not shutil.which(needed, path=search):
            assert not os.environ.get("CI"), f"{needed} is not installed"
            pytest.skip(f"needs Slurm's {needed}")
    script = ROOT / "tests/local-slurm"
    settings = {"LOCAL_SLURM_PORT": str(free_port_pair()), "LOCAL_SLURM_CPUS": str(NODE_CPUS)}
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as folder:
        subprocess.run([script, "start", folder], env={"PATH": search, **settings}, check=True)
        yield f"{folder}/slurm.conf"
        subprocess.run([script, "stop", folder], env={"PATH": search}, check=True)


def wait_until(condition, describe):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, describe()
        time.sleep(0.3)


class Slurm:
    def __init__(self, spillway, conf):
        self.spillway = spillway
        self.cwd = spillway.cwd
        self.env = {"SLURM_CONF": conf, "PATH": f"{spillway.program.parent}:{os.environ['PATH']}"}

    def __call__(self, *command, env=None, status=0):
        started = self.spillway.start_command(*command, env={**self.env, **(env or {})})
        return started.wait(status)

    def submit(self, *arguments, options=(), script="spillway.sbatch", ranks=2, env=None):
        options = ("--parsable", "--output=%j.log", f"--ntasks={ranks}", *options)
        return Job(
            self,
            self(
                "sbatch", *options, os.path.relpath(JOBS / script, self.cwd), *arguments, env=env
            ).stdout.strip(),
        )

    def release(self):
        (self.cwd / "hold").unlink()

    def summary(self, output="tree.h5"):
        asked = self.spillway("status", output, "--json", status=None)
        return asked.json if asked.returncode == 0 else {"status": "absent", "steps": 0}

    def assert_exact(self, output="tree.h5", depth=DEPTH):
        summary = self.summary(output)
        assert (summary["status"], summary["steps"]) == ("complete", 2 ** (depth + 1) - 1)
        with h5py.File(self.cwd / output) as file:
            leaves = numpy.sort(file["results"]["number"])
        assert numpy.array_equal(leaves, numpy.arange(2**depth, 2 ** (depth + 1)))


class Job:
    def __init__(self, slurm, number):
        self.slurm = slurm
        self.number = number

    def fields(self):
        shown = self.slurm("scontrol", "show", "job", self.number).stdout
        return dict(re.findall(r"(\w+)=(\S*)", shown))

    def log(self):
        path = self.slurm.cwd / f"{self.fields()['JobId']}.log"
        return path.read_text() if path.exists() else ""

    def wait_for(self, **wanted):
        """Waits for these fields, and fails if the job ends without them."""

        def reached():
            fields = self.fields()
            if wanted.items() <= fields.items():
                return True
            assert fields["JobState"] not in ENDED or self.is_queued(), f"{fields}\n{self.log()}"
            return False

        wait_until(reached, self.log)

    def is_queued(self):
        """True until the job's processes are gone, and afterwards if it was requeued."""
        return self.number in self.slurm("squeue", "-h", "--array", "-o", "%i").stdout.split()

    def wait_for_steps(self, beyond=0, output="tree.h5"):
        def stepping():
            assert self.is_queued(), self.log()
            summary = self.slurm.summary(output)
            return summary["status"] == "running" and summary["steps"] > beyond

        wait_until(stepping, self.log)

    def wait_for_requeue(self, restarts):
        self.wait_for(JobState="PENDING", Restarts=str(restarts))

    def hurry(self):
        """Spares the wait that Slurm puts before a requeued job."""
        time.sleep(1)  # a credential from the second in which the last was revoked is refused
        self.slurm("scontrol", "update", f"JobId={self.number}", "StartTime=now", status=None)

    def warn(self):
        self.slurm("scancel", "--batch", "--signal=USR1", self.number)

    def end(self):
        """Waits until the job has left the queue, and gives its state, status and restarts."""
        wait_until(lambda: not self.is_queued(), self.log)
        fields = self.fields()
        print(self.log())
        return fields["JobState"], int(fields["ExitCode"].split(":")[0]), int(fields["Restarts"])


@pytest.fixture
def slurm(slurm_conf, spillway, write_workload):
    write_workload(WORKLOAD, "tree.c")
    (spillway.cwd / "hold").touch()
    cluster = Slurm(spillway, slurm_conf)
    yield cluster
    cluster("scancel", "--me")
    wait_until(lambda: not cluster("squeue", "-h").stdout, lambda: "jobs are left")


def test_a_run_is_carried_through_three_allocations(slurm):
    job = slurm.submit(*RUN, options=["--time=1"])
    job.wait_for_requeue(1)
    first = slurm.summary()
    assert first["status"] == "stopped"
    assert "the time limit came before" not in job.log()

    job.hurry()
    job.wait_for_steps(beyond=first["steps"])
    job.warn()
    job.wait_for_requeue(2)
    assert slurm.summary()["steps"] > first["steps"] > 0

    slurm.release()
    job.hurry()
    assert job.end() == ("COMPLETED", 0, 2)
    assert re.findall(r"allocation (\d)", job.log()) == ["1", "2", "3"]
    slurm.assert_exact()


def test_a_job_that_slurm_ends_at_its_time_limit_is_requeued(slurm):
    job = slurm.submit(*RUN, options=["--time=30"])
    job.wait_for_steps()
    slurm("scontrol", "update", f"JobId={job.number}", "EndTime=now+1")
    job.wait_for_requeue(1)
    assert "the time limit came before" in job.log()
    slurm.release()
    slurm("scontrol", "update", f"JobId={job.number}", "TimeLimit=30")
    job.hurry()
    assert job.end() == ("COMPLETED", 0, 1)
    slurm.assert_exact()


def test_a_preempted_job_finishes(slurm):
    job = slurm.submit(*RUN, ranks=3)
    job.wait_for_steps()
    slurm("sbatch", "--partition=urgent", f"--ntasks={NODE_CPUS}", "--wrap=true")
    job.wait_for_requeue(1)
    assert slurm.summary()["steps"] > 0
    slurm.release()
    job.hurry()
    assert job.end() == ("COMPLETED", 0, 1)
    slurm.assert_exact()


def test_a_job_that_leaves_within_its_grace_time_is_requeued(slurm):
    slurm("scontrol", "update", "PartitionName=main", "GraceTime=600")
    try:
        test_a_preempted_job_finishes(slurm)
    finally:
        slurm("scontrol", "update", "PartitionName=main", "GraceTime=0")


def test_a_cancelled_job_stays_cancelled_and_resumes_by_hand(slurm, spillway):
    job = slurm.submit(*RUN)
    job.wait_for_steps()
    slurm("scancel", job.number)
    state, _, restarts = job.end()
    assert (state, restarts) == ("CANCELLED", 0)
    summary = slurm.summary()
    assert summary["status"] == "stopped"
    assert summary["steps"] > 0
    slurm.release()
    spillway("resume", "tree.h5", *ON_CPU, ranks=3)
    slurm.assert_exact()


def test_spillway_stop_ends_the_job_and_the_same_command_continues(slurm, spillway):
    job = slurm.submit(*RUN)
    job.wait_for_steps()
    spillway("stop", "tree.h5")
    assert job.end() == ("FAILED", 75, 0)
    slurm.release()
    assert slurm.submit(*RUN, ranks=1).end() == ("COMPLETED", 0, 0)
    slurm.assert_exact()


def test_a_failure_is_not_requeued(slurm):
    job = slurm.submit(*RUN, "--checkpoint-every", "0.5s")
    job.wait_for_steps()
    (slurm.cwd / "break").touch()
    assert job.end() == ("FAILED", 1, 0)
    assert "broken on purpose" in job.log()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("tree.c",), "-o FILE.h5"), ((*RUN, "--depth", "99"), "--depth")],
)
def test_wrong_usage_is_not_requeued(slurm, arguments, message):
    job = slurm.submit(*arguments)
    assert job.end() == ("FAILED", 2, 0)
    assert message in job.log()


def test_an_allocation_without_progress_is_not_requeued(slurm, spillway):
    spillway("run", *RUN, "--time-limit", "3s", status=75)
    # A stand-in that is always out of time before its first step.
    stand_in = slurm.cwd / "bin/spillway"
    stand_in.parent.mkdir()
    stand_in.write_text(f'#!/bin/sh\n[ "$1" = run ] && exit 75\nexec "{spillway.program}" "$@"\n')
    stand_in.chmod(0o755)
    job = slurm.submit(*RUN, env={"PATH": f"{stand_in.parent}:{os.environ['PATH']}"})
    assert job.end() == ("FAILED", 1, 0)
    assert "no progress" in job.log()


def test_unconnected_ranks_are_refused(slurm):
    job = slurm.submit(*RUN, env={"SLURM_MPI_TYPE": "none"})
    state, _, restarts = job.end()
    assert (state, restarts) == ("FAILED", 0)
    assert "--mpi=pmix" in job.log()
    assert not (slurm.cwd / "tree.h5").exists()


def test_the_mpirun_form_passes_the_warning_on(slurm):
    job = slurm.submit(*RUN, script="spillway-mpirun.sbatch", env={"HWLOC_COMPONENTS": None})
    job.wait_for_steps()
    job.warn()
    job.wait_for_requeue(1)
    assert slurm.summary()["ranks"] == 2
    slurm.release()
    job.hurry()
    assert job.end() == ("COMPLETED", 0, 1)
    slurm.assert_exact()


def test_a_task_of_an_array_requeues_itself_alone(slurm):
    shutil.copy(slurm.cwd / "tree.c", slurm.cwd / "my $(tree).c")
    line = " ".join(ON_CPU)
    (slurm.cwd / "list").write_text(
        f'\ufeff# depths\r\n"my $(tree).c" {line} --depth 16\r\n\r\ntree.c {line}\r\n'
    )
    array = slurm.submit(
        "list", "-o", "all runs", script="spillway-array.sbatch", options=["--array=1-4"], ranks=1
    )
    tasks = {number: Job(slurm, f"{array.number}_{number}") for number in (1, 2, 3, 4)}
    tasks[2].wait_for_steps(output="all runs/2.h5")
    tasks[4].wait_for_steps(output="all runs/4.h5")
    tasks[4].warn()
    tasks[4].wait_for_requeue(1)
    slurm.release()
    tasks[4].hurry()
    assert [task.end() for task in tasks.values()] == [("COMPLETED", 0, n) for n in (0, 0, 0, 1)]
    assert sorted(os.listdir(slurm.cwd / "all runs")) == ["2.h5", "4.h5"]
    slurm.assert_exact("all runs/2.h5", depth=16)
    slurm.assert_exact("all runs/4.h5")


def test_the_self_test_fails_only_for_want_of_a_gpu_for_each_rank(slurm):
    job = slurm.submit(
        *("queens", "-n", "10"),
        script="spillway-selftest.sbatch",
        ranks=3,
        env={"SPILLWAY_LEAST_EFFICIENCY": 0},
    )
    state, _, _ = job.end()
    failed = set(re.findall(r"^FAILED +(.*)", job.log(), re.MULTILINE))
    assert failed <= {"they run on GPUs", "no two share a GPU"}
    assert state == ("FAILED" if failed else "COMPLETED")
    assert re.search(r"^ok +\d+ items overflow", job.log(), re.MULTILINE)
    assert "ok      3 ranks give the same answer" in job.log()


def test_a_batch_under_srun_stops_on_the_warning_and_continues(slurm):
    (slurm.cwd / "list").write_text("tree.c -o tree.h5\nqueens -n 6\n")
    command = ("srun", "--mpi=pmix", "--ntasks=2", "spillway", "batch", "list", "-o", ".", *ON_CPU)
    running = slurm.spillway.start_command(*command, env=slurm.env)
    running.wait_until(lambda: "solutions 4" in running.stdout)
    slurm("scancel", "--signal=USR1", slurm("squeue", "-h", "-o", "%i").stdout.strip())
    assert "1 complete, 0 failed, 1 stopped" in running.wait(status=75).stdout
    slurm.release()
    assert "2 complete (1 of them already)" in slurm(*command).stdout
    slurm.assert_exact()
