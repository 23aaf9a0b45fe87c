"""The tutorial and the API's page are true: their code compiles, and their commands run."""

import re

import pytest
from conftest import MPIRUN, ROOT
from test_slurm import Job, Slurm, slurm_conf  # noqa: F401

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
API = (ROOT / "docs/workload-api.md").read_text()
BEFORE_SLURM, FROM_SLURM = TUTORIAL.split("## The Slurm job")


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def commands(text):
    """Each command, with the lines that it should print."""
    session = "".join(blocks("console", text)).replace("\\\n", "")
    return [part.splitlines() for part in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]]


@pytest.fixture
def type_in(spillway, write_workload):
    """Saves the tutorial's files, and gives a function that runs a command as its reader would."""
    for name, source in zip(("plain.c", "langford.c"), blocks("c", TUTORIAL), strict=True):
        write_workload(source, name)
    (spillway.cwd / "prefix/share").mkdir(parents=True)
    (spillway.cwd / "prefix/share/spillway").symlink_to(ROOT)
    path = f"{spillway.program.parent}:{spillway.environment['PATH']}"

    def run(command, *lines, **settings):
        env = {"PREFIX": spillway.cwd / "prefix", "PATH": path, **settings}
        started = spillway.start_command("bash", "-c", command, env=env)
        printed = started.wait(75 if "--time-limit" in command else 0).stdout
        for line in lines:
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert re.search(f"^{pattern}$", printed, re.MULTILINE), str(started)
        return printed

    return run


def test_the_workload_is_the_example():
    assert (ROOT / "examples/langford.c").read_text().endswith(blocks("c", TUTORIAL)[1])


def test_commands_up_to_the_job(type_in):
    for command, *lines in commands(BEFORE_SLURM):
        type_in(command.replace("mpirun", " ".join(MPIRUN)), *lines)


def test_the_job_at_a_size_for_two_cores(type_in, spillway, slurm_conf):  # noqa: F811
    text = FROM_SLURM.replace("--ntasks=8 --gpus-per-task=1", "--ntasks=2 --output=%j.log")
    submit, *afterwards = commands(text.replace("-n 20", "-n 12"))
    number = type_in(*submit, SLURM_CONF=slurm_conf).split()[-1]
    Job(Slurm(spillway, slurm_conf), number).wait_for(JobState="COMPLETED")
    for command in afterwards:
        type_in(*command)
    assert spillway.json("status", "l20.h5")["totals"] == {"sequences": 216288}


def test_the_workload_on_the_api_page(spillway, write_workload):
    (source,) = blocks("c", API)
    assert "3 coins, 3 of them 21s" in spillway("run", write_workload(source)).stdout


def test_the_api_page_names_every_call():
    headers = [ROOT / f"kernels/spillway/{name}.h" for name in ("host", "step", "intrinsics")]
    public = "".join(path.read_text().split("Behind the macros")[0] for path in headers)
    internal = re.compile(r".*_at|spw_(describe|push)_.*|spw_keep_record")
    calls = {call for call in re.findall(r"\b(spw_\w+)\(", public) if not internal.fullmatch(call)}
    assert len(calls) > 70
    assert [call for call in calls if not re.search(rf"\b{call}\b", API)] == []
