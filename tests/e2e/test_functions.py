"""Python functions on sandboxed workers, which see no Python of the caller's and no NumPy."""

import gc
import importlib
import itertools
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError

import numpy as np
import pytest
import traygrid
from lab import ROOT, Lab, wait_until

MANUAL = (ROOT / "docs/functions.md").read_text()


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    """One grid for all these tests, so that each environment is made, sent and unpacked once."""
    with Lab(tmp_path_factory.mktemp("pool")) as lab, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", lab.env["XDG_CACHE_HOME"])
        lab.worker_defaults |= {"--sandbox": "on", "--priority": "normal", "--backends": "serial"}
        lab.master = lab.start_master()
        lab.worker = lab.start_worker("w1", "--cpus", 2)
        yield lab
        print(lab.log("master"), lab.log("w1"))


@pytest.fixture
def client(pool):
    with traygrid.connect(pool.invite_file("admin"), progress=False) as grid:
        yield grid


def kill_worker_and_master(pool):
    for process in (pool.worker, pool.master):
        process.kill()
        process.wait()
    pool.master = pool.start_master()
    pool.worker = pool.start_worker("w1", "--cpus", 2)


@pytest.mark.timeout(600)
def test_the_manuals_examples_outlast_killed_workers_and_masters(pool, client, newcomer, tmp_path):
    for name, code in re.findall(r'^```python title="(.*?)"\n(.*?)^```', MANUAL, re.M | re.S):
        (tmp_path / name).write_text(code)
    (tmp_path / "examples.py").write_text(
        "\n".join(re.findall(r"^```python\n(.*?)^```", MANUAL, re.M | re.S))
    )
    with subprocess.Popen([newcomer / "python", "examples.py"], cwd=tmp_path, env=pool.env) as script:
        try:
            for name in ("<lambda>", "joblib"):

                def is_computing(name=name):
                    jobs = [job.status() for job in client.jobs() if job.name == name]
                    return script.poll() is not None or any(job.packs.running for job in jobs)

                wait_until(is_computing, f"a pack of {name}", 240)
                assert script.poll() is None
                kill_worker_and_master(pool)
            assert script.wait(240) == 0
        finally:
            script.kill()


def test_many_short_calls_come_in_order_from_few_packs_and_warm_interpreters(client):
    def mark(a, b):
        return a + b, vars(sys).setdefault("born_at", time.monotonic_ns())

    results = client.map(mark, range(25_000), itertools.count(1))
    sums, births = zip(*results, strict=True)
    assert sums == tuple(range(1, 50_000, 2))
    assert len(set(births)) <= 2
    (job,) = results.job_ids
    assert client.job(job).status().packs.total < 250


def test_a_map_goes_on_from_its_middle_after_a_killed_worker_and_master(pool, client):
    results = client.map(lambda x: time.sleep(0.02) or x, range(300))
    assert list(itertools.islice(results, 30)) == list(range(30))
    kill_worker_and_master(pool)
    assert list(results) == list(range(30, 300))


def test_an_endless_map_is_cancelled_when_it_is_dropped(client):
    results = client.map(lambda x: time.sleep(600) if x > 2 else -x, itertools.count())
    assert list(itertools.islice(results, 3)) == [0, -1, -2]
    job = client.job(results.job_ids[0])
    del results
    gc.collect()
    wait_until(lambda: job.status().state == "cancelled", "the job's end")


def test_a_large_argument_travels_once_and_no_call_sees_anothers_changes(client):
    shared = bytearray(os.urandom(2_000_000))
    before = client.storage().used_bytes

    def spoil(data, place):
        first, data[0] = data[0], data[0] ^ 1
        return first, data[place]

    results = client.map(spoil, itertools.repeat(shared), range(1, 41))
    assert list(results) == [(shared[0], byte) for byte in shared[1:41]]
    assert client.storage().used_bytes - before < 3_000_000


def test_an_array_is_sent_as_it_is_at_each_call(client):
    array = np.zeros(100_000)
    with client.executor() as executor:
        futures = []
        for _ in range(3):
            array += 1
            futures.append(executor.submit(lambda values: np.multiply(values, 2, out=values), array))
    assert [set(future.result()) for future in futures] == [{2}, {4}, {6}]


