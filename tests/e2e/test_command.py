import csv
import os
import random
import signal

import pytest
from gate import Gate, await_death
from lab import wait_until

pytestmark = pytest.mark.sandbox("on")

SIM = '#!/bin/sh\nmkdir out\necho "alpha=$1" > out/value.txt\necho ran $TRAYGRID_INDEX\necho careful >&2\n'


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    path.chmod(mode)


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("where", ["lab", "grid"])
def test_a_table_job_brings_back_each_packs_files(where, request):
    lab = request.getfixturevalue(where)
    write(lab.folder / "params.csv", "alpha,note\n0.5,first\n1e3,second\n")
    write(lab.folder / "sim.sh", SIM, 0o755)
    done = lab.run(
        "run",
        "--table",
        "params.csv",
        "--input",
        "sim.sh",
        "--collect",
        "out/*",
        "--out",
        "results",
        "--",
        "./sim.sh",
        "{alpha}",
    )

    results = lab.folder / "results"
    assert ("private local" in done.stderr) == (where == "lab")
    assert done.stdout == ""
    assert (results / "2/out/value.txt").read_text() == "alpha=1e3\n"
    assert (results / "1/stdout").read_text() == "ran 1\n"
    assert (results / "1/stderr").read_text() == "careful\n"
    assert [(row["alpha"], row["state"], row["exit_code"]) for row in rows_of(results / "packs.csv")] == [
        ("0.5", "done", "0"),
        ("1e3", "done", "0"),
    ]
    assert not list((lab.folder / "tmp").iterdir())


def test_values_stay_text(grid):
    values = ["$(touch hacked); `id`", "", 'two\nlines, "quoted"', "{other}", "=1+1", "-3", "µm *"]
    with (grid.folder / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["odd name", "other"], *([value, "x"] for value in values)])
    script = 'printf "%s|%s|%s|%s" "$1" "$TRAYGRID_COLUMN_odd_name" "$SET" "$2"'
    grid.run(
        "run",
        "--table",
        "t.csv",
        "--env",
        "SET=<{odd name}>",
        "--out",
        "r",
        "--",
        "sh",
        "-c",
        script,
        "sh",
        "{odd name}",
        "{print}",
    )

    for index, value in enumerate(values, 1):
        assert (grid.folder / f"r/{index}/stdout").read_text() == f"{value}|{value}|<{value}>|{{print}}"
    assert [row["odd name"] for row in rows_of(grid.folder / "r/packs.csv")] == [
        value.replace("=1", "'=1") for value in values
    ]


def test_a_table_from_a_spreadsheet_makes_the_same_packs(grid):
    write(grid.folder / "t.csv", '\ufeffSweep of 3 May;\r\n;\r\nalpha;label\r\n1;"a;b"\r\n;\r\n2;c\r\n')
    grid.run("run", "--table", "t.csv", "--out", "r", "--", "echo", "{alpha}", "{label}")
    assert [(grid.folder / f"r/{i}/stdout").read_text() for i in (1, 2)] == ["1 a;b\n", "2 c\n"]


def test_a_misspelt_column_is_pointed_out(grid):
    write(grid.folder / "t.csv", "alpha\n1\n")
    assert "did you mean {alpha}" in grid.run("submit", "--table", "t.csv", "--", "echo", "{aplha}").stderr
    assert grid.run("submit", "--table", "t.csv", "--", "awk", "{print}").stderr == ""


def test_packs_get_a_clean_environment_and_folders(grid):
    grid.env["SECRET"] = "mine"
    script = 'ls -A . "$HOME" "$TMPDIR" | grep -c left; touch left "$HOME/left" "$TMPDIR/left"; '
    script += 'chmod 500 .; echo "$SECRET,$OMP_NUM_THREADS"'
    grid.run("run", "--array", "0-8:4", "--cpus", 2, "--out", "r", "--", "sh", "-c", script)
    assert [(grid.folder / f"r/{i}/stdout").read_text() for i in (0, 4, 8)] == ["0\n,2\n"] * 3


