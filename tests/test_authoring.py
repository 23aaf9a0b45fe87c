"""A user's own workload: new, check, build, list, the compile cache, and resuming a changed one."""

import shutil

import pytest

PARTITIONS_OF_50 = 204226

TEMPLATE = """\
#include <spillway.h>
#include <stdio.h>
{includes}
#if SPW_HOST
SPW_WORKLOAD("Counts the leaves of a binary tree.", SPW_INTEGER("-n", 6, 0, 60, "depth"));
void spw_setup(spw_host *host)
{{
    int32_t depth = (int32_t)spw_integer(host, "-n");
    spw_table(host, "depth", &depth, sizeof depth);
    spw_total(host, "leaves", SPW_SUM);
    {setup}
}}
#else
SPW_ITEM(node, (int32_t, depth), (uint64_t, path));
{top}
void spw_first(spw_context *context, uint64_t index, node *item)
{{
    item->depth = *spw_table_of(context, int32_t, depth);
}}
void spw_step(spw_context *context, const node *item)
{{
    node child = {{item->depth - 1, item->path * 2}};
    {step}
    if (item->depth == 0) {{
        spw_add(context, leaves, {weight});
        return;
    }}
    spw_push(context, &child);
    child.path++;
    spw_push(context, &child);
}}
#endif
"""


def tree(includes="", setup="", top="", step="", weight="1"):
    return TEMPLATE.format(includes=includes, setup=setup, top=top, step=step, weight=weight)


def line_of(mark):
    return TEMPLATE[: TEMPLATE.index("{" + mark + "}")].count("\n") + 1


def leaves(spillway, *arguments, **options):
    summary = spillway.json("run", *arguments, "-o", "out.h5", "--force", **options)
    return summary["totals"]["leaves"]


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture(scope="module")
def checked_example(module_spillway):
    module_spillway("new", "mine.c")
    return module_spillway("check", "mine.c", "-n", 12, "--time-limit", "2m").stdout


@pytest.fixture
def has_nvrtc(checked_example):
    if "without CUDA" in checked_example:
        pytest.skip("needs a build with CUDA")


def test_a_new_workload_runs_as_it_is(spillway):
    spillway("new", "mine.c")
    summary = spillway.json("run", "mine.c")
    assert (summary["totals"], summary["results"]) == ({"partitions": PARTITIONS_OF_50}, 25)
    assert "the number to split" in spillway("run", "mine.c", "--help").stdout


def test_new_and_build_harm_no_file(spillway, write_workload):
    path = write_workload(tree())
    before = path.read_text()
    assert "exists" in spillway("new", path, status=2).stderr
    assert ".so" in spillway("build", path, "-o", path, status=2).stderr
    assert ".c" in spillway("new", "mine.txt", status=2).stderr
    assert path.read_text() == before


def test_list_gives_the_built_ins(spillway):
    listed = spillway.json("list")
    assert "queens" in listed["queens"]
    assert [line.split()[0] for line in spillway("list").stdout.splitlines()] == sorted(listed)
    assert ", ".join(listed) in spillway("run", "queen", status=2).stderr


def test_includes_and_defines_enter_the_cache_key(spillway):
    # The step part alone includes sub/a.h, and the paths would not survive a shell.
    folder = spillway.cwd / """it's "odd" $HOME"""
    source = tree(includes="#include <far.h>", top='#include "sub/a.h"', weight="NEAR + FAR + D")
    files = {
        "w/tree.c": "\ufeff" + source.replace("\n", "\r\n"),
        "w/sub/a.h": '#pragma once\n#include "b.h"\n',
        "w/sub/b.h": '#include "a.h"\n#define NEAR 1\n',
        "lib/far.h": "#define FAR 10\n",
    }
    write_files(folder, files)
    words = [folder / "w/tree.c", "-n", 0, "-I", folder / "lib"]
    assert leaves(spillway, *words, "-DD=100") == 111
    assert leaves(spillway, *words, "-DD=200") == 211
    write_files(folder, {"w/sub/b.h": "#define NEAR 2\n", "lib/far.h": "#define FAR 20\n"})
    assert leaves(spillway, *words, "-DD=200") == 222


