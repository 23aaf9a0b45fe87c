"""Installing into a prefix, and running from there with the source gone."""

import os
import shlex
import shutil

import pytest
from conftest import ROOT

BUILD_SECONDS = 900

USERS_WORKLOAD = """
    #include <spillway.h>
    #if SPW_HOST
    SPW_WORKLOAD("Adds up the numbers below 1000.");
    void spw_setup(spw_host *host)
    {
        spw_total(host, "sum", SPW_SUM);
        spw_first_count(host, 1000);
    }
    #else
    SPW_ITEM(number, (uint32_t, value));
    SPW_INLINE void spw_first(spw_context *context, uint64_t index, number *item)
    {
        item->value = (uint32_t)index;
    }
    SPW_INLINE void spw_step(spw_context *context, const number *item)
    {
        spw_add(context, sum, item->value);
    }
    #endif
"""


@pytest.fixture
def shell(spillway):
    """Runs a command as a user would, free of the `make check` that may have started the tests."""

    def run(*command, cwd=None, status=0):
        env = {"MAKEFLAGS": None, "MAKELEVEL": None, "SPILLWAY_CACHE": spillway.cwd / "cache"}
        return spillway.start_command(*command, cwd=cwd, env=env).wait(status, BUILD_SECONDS)

    return run


@pytest.fixture
def libraries(shell, program):
    """The options with which the program under test found its libraries."""
    words = shlex.split(shell(program.parent / "config.status", "--config").stdout)
    return [word for word in words if word.startswith(("--with", "CPPFLAGS=", "LDFLAGS="))]


@pytest.fixture
def install_and_run(shell, libraries, tmp_path, write_workload):
    def check(source):
        prefix = tmp_path / "prefix"
        options = ("--disable-dependency-tracking", "CFLAGS=-O0", *libraries)
        shell("./configure", f"--prefix={prefix}", *options, cwd=source)
        shell("make", "-j2", "install", cwd=source)
        shutil.rmtree(source)

        installed = prefix / "bin/spillway"
        queens = shell(installed, "run", "queens", "-n", 8, "--json")
        assert queens.json["totals"] == {"solutions": 92}
        users = shell(installed, "run", write_workload(USERS_WORKLOAD), "--json")
        assert users.json["totals"] == {"sum": 499500}
        manual = prefix / "share/doc/spillway"
        assert (
            shell(installed, "run", manual / "examples/filter.c", "--json").json["results"] == 7636
        )
        for folder in ("docs", "docs/workloads"):
            assert set(os.listdir(manual / folder)) == set(os.listdir(ROOT / folder))
        assert (prefix / "include/spillway/step.h").is_file()
        scripts = {script.name for script in (ROOT / "jobs").glob("*.sbatch")}
        assert set(os.listdir(prefix / "share/spillway/jobs")) == scripts

    return check


def test_from_the_tarball(shell, install_and_run, program, tmp_path):
    shell("make", "dist", "distdir=release", cwd=program.parent)
    shutil.move(program.parent / "release.tar.gz", tmp_path)
    shell("tar", "xf", "release.tar.gz")
    if (ROOT / ".git").exists():
        tracked = shell("git", "ls-files", ":!.*", ":!*/.*", cwd=ROOT).stdout.splitlines()
        assert [name for name in tracked if not (tmp_path / "release" / name).exists()] == []
    install_and_run(tmp_path / "release")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_from_a_git_url(shell, install_and_run, tmp_path):
    shell("git", "clone", "--depth=1", ROOT.as_uri(), "clone")
    shell("autoreconf", "--install", "clone")
    install_and_run(tmp_path / "clone")


@pytest.mark.skipif((ROOT / "config.status").exists(), reason="needs a build outside the source")
def test_configure_names_all_that_is_missing(shell, tmp_path):
    absent = [f"--with-{library}={tmp_path}/absent" for library in ("cuda", "mpi", "hdf5")]
    refused = shell(ROOT / "configure", *absent, status=1)
    for remedy in ("--without-cuda", "libopenmpi-dev", "libhdf5-dev"):
        assert remedy in refused.stderr