def test_inputs_keep_their_places_and_each_pack_gets_only_its_own(grid):
    for name in ["data/1.txt", "data/2.txt", "lib/deep/a b.txt", "elsewhere/far.txt"]:
        write(grid.folder / name, name)
    write(grid.folder / "lib/zero", "")
    (grid.folder / "lib/empty").mkdir()
    inputs = [
        "--input",
        "data/{index}.txt",
        "--input",
        "./lib/",
        "--input",
        grid.folder / "elsewhere/far.txt",
    ]
    script = "cat far.txt; echo; echo spoilt > far.txt; find . -mindepth 1 -type f -o -empty | LC_ALL=C sort"
    grid.run("run", "--array", "1-2", "--cpus", 2, *inputs, "--out", "r", "--", "sh", "-c", script)
    assert (grid.folder / "r/2/stdout").read_text().splitlines() == [
        "elsewhere/far.txt",
        "./data/2.txt",
        "./far.txt",
        "./lib/deep/a b.txt",
        "./lib/empty",
        "./lib/zero",
    ]


def test_a_file_of_several_blobs_goes_there_and_back_and_is_sent_once(grid):
    content = random.Random(1).randbytes(35 << 20)
    write(grid.folder / "big.bin", content)
    job = ["--input", "big.bin", "--collect", "copy.bin", "--", "cp", "big.bin", "copy.bin"]
    assert "Uploaded 35.0 MiB" in grid.run("run", "--out", "r", *job).stderr
    assert (grid.folder / "r/1/copy.bin").read_bytes() == content
    assert "Uploaded" not in grid.run("submit", *job).stderr

    before = (grid.folder / "big.bin").stat()
    write(grid.folder / "big.bin", b"changed!" + content[8:])
    os.utime(grid.folder / "big.bin", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Uploaded 16.0 MiB" in grid.run("submit", *job).stderr


def test_an_unchanged_file_is_not_hashed_again(grid):
    write(grid.folder / "in.txt", "text")
    hashes = grid.folder / "cache/traygrid/hashes-1"
    wait_until(
        lambda: grid.submit("--input", "in.txt", "--", "true") and hashes.exists(), "the hash to be cached"
    )
    [entry] = hashes.iterdir()
    written = entry.stat().st_mtime_ns
    grid.submit("--input", "in.txt", "--", "true")
    assert entry.stat().st_mtime_ns == written


def test_a_damaged_blob_in_the_cache_is_fetched_again(grid):
    write(grid.folder / "in.txt", "the true content")
    job = ["run", "--input", "in.txt", "--out", "r", "--", "cat", "in.txt"]
    grid.run(*job)
    [cached] = grid.folder.glob("w1/cache/*/*")
    cached.write_text("the fake content")
    grid.run(*job)
    assert (grid.folder / "r/1/stdout").read_text() == "the true content"


def test_collect_takes_folders_and_depths_but_nothing_outside(grid):
    write(grid.folder / "secret", "private")
    script = f"mkdir -p a/b plots; touch a/b/x.dat plots/p stdout; ln -s {grid.folder}/secret s.dat"
    grid.run(
        "run",
        "--collect",
        "**/*.dat",
        "--collect",
        "plots",
        "--collect",
        "stdout",
        "--out",
        "r",
        "--",
        "sh",
        "-c",
        script,
    )
    files = sorted(
        str(path.relative_to(grid.folder / "r/1"))
        for path in (grid.folder / "r/1").rglob("*")
        if path.is_file()
    )
    assert files == ["a/b/x.dat", "plots/p", "stderr", "stdout", "stdout.collected"]
    assert "s.dat was not collected" in (grid.folder / "r/1/stderr").read_text()


def test_a_failing_pack_is_retried_and_shown_while_the_rest_finish(grid):
    done = grid.run(
        "run",
        "--array",
        "1-3",
        "--out",
        "r",
        "--",
        "sh",
        "-c",
        "[ {index} != 2 ] || { echo no licence >&2; exit 7; }",
        status=1,
    )
    assert "exited with status 7" in done.stderr
    assert "no licence" in done.stderr
    assert [(row["state"], row["exit_code"]) for row in rows_of(grid.folder / "r/packs.csv")] == [
        ("done", "0"),
        ("failed", "7"),
        ("done", "0"),
    ]
    assert grid.ask("packs", 1)[1]["attempts"] == 3
    assert grid.run("logs", 1, 2).stdout == "no licence\n"


@pytest.mark.parametrize(
    ("script", "mode", "job", "reason"),
    [
        ("", 0o755, ["--", "no-such-program"], "not on the worker's PATH"),
        ("#!/bin/sh\n", 0o755, ["--", "s"], "write it as ./s"),
        ("#!/bin/sh\n", 0o644, ["--", "./s"], "chmod +x"),
        ("#!/bin/sh\r\ntrue\r\n", 0o755, ["--", "./s"], "Windows line endings"),
        ("true\n", 0o755, ["--", "./s"], "#!/bin/sh"),
        ("#!/bin/sh\nkill -SEGV $$\n", 0o755, ["--", "./s"], "Segmentation fault"),
        ("#!/bin/sh\n", 0o755, ["--collect", "out/*", "--", "./s"], "no file matches --collect 'out/*'"),
        ("#!/bin/sh\nsleep 60\n", 0o755, ["--timeout", "100ms", "--", "./s"], "timed out"),
    ],
)
def test_a_failure_names_its_cause(lab, script, mode, job, reason):
    write(lab.folder / "s", script, mode)
    assert reason in lab.run("run", "--out", "r", "--retries", 0, "--input", "s", *job, status=1).stderr


def test_endless_stderr_keeps_its_head_and_tail(grid):
    script = "exec >&2; printf head; head -c 200000000 /dev/zero; printf tail"
    grid.run("run", "--out", "r", "--", "sh", "-c", script)
    output = (grid.folder / "r/1/stderr").read_bytes()
    assert len(output) <= 16_000_000
    assert output.startswith(b"head") and output.endswith(b"tail") and b"bytes cut here" in output


def test_ctrl_c_on_a_local_run_keeps_what_is_done_and_leaves_nothing(lab):
    gate = Gate(lab)
    slow_after_first = ["--", "sh", "-c", '[ {index} = 1 ] || exec "$@"', "sh", *gate.command[1:]]
    run = lab.start(
        "run",
        "traygrid",
        "run",
        "--array",
        "1-2",
        "--cpus",
        len(os.sched_getaffinity(0)),
        "--out",
        "r",
        *slow_after_first,
    )
    gate.await_runs(1)
    run.send_signal(signal.SIGINT)
    assert run.wait(30) == 130
    await_death(gate.pids(), patience_s=0)
    assert [row["state"] for row in rows_of(lab.folder / "r/packs.csv")] == ["done", "cancelled"]
    assert not list((lab.folder / "tmp").iterdir())


def test_a_killed_local_run_takes_its_grid_with_it(lab):
    gate = Gate(lab)
    run = lab.start("run", "traygrid", "run", "--out", "r", *gate.command)
    gate.await_runs(1)
    run.kill()
    await_death(gate.pids())


@pytest.mark.sandbox("off")
def test_ctrl_c_on_a_shared_grid_says_how_to_reattach(grid):
    gate = Gate(grid)
    run = grid.start("run", "traygrid", "run", "--out", "r", *gate.command)
    wait_until(lambda: "Submitted" in grid.log("run"), "the job")
    run.send_signal(signal.SIGINT)
    assert run.wait(30) == 130
    assert "traygrid wait 1 --out r" in grid.log("run")
    gate.open()
    grid.run("wait", 1, "--out", "r")
    assert (grid.folder / "r/1/stdout").read_text() == "result 1\n"


def test_a_local_run_whose_worker_dies_says_so(lab):
    kill_worker = "kill -9 $(cut -d' ' -f4 /proc/$PPID/stat); sleep 600"
    assert "the local worker" in lab.run("run", "--out", "r", "--", "sh", "-c", kill_worker, status=3).stderr


@pytest.mark.sqlite_only
def test_a_local_run_that_cannot_write_its_results_keeps_them(lab):
    done = lab.run(
        "run",
        "--out",
        "r",
        "--",
        "sh",
        "-c",
        f"rmdir {lab.folder}/r; touch {lab.folder}/r; echo precious",
        status=2,
    )
    [kept] = lab.folder.glob("tmp/traygrid-run-*/master")
    assert str(kept) in done.stderr
    kept.rename(lab.folder / "master")
    lab.start_master()
    assert lab.run("logs", 1, 1).stdout == "precious\n"


def test_a_pattern_may_be_wholly_in_brackets(lab):
    lab.run("run", "--collect", "[ab]", "--out", "r", "--", "touch", "a")
    assert (lab.folder / "r/1/a").exists()


def test_a_local_run_needs_no_proxy(lab):
    lab.env |= {"https_proxy": f"http://127.0.0.1:{lab.port}", "no_proxy": "", "NO_PROXY": ""}
    lab.run("run", "--out", "r", "--", "echo", "direct")
    assert (lab.folder / "r/1/stdout").read_text() == "direct\n"