def test_own_packages_go_along_with_their_data_and_anew_when_they_change(client, tmp_path, monkeypatch):
    (package := tmp_path / "lab_tools").mkdir()
    (package / "__init__.py").touch()
    (package / ".env").write_text("PASSWORD=secret")
    (package / "unit.txt").write_text("nm")
    (package / "units.py").write_text(
        "from pathlib import Path\nimport lab_scale\nhere = Path(__file__).parent\n"
        "unit, has_secret = (here / 'unit.txt').read_text(), (here / '.env').exists()\n"
        "def spell(x): return f'{x * lab_scale.by} {unit}', has_secret"
    )
    (tmp_path / "lab_scale.py").write_text("by = 2")
    monkeypatch.syspath_prepend(tmp_path)
    spell = importlib.import_module("lab_tools.units").spell
    with client.executor() as executor:
        assert executor.submit(spell, 4).result() == ("8 nm", False)
        (tmp_path / "lab_scale.py").write_text("by = 10")
        assert executor.submit(spell, 4).result() == ("40 nm", False)


def test_an_exception_comes_with_the_workers_traceback(client):
    def look_up(name):
        return {"a": 1}[name]

    with client.executor() as executor, pytest.raises(KeyError, match="zebra") as raised:
        executor.submit(look_up, "zebra").result()
    assert re.search(r'on w1\n.*in look_up\n    return {"a": 1}\[name\]', str(raised.value.__cause__), re.S)


def test_a_crash_fails_its_own_call_and_no_other_of_its_batch(client):
    def crash_at(x):
        if x == 70:
            print("about to crash", flush=True)
            os.kill(os.getpid(), signal.SIGSEGV)
        return x

    results = client.map(crash_at, range(100), retries=0)
    assert list(itertools.islice(results, 70)) == list(range(70))
    with pytest.raises(traygrid.CallFailed, match="about to crash"):
        next(results)
    assert list(results) == list(range(71, 100))


def test_a_timeout_is_for_each_call(client):
    results = client.map(time.sleep, [0, 600, 0], timeout=3, retries=0)
    assert next(results) is None
    with pytest.raises(traygrid.CallFailed, match="time"):
        next(results)
    assert list(results) == [None]


def test_a_result_of_another_type_says_how_to_load_it_without_computing_again(client):
    class Fit:
        slope = 0

    def fit(slope):
        (made := Fit()).slope = slope
        return made

    results = client.map(fit, [3])
    with pytest.raises(traygrid.BadResult, match=r"allow=\[Fit\].*values\(allow="):
        next(results)
    assert client.job(results.job_ids[0]).values(allow=Fit)[0].slope == 3
    with pytest.raises(traygrid.BadResult, match="cannot be sent back.*generator"):
        next(client.map(lambda x: (y for y in x), ["ab"]))


def test_what_cannot_be_pickled_is_named_before_anything_is_sent(client):
    jobs, lock = len(client.jobs()), threading.Lock()
    with pytest.raises(traygrid.BadInput, match="uses 'lock'.*make them inside the function"):
        client.map(lambda x: lock.locked(), [1])
    with pytest.raises(traygrid.BadInput, match="an argument cannot be pickled"):
        client.map(str, [lock])
    assert len(client.jobs()) == jobs


def test_a_package_that_cannot_be_had_fails_the_call_and_is_named(client):
    with pytest.raises(traygrid.BadInput, match="cloudpickle"):
        next(client.map(str, [1], requirements=["cloudpickle>=3", "cloudpickle<2"]))


def test_a_function_sees_its_inputs_and_nothing_else_of_the_caller(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("sent.txt", "private.txt"):
        (tmp_path / name).write_text(name)
    names = ["sent.txt", "private.txt", str(tmp_path / "private.txt")]
    assert list(client.map(os.path.exists, names, inputs="sent.txt")) == [True, False, False]


def test_cancelling_an_executor_ends_all_its_futures(client):
    executor = client.executor()
    futures = [executor.submit(time.sleep, 600) for _ in range(50)]
    wait_until(lambda: executor.job_ids, "a job")
    executor.cancel()
    for future in futures:
        with pytest.raises((CancelledError, traygrid.JobCancelled)):
            future.result(60)


def test_calls_go_on_when_their_program_ends(pool, client):
    script = "import traygrid; pool = traygrid.connect().executor(name='left')\n"
    script += "for x in range(30): pool.submit(pow, x, 2)"
    env = pool.env | {"PYTHONPATH": str(ROOT / "python/src")}
    subprocess.run([sys.executable, "-c", script], env=env, check=True)
    (job,) = client.jobs(search="left")
    assert job.wait().values() == {x: x * x for x in range(30)}