@pytest.fixture
def counting_compiler(spillway):
    """The environment for a cold cache and a compiler that adds a line to the file `calls`."""
    script = spillway.cwd / "counting cc"
    script.write_text(f'#!/bin/sh\necho >>"{spillway.cwd}/calls"\nexec cc "$@"\n')
    script.chmod(0o755)
    return {"SPILLWAY_CC": f"'{script}'", "SPILLWAY_CACHE": spillway.cwd / "cache"}


def test_many_first_uses_share_one_cache(spillway, write_workload, counting_compiler):
    words = ["run", write_workload(tree()), "--backend", "cpu", "--threads", 1, "--json"]
    runs = [spillway.start(*words, "-o", f"{i}.h5", env=counting_compiler) for i in range(6)]
    assert [run.wait().json["totals"]["leaves"] for run in runs] == [64] * 6

    (spillway.cwd / "calls").unlink()
    assert spillway(*words, "-n", 3, env=counting_compiler).json["totals"]["leaves"] == 8
    assert not (spillway.cwd / "calls").exists()


def test_a_module_needs_no_source(spillway):
    files = {"w/tree.c": tree(top='#include "a.h"', weight="A * B"), "w/a.h": "#define A 3\n"}
    write_files(spillway.cwd, files)
    spillway("build", "w/tree.c", "-DB=5")
    shutil.rmtree(spillway.cwd / "w")
    no_compiler = {"SPILLWAY_CC": "no-such-cc", "SPILLWAY_CACHE": spillway.cwd / "cache"}
    assert "binary tree" in spillway("run", "tree.so", "--help", env=no_compiler).stdout
    assert leaves(spillway, "tree.so", "-n", 1) == 30
    failed = spillway("run", "tree.so", "--backend", "cpu", env=no_compiler, status=1)
    assert "cannot start the C compiler no-such-cc" in failed.stderr

    module = spillway.cwd / "tree.so"
    module.write_bytes(module.read_bytes()[:-100])
    assert "not a workload" in spillway("run", "tree.so", status=2).stderr


@pytest.mark.gpu
def test_a_gpu_needs_no_compiler(spillway, write_workload):
    spillway("build", write_workload(tree()))
    no_compiler = {"SPILLWAY_CC": "no-such-cc", "SPILLWAY_CACHE": spillway.cwd / "cache"}
    assert leaves(spillway, "workload.so", "--backend", "gpu", env=no_compiler) == 64


def test_printf_works_in_a_step(spillway, write_workload):
    path = write_workload(tree(step='printf("at %d\\n", item->depth);'))
    lines = spillway("run", path, "-n", 1).stdout.splitlines()
    assert sorted(line for line in lines if line.startswith("at ")) == ["at 0", "at 0", "at 1"]


@pytest.mark.skipif(shutil.which("gdb") is None, reason="needs gdb")
def test_gdb_stops_in_a_step(spillway, write_workload):
    path = write_workload(tree(step="child.path += 0; /* here */"))
    orders = ["set breakpoint pending on", f"break {path.name}:{line_of('step')}", "run", "p *item"]
    gdb = ["gdb", "-nx", "-batch", *(word for order in orders for word in ("-ex", order)), "--args"]
    session = spillway("run", path, "--backend", "cpu", prefix=gdb, env={"SPILLWAY_CFLAGS": "-O0"})
    assert "/* here */" in session.stdout
    assert "{depth = 6, path = 0}" in session.stdout


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"setup": "nonsense;"}, [f"workload.c:{line_of('setup')}:", "nonsense"]),
        ({"setup": 'spw_constant(host, "a-b", 1);'}, ["spw_constant", "identifier"]),
        ({"setup": 'spw_constant(host, "count", 1);'}, ['"count"', "capitals"]),
        ({"top": "SPW_RESULT(wide, (__int128, bits));"}, ["bits: a number has at most 64 bits"]),
        ({"setup": "int absent(void); absent();"}, ["cannot load", "absent"]),
        ({"step": "spw_add(context, twigs, 1);"}, [f"workload.c:{line_of('step')}:", "spw_total("]),
    ],
)
def test_mistakes_are_refused_at_the_users_lines(spillway, write_workload, parts, words):
    said = spillway("run", write_workload(tree(**parts)), "--backend", "cpu", status=2).stderr
    assert [word for word in words if word not in said] == [], said
    assert list(spillway.cwd.glob("*.h5*")) == []


