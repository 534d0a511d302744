"""What the master reports on jobs and the pool."""

import pytest
from api import Api, ScriptedWorker, command, inline
from lab import wait_until
from prometheus_client.parser import text_string_to_metric_families
from stored import count_rows


@pytest.fixture
def admin(lab):
    lab.start_master()
    return Api.as_role(lab, "admin")


def done(lease, runtime=10):
    return {"attempt": lease["attempt"], "outcome": "done", "exit_code": 0, "runtime": runtime}


def failed(lease, error, exit_code=None, stderr=""):
    products = {"stderr_parts": [inline(stderr)]}
    return done(lease) | {"outcome": "refused", "error": error, "exit_code": exit_code, "products": products}


def ids(reply):
    return [job["id"] for job in reply.json["items"]]


def nonzero(tally):
    return {state: count for state, count in tally.items() if count}


def metrics(api):
    reply = api.get("/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    families = list(text_string_to_metric_families(reply.body.decode()))
    assert all(family.documentation and family.type != "unknown" for family in families)
    samples = (sample for family in families for sample in family.samples)
    return {(each.name.removeprefix("traygrid_"), *each.labels.values()): each.value for each in samples}


def test_jobs_are_found_by_text_and_state_in_either_order(lab, admin):
    ada = Api.as_role(lab, "user")
    for api, name in ((admin, "Sweep 100%"), (ada, "sweep b"), (ada, "other"), (admin, "gone sweep")):
        api.submit(command(name=name))
    admin.post("jobs/2/cancel")
    admin.call("DELETE", "jobs/4")
    for query, found in {
        "search=SWEEP": [2, 1],
        "search=%25": [1],
        "search=ada": [3, 2],
        "search=3": [3],
        "search=command&order=oldest": [1, 2, 3],
        "state=waiting": [3, 1],
        "state=cancelled&search=sweep": [2],
    }.items():
        assert ids(admin.get(f"jobs?{query}")) == found, query
    assert ids(ada.get("jobs?state=waiting")) == [3]
    first = admin.get("jobs?order=oldest&limit=2").json
    rest = admin.get(f"jobs?order=oldest&limit=2&after={first['next']}")
    assert (ids(rest), rest.json["next"]) == ([3], None)
    assert admin.get("jobs?state=lost").json["field"] == "state"


def test_the_overview_follows_jobs_through_failure_retry_and_deletion(lab, admin):
    worker = ScriptedWorker(lab, "w", cpus=4)
    admin.submit(command(array="1-3"))
    admin.submit(command(array="1-5", needs={"gpus": 1}))
    first, *others = worker.sync()["leases"]
    overview = admin.get("overview").json
    assert (overview["cpus"], overview["gpus"]) == ({"total": 4, "busy": 3}, {"total": 0, "busy": 0})
    assert nonzero(overview["workers"]) == {"computing": 1}
    assert nonzero(overview["jobs"]) == {"running": 1, "waiting": 1}
    assert overview["packs"] == {"waiting": 5, "running": 3}

    worker.sync([failed(first, "bad"), *map(done, others)])
    overview = admin.get("overview").json
    assert nonzero(overview["jobs"]) == {"failed": 1, "waiting": 1}
    assert [len(overview["throughput"]), sum(each["packs"] for each in overview["throughput"])] == [360, 3]
    admin.post("jobs/1/retry")
    admin.call("DELETE", "jobs/2")
    assert nonzero(admin.get("overview").json["jobs"]) == {"waiting": 1}


def test_time_left_follows_from_the_packs_that_have_ended(lab, admin):
    worker = ScriptedWorker(lab, "w", cpus=2)
    admin.submit(command(array="1-10"))
    leases = worker.sync()["leases"]
    assert admin.get("jobs/1").json["time_left"] is None
    worker.sync([done(lease, runtime=3600) for lease in leases])
    assert admin.get("jobs").json["items"][0]["time_left"] == pytest.approx(4 * 3600, abs=60)
    assert admin.post("jobs/1/pause").json["time_left"] is None


def test_the_timeline_has_ended_and_running_packs_by_worker(lab, admin):
    one, two = ScriptedWorker(lab, "one", cpus=2), ScriptedWorker(lab, "two")
    admin.submit(command(array="1-3", duplicates=False))
    assert admin.get("jobs/1/timeline").json["lanes"] == []
    first, second = one.sync()["leases"]
    two.sync()
    one.sync([done(first, runtime=5), failed(second, "bad")])
    timeline = admin.get("jobs/1/timeline").json
    lanes = {lane["worker"]: lane["spans"] for lane in timeline["lanes"]}
    spans = {(name, span["index"], span["state"]) for name in lanes for span in lanes[name]}
    assert spans == {("one", 1, "done"), ("one", 2, "failed"), ("two", 3, "running")}
    assert [span["to_ms"] - span["from_ms"] for span in lanes["one"]] == [10_000, 5000]
    assert (timeline["from_ms"], timeline["to_ms"]) == (lanes["one"][0]["from_ms"], lanes["two"][0]["to_ms"])
    assert not timeline["truncated"]
    assert [pack["index"] for pack in admin.get("jobs/1/packs?state=running").json["items"]] == [3]


def test_a_large_job_has_its_latest_packs_shown_and_all_its_failures_counted(lab, admin):
    worker = ScriptedWorker(lab, "w", cpus=3000)
    admin.submit(command(array="1-3000", max_failures=0))
    leases = worker.sync()["leases"]
    errors = {lease["index"]: "common" for lease in leases}
    errors |= {index: f"rare {index}" for index in range(1, 100)}
    worker.sync([failed(lease, errors[lease["index"]]) for lease in leases])
    timeline, failures = admin.get("jobs/1/timeline").json, admin.get("jobs/1/failures").json
    assert {span["index"] for span in timeline["lanes"][0]["spans"]} == set(range(1001, 3001))
    assert (timeline["truncated"], failures["truncated"], len(failures["items"])) == (True, True, 50)
    assert (failures["items"][0]["count"], failures["items"][0]["indices"]) == (2901, list(range(100, 120)))

    admin.call("DELETE", "jobs/1")
    wait_until(lambda: count_rows(lab, "causes") + count_rows(lab, "failed_packs") == 0, "the failures to go")


def test_failures_are_grouped_by_cause_until_they_are_retried(lab, admin):
    one, two = ScriptedWorker(lab, "one", cpus=3), ScriptedWorker(lab, "two")
    admin.submit(command(array="1-4"))
    (first, second, third), [fourth] = one.sync()["leases"], two.sync()["leases"]
    chatter = "a line\n" * 500
    one.sync([failed(first, "killed"), failed(second, "exit", 3, chatter + "<b>last</b>\n"), done(third)])
    two.sync([failed(fourth, "exit", 3)])
    common, rare = admin.get("jobs/1/failures").json["items"]
    stderr = common.pop("stderr")
    assert stderr.startswith("a line\n") and stderr.endswith("<b>last</b>\n") and len(stderr) <= 2000
    places = {"round": 1, "indices": [2, 4], "workers": ["one", "two"]}
    assert common == {"error": "exit", "exit_code": 3, "last_line": "", "count": 2, **places}
    assert (rare["error"], rare["exit_code"]) == ("killed", None)
    assert [pack["index"] for pack in admin.get("jobs/1/packs?state=failed").json["items"]] == [1, 2, 4]
    admin.post("jobs/1/retry")
    assert admin.get("jobs/1/failures").json == {"items": [], "truncated": False}


def test_history_and_contributions_outlast_a_restart(lab):
    lab.run("run", "simulate", "--particles", 20, "--box", 32, "--backend", "serial", "--out", "project")
    master = lab.start_master()
    lab.start_worker("w1", "--cpus", 1, "--backends", "serial")
    lab.run(
        "run", "reconstruct", "project/particles.star", "--method", "sirt", "--iterations", 4, "--out", "o"
    )
    master.kill()
    master.wait()
    lab.start_master()
    admin = Api.as_role(lab, "admin")
    history = admin.get("jobs/1/history").json["items"]
    residuals = [step["figures"]["residual"] for step in history if "residual" in step["figures"]]
    assert len(residuals) >= 3 and residuals[-1] < residuals[0]
    assert history[-1]["figures"] == admin.get("jobs/1").json["figures"]
    page = admin.get("jobs/1/history?after=1&limit=2").json
    assert (page["items"], page["next"]) == (history[1:3], "3")
    packs, [worker] = lab.ask("packs", 1), admin.get("workers").json["items"]
    assert worker["packs_done"] == len(packs)
    assert worker["computed"] == pytest.approx(sum(pack["runtime"] for pack in packs))


def test_prometheus_reads_the_metrics(lab, admin):
    odd = 'a "b" \\n {c}'
    user = Api.as_role(lab, "user", odd)
    user.post("files", b"12345")
    worker = ScriptedWorker(lab, "w", cpus=2)
    user.submit(command(array="1-3"))
    first, second = worker.sync()["leases"]
    worker.sync([done(first)], running=[second["attempt"]])
    found = metrics(admin)
    expected = {
        ("jobs", "running"): 1,
        ("packs", "running"): 2,
        ("packs_ended_total", "done"): 1,
        ("workers", "computing"): 1,
        ("cpus_busy",): 2,
        ("storage_used_bytes", odd): 5,
    }
    assert {key: found[key] for key in expected} == expected
    buckets = [count for key, count in found.items() if key[0] == "commit_seconds_bucket"]
    assert buckets == sorted(buckets)
    assert buckets[-1] == found["commit_seconds_count",] > 0


def test_no_report_shows_a_user_the_jobs_of_another(lab, admin):
    ada, bob = Api.as_role(lab, "user"), Api.as_role(lab, "user", "bob")
    ada.post("files", b"12345")
    ada.submit(command(name="secret"))
    for route in ("timeline", "failures", "history", "archive"):
        assert [api.get(f"jobs/1/{route}").status for api in (ada, admin, bob)] == [200, 200, 404]
    assert bob.get("events?job=1").status == 404
    assert Api(lab).get(bob.post("tickets", {"path": "/api/v1/jobs/1"}).json["url"]).status == 404
    for query in ("search=secret", "search=1", "search=ada", "state=waiting", "order=oldest"):
        assert ids(bob.get(f"jobs?{query}")) == []
    overview = bob.get("overview").json
    assert nonzero(overview["jobs"]) == nonzero(overview["packs"]) == {}
    assert metrics(bob)["jobs", "waiting"] == 0
    assert b"ada" not in bob.get("/metrics").body


def test_a_refused_job_names_the_member_at_fault(lab, admin):
    fbp = {"app": "fbp", "params": {"scan": "s.h5"}}
    for field, job in [
        ("app", {"app": "nothing"}),
        ("name", command(name="two\nlines")),
        ("array", command(array="5-1")),
        ("array", command(array=5)),
        ("array", fbp | {"array": "1-2"}),
        ("table", command(table={"columns": ["a"], "rows": [["1", "2"]]})),
        ("table.rows", command(table={"columns": ["a"], "rows": [[1]]})),
        ("priority", command(priority=10**7)),
        ("needs.cpus", command(needs={"cpus": 0})),
        ("needs.cpus", command(needs={"cpus": "two"})),
        ("colour", command(colour="red")),
        ("env", command(env={"A=B": "c"})),
        ("collect", command(collect=["../x"])),
        ("after", command(after=99)),
        ("inputs", command(inputs=[{"name": "x", "parts": [{"sha256": "0" * 64, "size": 1}]}])),
        ("params.argv", command("a\0b")),
        ("params.scan", {"app": "fbp", "params": {}}),
        ("params.filter", {"app": "fbp", "params": {"scan": "s.h5", "filter": "none of them"}}),
        (None, b'{"app": "command", '),
    ]:
        assert admin.post("jobs", job).json["field"] == field, job
    assert Api.as_role(lab, "user").post("jobs", command(priority=1)).json["field"] == "priority"
