"""`snakemake --executor traygrid`, as a newcomer installs it, on sandboxed workers."""

import re
import signal
import subprocess
import time
from textwrap import dedent

import pytest
from api import Api
from lab import ROOT, wait_until

pytestmark = pytest.mark.sandbox("on")


class Workflow:
    """A folder of the user's, which no sandboxed worker can see."""

    def __init__(self, lab, programs, cache):
        self.lab = lab
        self.folder = lab.folder / "home/my flow"
        self.program = programs / "snakemake"
        self.cache = cache

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, text):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_text(dedent(text))

    def read(self, name):
        return (self / name).read_text()

    def start(self, *words):
        process = subprocess.Popen(
            [self.program, "--executor", "traygrid", "--jobs", "8", *words],
            cwd=self.folder,
            env=self.lab.env | {"XDG_CACHE_HOME": str(self.cache)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.lab.processes.append(process)
        return process

    def finish(self, process, status=0):
        printed = process.communicate()[0]
        assert process.returncode == status, printed
        return printed

    def run(self, *words, status=0):
        return self.finish(self.start(*words), status)

    def jobs(self):
        return {job["name"]: job for job in Api.as_role(self.lab, "admin").get("jobs").json["items"]}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """Environments are made once for all these tests."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def flow(grid, newcomer, cache):
    return Workflow(grid, newcomer, cache)


def test_the_manuals_workflow_survives_a_killed_worker_and_a_restarted_master(lab, newcomer, cache):
    flow = Workflow(lab, newcomer, cache)
    manual = (ROOT / "docs/snakemake.md").read_text()
    for name, text in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", manual, re.M | re.S):
        flow.write(name, text)
    master = lab.start_master("--lease-timeout", "2s")
    doomed = lab.start_worker("doomed", "--cpus", 1)
    run = flow.start()

    def states():
        assert run.poll() is None, run.stdout.read()
        return [job["state"] for job in flow.jobs().values()]

    wait_until(lambda: "running" in states(), "a job to begin", patience_s=150)
    doomed.kill()
    lab.start_worker("spare", "--cpus", 2)
    wait_until(lambda: "done" in states(), "a job to end")
    master.kill()
    master.wait()
    lab.start_master()
    flow.finish(run)

    assert float(flow.read("pi.txt")) == pytest.approx(3.1416, abs=0.01)
    assert flow.read("logs/3.log") == "threw 100000 darts\n"
    assert not (flow / "darts/0.txt").exists()
    assert [job["state"] for job in flow.jobs().values()] == ["done"] * 9
    assert lab.ask("show", flow.jobs()["throw (piece=0)"]["id"])["submission"]["software"]
    assert "Nothing to be done" in flow.run()


def test_files_of_any_name_and_place_go_there_and_back(flow):
    elsewhere = flow.lab.folder / "elsewhere"
    flow.write(elsewhere / "in.txt", "absolute\n")
    flow.write("../above.txt", "above\n")
    flow.write("raw/é [a]*'.txt", "odd\n")
    flow.write("tools/shout.sh", "tr a-z A-Z < tools/words.txt\n")
    flow.write("tools/words.txt", "undeclared\n")
    flow.write(
        "Snakefile",
        f"""
        ELSEWHERE = {str(elsewhere)!r}
        """
        + """
        rule all:
            input: expand("out/{name}.txt", name=glob_wildcards("raw/{name}.txt").name), "listing", "done"

        rule odd:
            input: "raw/{name}.txt"
            output: "out/{name}.txt"
            shell: "cat {input:q} > {output:q}; echo '{{index}}' >> {output:q}"

        rule places:
            input: ELSEWHERE + "/in.txt", "../above.txt"
            output: ELSEWHERE + "/new/out.txt", "../beside/out.txt", directory("tree"), link="link"
            params: folder=ELSEWHERE
            shell:
                '''
                bash tools/shout.sh > {output[1]}
                mkdir -p tree/empty tree/deep; cp {input[1]} tree/deep/.hidden; ln -s deep tree/alias
                touch -d tomorrow tree/deep/.hidden
                ln -s {input[0]} {output.link}; echo stray > stray.txt
                cd tree; (cat {params.folder}/in.txt; echo {input[0]}) > {output[0]}
                '''

        rule listing:
            input: "tree"
            output: protected("listing"), touch("done")
            shell: "find tree -mindepth 1 -not -name '.snakemake*' | sort > {output[0]}; echo it is listed"
        """,
    )
    printed = flow.run()

    assert flow.read("out/é [a]*'.txt") == "odd\n{index}\n"
    assert flow.read(elsewhere / "new/out.txt") == f"absolute\n{elsewhere}/in.txt\n"
    assert flow.read("link") == "absolute\n"
    assert flow.read("../beside/out.txt") == "UNDECLARED\n"
    assert flow.read("listing").split() == [
        f"tree/{name}" for name in ("alias", "alias/.hidden", "deep", "deep/.hidden", "empty")
    ]
    assert (flow / "tree/deep/.hidden").stat().st_mtime <= time.time()
    assert not (flow / "listing").stat().st_mode & 0o222
    assert "\nit is listed\n" in printed
    assert "places also wrote stray.txt." in printed
    assert not (flow / "stray.txt").exists()
    assert "Nothing to be done" in flow.run()


def test_python_rules_get_their_config_modules_and_globals(flow):
    flow.write("config/base.yaml", "scale: 2\nunit: m\nfiles: {used: raw/a.txt, unused: raw/b.txt}\n")
    flow.write("more.yaml", "unit: km\n")
    for name in "abc":
        flow.write(f"raw/{name}.txt", name)
    flow.write("workflow/labels.py", "def label(text): return f'<{text}>'\n")
    flow.write("workflow/scripts/doubling.py", "import numpy\ndef times(k): return numpy.arange(3) * k\n")
    flow.write("workflow/scripts/plain.py", "import sys, doubling\nprint(doubling.times(int(sys.argv[1])))\n")
    flow.write("workflow/scripts/name.sh", 'echo "${snakemake_params[who]}" > "${snakemake_output[0]}"\n')
    flow.write(
        "workflow/scripts/scale.py",
        """
        import os
        from snakemake.shell import shell
        assert os.listdir("raw") == [os.path.basename(snakemake.config["files"]["used"])]
        from doubling import times
        total = times(snakemake.config["scale"]).sum()
        shell("echo {total} {snakemake.config[unit]} {snakemake.params.more} > {snakemake.output}")
        """,
    )
    flow.write(
        "workflow/rules/scripts.smk",
        """
        rule scale:
            output: "scaled"
            params: more=lambda wildcards, output: output[0].upper()
            script: "../scripts/scale.py"

        rule plain:
            output: "plain"
            params: script=Path(workflow.basedir, "scripts/plain.py")
            shell: "python {params.script:q} 5 > {output}"

        rule in_bash:
            output: "named"
            params: who="ada"
            script: "../scripts/name.sh"
        """,
    )
    flow.write(
        "workflow/Snakefile",
        """
        import functools, labels
        configfile: "config/base.yaml"
        envvars: "GREETING"
        include: "rules/scripts.smk"
        SAMPLES = sorted(glob_wildcards("raw/{name}.txt").name)
        ONLY_IN_BRACES = "braced"

        @functools.cache
        def described():
            return labels.label("".join(SAMPLES))

        rule block:
            input: "scaled", "plain", "named"
            output: "block"
            benchmark: repeat("block.tsv", 2)
            run:
                text = described() + open(rules.scale.output[0]).read().strip()
                shell("echo {text:q} {ONLY_IN_BRACES} $GREETING {bench_iteration} > {output}")

        rule broken:
            output: "broken"
            run:
                1 / 0

        import threading
        LOCK = threading.Lock()

        rule tied:
            output: "tied"
            run:
                LOCK.acquire()
        """,
    )
    flow.lab.env["GREETING"] = "{index} it's"
    settings = ["--configfile", "more.yaml", "--config", "scale=10"]
    printed = flow.run("block", "broken", "tied", "--keep-going", *settings, status=1)

    assert (flow.read("plain"), flow.read("named")) == ("[ 0  5 10]\n", "ada\n")
    assert flow.read("block") == "<abc>30 km SCALED braced {index} it's 1\n"
    header, *repeats = (line.split("\t") for line in flow.read("block.tsv").splitlines())
    assert [float(repeat[header.index("cpu_time")]) > 0 for repeat in repeats] == [True, True]
    line = flow.read("workflow/Snakefile").splitlines().index("        1 / 0") + 1
    assert re.search(rf'my flow/workflow/Snakefile", line {line}.*\n.*ZeroDivisionError', printed)
    assert re.search("Rule tied: .* cannot be sent to a worker .*lock.*localrule: True", printed)


def test_a_conda_rule_needs_no_conda_and_runs_again_when_its_file_is_edited(flow):
    flow.write("envs/jq.yaml", "channels: [conda-forge]\ndependencies: [jq]\n")
    flow.write(
        "Snakefile",
        """
        rule add:
            output: "sum"
            conda: "envs/jq.yaml"
            shell: "$CONDA_PREFIX/bin/jq -n 1+2 > {output}"
        """,
    )
    flow.run("--sdm", "conda")
    assert flow.read("sum") == "3\n"
    assert "Nothing to be done" in flow.run("--sdm", "conda")

    flow.write("envs/jq.yaml", "channels: [conda-forge]\ndependencies: [jq\n")
    assert re.search(r"Rule add: .*jq.yaml line \d+ is not valid YAML", flow.run("--sdm", "conda", status=1))


def test_checkpoints_groups_pipes_and_local_rules(flow):
    flow.write(
        "Snakefile",
        """
        localrules: total

        def parts(wildcards):
            folder = checkpoints.split.get().output[0]
            return expand("third/{n}", n=sorted(glob_wildcards(folder + "/{n,[0-9]+}").n))

        rule total:
            input: parts, "piped", "sized"
            output: "total"
            shell: "cat {input} > {output}; pwd >> {output}"

        checkpoint split:
            output: directory("parts")
            shell: "mkdir parts; echo 1 > parts/1; echo 2 > parts/2"

        rule first:
            input: "parts/{n}"
            output: temp("first/{n}")
            group: "chain"
            shell: "sed s/$/a/ {input} > {output}"

        rule second:
            input: "first/{n}"
            output: "second/{n}"
            group: "chain"
            shell: "sed s/$/b/ {input} > {output}"

        rule third:
            input: "second/{n}"
            output: "third/{n}"
            group: "chain"
            shell: "sed s/$/c/ {input} > {output}"

        rule source:
            output: pipe("numbers")
            shell: "seq 100000 > {output}"

        rule sink:
            input: "numbers"
            output: "piped"
            shell: "wc -l < {input} > {output}"

        rule size:
            output: temp("size")
            group: "reading"
            shell: "echo 7 > {output}"

        rule sized:
            input: "size"
            output: "sized"
            params: size=lambda wildcards, input: open(input[0]).read().strip()
            group: "reading"
            shell: "echo size {params.size} > {output}"
        """,
    )
    flow.run()

    assert flow.read("total").splitlines() == ["1abc", "2abc", "100000", "size 7", str(flow.folder)]
    assert flow.read("second/2") == "2ab\n"
    assert not (flow / "first/1").exists() and not (flow / "size").exists()
    assert {"first+second+third (n=1)", "size", "sized"} < flow.jobs().keys()
    assert len(flow.jobs()) == 6
    assert "Nothing to be done" in flow.run()


def test_a_failure_brings_its_log_and_is_retried_by_snakemake(flow):
    flow.write(
        "Snakefile",
        """
        rule all:
            input: "lucky", "failed", "greedy", "forgotten"

        rule lucky:
            output: "lucky"
            resources: attempt=lambda wildcards, attempt: attempt
            shell: "[ {resources.attempt} = 2 ]; touch {output}"

        rule failed:
            output: "failed"
            log: "logs/failed.log"
            shell: "echo half > {output}; echo no such model > {log}; echo gave up >&2; false | true"

        rule greedy:
            output: "greedy"
            log: "logs/greedy.log"
            resources: mem_mb=50
            shell: "echo allocating > {log}; sleep 0.5; head -c 1G /dev/zero | tail > {output}"

        rule forgotten:
            output: "forgotten"
            shell: "true"
        """,
    )
    printed = flow.run("--retries", "1", "--keep-going", status=1)

    assert (flow / "lucky").exists() and not (flow / "failed").exists()
    assert flow.read("logs/failed.log") == "no such model\n"
    assert printed.count("  | gave up\nThe end of logs/failed.log:\n  | no such model\n") == 2
    assert "ran out of memory" in printed
    assert flow.read("logs/greedy.log") == "allocating\n"
    assert "without writing its output forgotten" in printed


def test_resources_become_options_and_ctrl_c_cancels(flow):
    flow.write(
        "Snakefile",
        """
        rule all:
            input: "wide", "card"

        rule wide:
            output: "wide"
            threads: 64
            shell: "sleep 600"

        rule card:
            output: "card"
            resources: mem="2GB", gpu=1, runtime="1h", traygrid_needs="big, quiet"
            shell: "true"
        """,
    )
    run = flow.start()
    jobs = wait_until(lambda: len(found := flow.jobs()) == 2 and found, "both jobs")
    wide, card = (flow.lab.ask("show", jobs[name]["id"])["submission"] for name in ("wide", "card"))
    assert (wide["needs"]["cpus"], wide["needs"]["memory_bytes"], wide["timeout"]) == (2, 0, None)
    assert (card["needs"]["gpus"], card["needs"]["memory_bytes"], card["timeout"]) == (1, 2 * 10**9, 3600)
    assert card["needs"]["tags"] == ["big", "quiet"]
    wait_until(lambda: flow.jobs()["wide"]["state"] == "running", "one to begin")
    run.send_signal(signal.SIGINT)
    assert f"job {jobs['card']['id']} must wait" in flow.finish(run, status=1)
    assert [job["state"] for job in flow.jobs().values()] == ["cancelled"] * 2