class TestResume:
    STOP = ("--time-limit", "0.05s")

    @pytest.fixture
    def stopped(self, module_spillway):
        """One stopped run, and its source as it was."""
        files = {"w/tree.c": tree(top='#include "a.h"', weight="A * B"), "w/a.h": "\n#define A 1\n"}
        write_files(module_spillway.cwd, files)
        if not (module_spillway.cwd / "t.h5").exists():
            self.run(module_spillway, "-n", 60, "-DB=1", status=75)
        return module_spillway

    def run(self, spillway, *words, status=2):
        return spillway(
            "run", "w/tree.c", "-o", "t.h5", "--resume", *self.STOP, *words, status=status
        ).stderr

    def resume(self, spillway, *words, status):
        return spillway("resume", "t.h5", *self.STOP, *words, status=status)

    def test_other_options_are_refused(self, stopped):
        assert "with -n 60 and cannot continue with -n 59" in self.run(stopped, "-n", 59, "-DB=1")
        assert "-DB=1, and now has the value 2" in self.run(stopped, "-n", 60, "-DB=2")
        assert "without -DC" in self.run(stopped, "-n", 60, "-DB=1", "-DC")
        other = stopped("run", "queens", "-o", "t.h5", "--resume", status=2)
        assert "tree, not queens" in other.stderr
        self.run(stopped, "-DB", "-n=6e1", status=75)

    def test_a_changed_file_is_refused(self, stopped):
        write_files(stopped.cwd, {"w/tree.c": tree(top='#include "a.h"', weight="2")})
        assert f"tree.c:{line_of('weight')} differs" in self.resume(stopped, status=2).stderr

    def test_a_changed_include_is_refused_unless_the_source_is_the_stored_one(self, stopped):
        write_files(stopped.cwd, {"w/a.h": "\n#error changed\n"})
        said = self.resume(stopped, status=2).stderr
        assert "a.h:2 differs" in said
        assert "--stored-source" in said
        self.resume(stopped, "--stored-source", status=75)

    def test_a_moved_file_is_named_with_workload(self, stopped):
        (stopped.cwd / "w").rename(stopped.cwd / "moved")
        (stopped.cwd / "moved/tree.c").rename(stopped.cwd / "moved/renamed.c")
        assert "--workload" in self.resume(stopped, status=2).stderr
        self.resume(stopped, "--workload", "moved/renamed.c", status=75)


def test_a_builtin_that_no_release_shipped_needs_consent(spillway, write_workload):
    program = shutil.copy(spillway.program, spillway.cwd)
    (spillway.cwd / "kernels/workloads").mkdir(parents=True)

    def install(source):
        spillway("build", write_workload(source, "tree.c"), "-o", "kernels/workloads/tree.so")

    def run(*words, status=0):
        return spillway.start_command(program, *words).wait(status)

    brief = ("--time-limit", "0.05s")
    finish = ("run", "tree", "-o", "done.h5", "--resume", "--json")
    install(tree())
    run("run", "tree", "-n", 60, "-o", "t.h5", *brief, status=75)
    run(*finish)
    install(tree(weight="2"))
    assert "the Spillway that began the run" in run("resume", "t.h5", status=2).stderr
    run("resume", "t.h5", "--stored-source", *brief, status=75)
    assert run(*finish).json["totals"] == {"leaves": 2**6}
    assert "without -n" in run(*finish, "-n", 7, status=2).stderr


