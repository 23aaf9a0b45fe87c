"""`spillway tune`. Each test varies one setting on the CPU, as every candidate is compiled."""

import pytest

# Its steps see the quantum, which no real workload may: one value of it is a hundred times quicker,
# and with --lie gives another result.
MOODY = """
    #include <spillway.h>
    #if SPW_HOST
    SPW_WORKLOAD("Moody.", SPW_INTEGER("--items", 2000, 0, INT64_MAX, "items"),
                 SPW_INTEGER("--lie", 0, 0, 1, "whether to lie"),
                 SPW_INTEGER("--shape", 0, 0, 9, "a constant"),
                 SPW_FLAG("--deepen", "begin with a round of no items"));
    void spw_setup(spw_host *host)
    {
        int64_t lie = spw_integer(host, "--lie");
        spw_table(host, "lie", &lie, sizeof lie);
        spw_constant(host, "SHAPE", spw_integer(host, "--shape"));
        spw_first_count(host, spw_given(host, "--deepen") ? 0 : spw_integer(host, "--items"));
        spw_total(host, "noise", SPW_MIN);
    }
    bool spw_next_round(spw_host *host)
    {
        if (!spw_given(host, "--deepen") || spw_get_round(host) > 0)
            return false;
        spw_first_count(host, spw_integer(host, "--items"));
        return true;
    }
    #else
    SPW_ITEM(number, (uint32_t, value));
    SPW_RESULT(echo, (uint8_t, small), (uint32_t, value));
    #define SPW_KEEPS 1
    #define HAPPY (SPW_TUNED_QUANTUM == 64)
    SPW_INLINE void spw_first(spw_context *context, uint64_t index, number *item)
    {
        item->value = index;
    }
    SPW_INLINE void spw_step(spw_context *context, const number *item)
    {
        uint32_t noise = item->value;
        for (int i = 0; i < (HAPPY ? 100 : 10000); i++)
            noise = (noise ^ noise >> 7) * 2654435761U;
        spw_min(context, noise, noise);
        echo kept = {1, item->value + (HAPPY ? *spw_table_of(context, int64_t, lie) : 0)};
        spw_keep(context, &kept);
    }
    #endif
"""

ON_ONE_CORE = ["--backend", "cpu", "--threads", 1]
QUANTUM_ONLY = [*ON_ONE_CORE, "--tuning", "lane-depth=4"]
NOTE = "using the tuning that `spillway tune` found"


@pytest.fixture(scope="module")
def moody(module_spillway):
    path = module_spillway.cwd / "moody.c"
    path.write_text(f"/* {path} is tuned by no other test run. */\n{MOODY}")
    return path


def test_the_winner_is_remembered_for_its_constants_and_yields_to_tuning(spillway, moody):
    def run(*options):
        return spillway("run", moody, *ON_ONE_CORE, "-o", "run.h5", "--force", "--json", *options)

    before = run()
    assert NOTE not in before.stderr

    tuned = spillway.json("tune", moody, *QUANTUM_ONLY, "--trial-time", "5s")
    assert tuned["answers_checked"]
    assert tuned["remembered"]
    assert tuned["best"] == "quantum=64,lane-depth=4"
    assert tuned["default_slower_by"] > 1
    default, *others = (candidate["tuning"] for candidate in tuned["candidates"])
    assert default == "default"
    assert all(other.endswith("lane-depth=4") for other in others)

    after = run()
    assert f"{NOTE}: quantum=64,lane-depth=4" in after.stderr
    assert after.json["digest"] == before.json["digest"]
    assert f"{NOTE}: quantum=8,lane-depth=4" in run("--tuning", "quantum=8").stderr
    assert NOTE not in run("--shape", 1).stderr


def test_a_changed_answer_is_a_failure(spillway, moody):
    failed = spillway("tune", moody, *QUANTUM_ONLY, "--lie", 1, "--trial-time", "5s", status=1)
    assert "the answer changes" in failed.stderr
    assert "quantum=64" in failed.stderr


def test_an_endless_search_is_timed_by_its_steps(spillway, moody):
    table = spillway("tune", moody, *QUANTUM_ONLY, "--items", 10**15, "--trial-time", "0.1s").stdout
    assert "steps a second" in table
    assert "quantum=64,lane-depth=4  (chosen)" in table
    assert "Answers were not compared" in table


def test_rounds_that_are_too_short_are_passed_over(spillway, moody):
    tuned = spillway.json("tune", moody, *QUANTUM_ONLY, "--deepen", "--trial-time", "5s")
    assert tuned["answers_checked"]
    assert tuned["best"] == "quantum=64,lane-depth=4"


def test_an_empty_search_is_refused(spillway, moody):
    assert "no step" in spillway("tune", moody, *ON_ONE_CORE, "--items", 0, status=2).stderr


@pytest.mark.gpu
@pytest.mark.slow
def test_every_setting_is_tried_on_a_gpu(spillway):
    tuned = spillway.json("tune", "queens", "-n", 16)
    assert tuned["answers_checked"]
    tried = " ".join(candidate["tuning"] for candidate in tuned["candidates"])
    for setting in "warps", "blocks", "registers", "quantum", "lane-depth":
        assert setting in tried