def test_a_stored_define_that_could_be_code_needs_consent(spillway, write_workload):
    words = ["-o", "t.h5", "--time-limit", "0.05s"]
    spillway("run", write_workload(tree()), "-n", 60, "-DX=exit(1)", *words, status=75)
    assert "--stored-source" in spillway("resume", "t.h5", status=2).stderr


def test_check_passes_a_sound_workload(checked_example):
    assert checked_example.count("finished after") == 3
    assert checked_example.splitlines()[-1].split() == ["answers", "agree"]
    assert "warning" not in checked_example


def test_check_gives_registers_and_spills(checked_example, has_nvrtc):
    words = checked_example.split()
    assert 16 <= int(words[words.index("registers,") - 1]) <= 255
    assert int(words[words.index("spilled,") - 2]) < 1000


def check(spillway, path, status):
    return spillway("check", path, "--time-limit", "2m", status=status).stderr


def test_check_explains_what_only_the_gpu_rejects(spillway, write_workload, has_nvrtc):
    step = "int v[item->depth + 1]; int *p = spw_scratch(context); child = (node){child.depth, 2};"
    said = check(spillway, write_workload(tree(step=step)), status=2)
    for words in [f"workload.c({line_of('step')})", "variable-length", "void *:", "compound lit"]:
        assert words in said
    assert "scheduler/" not in said


FAULTS = {
    "memory": (
        {"step": "volatile int a[4], *p = a; p[item->depth == 2 ? 4 : 0] = 1;"},
        f"workload.c:{line_of('step')}",
    ),
    "pushes": ({"top": "#define SPW_PUSHES 1"}, "SPW_PUSHES"),
    "pointer": ({"step": "child.path = (uint64_t)&child;"}, "holds a pointer"),
    "order": (
        {"top": "static uint64_t steps;", "step": "steps++;", "weight": "steps"},
        "depends on the order",
    ),
    "width": ({"top": "#define SPW_WIDTH SPW_WARP"}, "leaves is 64, and then 2048"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_check_finds(spillway, write_workload, fault):
    parts, words = FAULTS[fault]
    assert words in check(spillway, write_workload(tree(**parts)), status=1)


def test_the_standard_headers_agree_on_both_processors(spillway, write_workload, has_nvrtc):
    headers = ["assert", "float", "inttypes", "limits", "math", "stdlib", "string"]
    facts = [
        "sizeof(int64_t) == 8 && INT64_MIN < 0 && UINT64_MAX + 1 == 0 && UINT32_MAX + 1 == 0",
        "LONG_MAX == INT64_MAX && INT_MIN == INT32_MIN && CHAR_BIT == 8",
        "offsetof(node, path) == 8",
    ]
    top = " ".join(f'_Static_assert({fact}, "");' for fact in facts)
    step = (
        "static const double far = INFINITY; register _Bool no = isnan(M_PI * DBL_EPSILON * far);"
        "const node *restrict same = item; assert(!no && !memcmp(same, item, 4));"
        "child.path += abs(__builtin_popcountll(item->path) + __builtin_ctz(2));"
    )
    source = tree("\n".join(f"#include <{name}.h>" for name in headers), top=top, step=step)
    assert "agree" in spillway("check", write_workload(source), "--time-limit", "2m").stdout


def test_check_hints_at_a_taken_option_and_a_lost_bound(spillway, write_workload):
    source = tree(
        setup='spw_minimise(host, "score", 1);',
        top="SPW_RESULT(field, (int32_t, score), (int8_t, grid, 2, 3));\n#define SPW_KEEPS 1",
        step="int bound = spw_bound(context); field found = {0}; if (bound > 0) "
        "spw_keep(context, &found);",
    )
    said = spillway("check", write_workload(source.replace('"-n"', '"--order"'))).stdout
    assert "takes --order for an option of its own" in said
    assert "no result beat the bound" in said
