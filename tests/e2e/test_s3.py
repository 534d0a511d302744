"""Blobs in a bucket, on a real SeaweedFS. Those of other files' tests that are about blobs run here again."""

import hashlib
import http.client
import os
import threading
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import test_api
import test_chaos
import test_checkpoints
import test_housekeeping
import test_trajectories
import test_updates
import traygrid
from api import Api, ScriptedWorker
from doorway import HANG_UP, Doorway, lax, strict
from gate import Gate
from lab import free_port, wait_until
from stored import stored_blobs

pytestmark = pytest.mark.bucket

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]
COPY = ["--input", "data", "--collect", "copy", "--", "cp", "data", "copy"]

test_ranges = test_api.test_blobs_are_checked_and_served_by_range
test_batches = test_api.test_a_batch_of_blobs_is_stored_whole_or_not_at_all
test_ownership = test_api.test_users_reach_only_their_own_jobs_and_blobs
test_quota = test_housekeeping.test_a_quota_refuses_uploads_until_a_job_is_deleted
test_restoring = test_housekeeping.test_a_live_backup_restores_and_its_grid_works_on
test_backups = test_housekeeping.test_a_repeated_backup_follows_the_grid_and_names_damage
test_saved_states = test_checkpoints.test_a_lost_machine_costs_one_interval_and_old_checkpoints_go
test_damaged_releases = test_updates.test_a_worker_refuses_a_damaged_file


def test_every_output_is_right_after_kills(lab):
    test_chaos.run_under_blows(lab, packs=500, kills=12)


@pytest.mark.sandbox("on")
def test_the_planner_fetches_what_it_plans_and_compares(grid):
    test_trajectories.test_a_trajectory_of_several_blobs_is_shared_out_and_replicas_agree(grid)
    assert list(grid.folder.glob("master/planner/cache/??/*"))
    assert not list(grid.folder.glob("master/blobs/??/*"))


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def copy_on_the_grid(lab, size=100_000):
    content = os.urandom(size)
    (lab.folder / "data").write_bytes(content)
    done = lab.run("run", "--out", "out", *COPY)
    assert (lab.folder / "out/1/copy").read_bytes() == content
    return done.stderr


def copy_from_python(lab, size=100_000):
    content = os.urandom(size)
    (lab.folder / "data").write_bytes(content)
    with traygrid.connect(lab.invite_file("admin"), progress=False) as client:
        job = client.submit(["cp", "data", "copy"], inputs=lab.folder / "data", collect="copy").wait()
        assert job.pack().files["copy"].read_bytes() == content


def follow(link, method, content=None, **headers):
    url = urlsplit(link["url"])
    body = content and link.get("before", "").encode() + content + link.get("after", "").encode()
    with closing(http.client.HTTPConnection(url.netloc)) as store:
        store.request(method, link["url"].partition(url.netloc)[2], body, link.get("headers", {}) | headers)
        reply = store.getresponse()
        return reply.status, reply.read()


def refusal_to_start(lab, *options):
    place = ["--data", "master", "--listen", "127.0.0.1:0"]
    return lab.run(*place, *options, program="traygrid-master", status=2).stderr


def test_data_passes_the_master_by_and_the_bucket_sees_no_token(lab):
    with Doorway(lab) as own, Doorway(lab, tls=True, max_reply=9 << 20) as public:
        trust = ["--s3-public-endpoint", public.url, "--s3-ca-bundle", public.certificate]
        master = lab.start_master("--s3-endpoint", own.url, *trust)
        lab.start_worker("w1", *ONE_SLOT)
        own.seen.clear()
        copy_on_the_grid(lab, 20 << 20)
        copy_from_python(lab, 10 << 20)
        assert "PRIVATE" not in Api.as_role(lab, "admin").get("bucket").json["authorities"]
    assert (public.count("PUT"), public.count("GET")) == (6, 10)  # Three blobs; the large ones in two goes.
    reading = f"GET /traygrid/{lab.bucket.prefix}/blobs"
    assert not [head for head in own.seen if "content-md5" in head or head.startswith(reading)]
    assert not [head for head in own.seen + public.seen if "Bearer" in head or lab.token("admin") in head]
    assert (len(stored_blobs(lab)), lab.bucket.keys_under("uploads")) == (3, [])
    assert not list(lab.folder.glob("master/blobs/??/*"))

    secret = lab.env["AWS_SECRET_ACCESS_KEY"]
    tasks = Path(f"/proc/{master.pid}/task").glob("*/children")
    [planner] = [pid for task in tasks for pid in task.read_text().split()]
    assert secret not in lab.log("master") + Path(f"/proc/{planner}/environ").read_text()


@pytest.mark.parametrize("rule", [None, strict], ids=["signed chunk", "signed checksum"])
def test_a_link_lets_in_only_the_blob_that_it_is_for(lab, rule):
    with Doorway(lab, rule or (lambda *_: None)) as store:
        lab.start_master("--s3-endpoint", store.url, "--quota", "20M")
        ada, bob = (Api.as_role(lab, "user", name) for name in ("ada", "bob"))
        content = os.urandom(8 << 20)
        blob, size = f"blobs/{sha256(content)}", {"size": len(content)}

        def upload(api, content, size=size, **headers):
            link = api.post(f"{blob}/upload-link", size).json
            with suppress(ConnectionError):  # The store may refuse before it has read all.
                follow(link, "PUT", content, **headers)
            return api.post(f"{blob}/uploaded", size | {"upload": link["upload"]}).status

        assert upload(ada, content) == 201
        [stored] = stored_blobs(lab).values()
        wrong = content[:-1] + bytes([content[-1] ^ 1])
        assert upload(ada, wrong) == upload(bob, wrong) == 409
        assert upload(bob, wrong, **{"x-amz-copy-source": f"/traygrid/{stored.key}"}) == 409
        assert upload(bob, content[:-1], {"size": len(content) - 1}) == 409
        link = ada.post(f"{blob}/upload-link", size).json
        assert ("before" in link, follow(link, "PUT", content)[0]) == (rule is None, 200)
        assert bob.post(f"{blob}/uploaded", size | {"upload": link["upload"]}).status == 409

        assert (
            bob.get(f"{blob}/link").status == ScriptedWorker(lab, "w").api.get(f"{blob}/link").status == 404
        )
        assert follow(ada.get(f"{blob}/link").json, "GET") == (200, content)
        assert bob.post(f"{blob}/upload-link", {"size": 30 << 20}).status == 403
        assert bob.post(f"{blob}/upload-link", {"size": 0}).json["field"] == "size"


def test_no_link_is_for_a_larger_signed_chunk_than_minio_takes(lab):
    lab.start_master()
    ask = Api.as_role(lab, "admin").post
    statuses = [ask(f"blobs/{'0' * 64}/upload-link", {"size": (16 << 20) + more}).status for more in (0, 1)]
    assert statuses == [200, 409]


def test_a_store_that_checks_no_hashes_gets_its_blobs_from_the_master(lab):
    with Doorway(lab, lax) as own, Doorway(lab, lax) as public:
        lab.start_master("--s3-endpoint", own.url, "--s3-public-endpoint", public.url)
        lab.start_worker("w1", *ONE_SLOT)
        copy_on_the_grid(lab)
        assert Api.as_role(lab, "admin").post(f"blobs/{'0' * 64}/upload-link", {"size": 1}).status == 409
    assert "does not check hashes" in lab.log("master")
    assert (public.count("PUT"), public.count("GET")) == (0, 2)


def test_an_expired_link_is_renewed(lab):
    def refuse_every_other(*_):
        return 403 if len(public.seen) % 2 else None

    with Doorway(lab, refuse_every_other) as public:
        lab.start_master("--s3-public-endpoint", public.url)
        lab.start_worker("w1", *ONE_SLOT)
        assert "through the master" not in copy_on_the_grid(lab) + lab.log("w1")
        copy_from_python(lab)
    assert (public.count("PUT"), public.count("GET")) == (8, 8)


def test_those_who_cannot_reach_the_bucket_go_through_the_master(lab):
    with Doorway(lab, lambda *_: HANG_UP) as public:
        lab.start_master("--s3-public-endpoint", public.url)
        lab.start_worker("w1", *ONE_SLOT)
        assert "through the master" in copy_on_the_grid(lab)
        copy_from_python(lab)
    assert lab.log("w1").count("through the master") == 1
    assert len(stored_blobs(lab)) == 2


@pytest.mark.parametrize("answer", [HANG_UP, 503])
def test_a_bucket_that_goes_away_costs_only_that_time(lab, answer):
    away = threading.Event()
    with Doorway(lab, lambda *_: answer if away.is_set() else None) as store:
        master = lab.start_master("--s3-endpoint", store.url)
        lab.start_worker("w1", *ONE_SLOT)
        (lab.folder / "data").write_bytes(content := os.urandom(100_000))
        gate = Gate(lab)
        dashes, shell, flag, script, *files = gate.command
        uploading = lab.submit("--retries", 0, dashes, shell, flag, script + "; seq 9999", *files)
        gate.await_runs(1)
        fetching = lab.submit("--retries", 0, "--needs", "late", *COPY)

        away.set()
        gate.open()
        lab.start_worker("w2", *ONE_SLOT, "--tag", "late")
        (lab.folder / "more").write_bytes(os.urandom(100_000))
        submitting = lab.start("submit", "traygrid", "submit", "--input", "more", "--", "true")
        for name in ("w1", "w2", "submit"):
            wait_until(lambda name=name: "the master cannot" in lab.log(name), f"{name} to wait")
        master.kill()
        master.wait()
        lab.start("again", "traygrid-master", *master.args[1:])
        wait_until(lambda: "the master cannot" in lab.log("again"), "the new master to wait")

        away.clear()
        assert submitting.wait() == 0
        for job in (uploading, fetching):
            lab.run("wait", job, "--out", job)
            assert lab.ask("packs", job)[0]["attempts"] == 1
    assert (lab.folder / f"{fetching}/1/copy").read_bytes() == content
    assert "through the master" not in lab.log("w1") + lab.log("w2") + lab.log("submit")


def test_a_bucket_that_hangs_leaves_the_master_free_for_other_work(lab):
    flowing = threading.Event()
    flowing.set()
    with Doorway(lab, lambda *_: flowing.wait() and None) as store:
        lab.start_master("--s3-endpoint", store.url)
        admin = Api.as_role(lab, "admin")
        blob = "blobs/" + admin.post("files", b"input").json["parts"][0]["sha256"]
        flowing.clear()
        statuses = []
        readers = [
            threading.Thread(target=lambda: statuses.append(admin.get(blob).status)) for _ in range(40)
        ]
        for reader in readers:
            reader.start()
        wait_until(lambda: len(statuses) == 20, "half to be turned away")
        assert admin.get("jobs").status == 200
        flowing.set()
        for reader in readers:
            reader.join()
    assert statuses == [503] * 20 + [200] * 20


def test_a_damaged_blob_is_refused_and_a_lost_one_is_sent_again(lab):
    lab.start_master()
    holder = lab.start_worker("w1", *ONE_SLOT)
    copy_on_the_grid(lab)
    holder.terminate()
    holder.wait()
    [stored] = stored_blobs(lab).values()
    stored.write_bytes(bytes(100_000))
    assert "damaged" in lab.run("fetch", 1, "--out", "again", status=None).stderr
    stored.unlink()
    assert "missing" in lab.run("fetch", 1, "--out", "again", status=None).stderr
    assert not (lab.folder / "again/1/copy").exists()
    assert "Uploaded" in lab.run("submit", *COPY).stderr
    lab.run("fetch", 1, "--out", "again")


def test_abandoned_uploads_and_orphans_are_removed(lab):
    lab.bucket.store.ask("PUT", f"{lab.bucket.prefix}/blobs/00/{'0' * 64}", b"orphan")
    lab.start_master("--upload-grace", "1s")
    admin = Api.as_role(lab, "admin")
    assert follow(admin.post(f"blobs/{sha256(b'a')}/upload-link", {"size": 1}).json, "PUT", b"a")[0] == 200
    assert admin.post("files", b"unused").status == 201
    wait_until(lambda: not lab.bucket.keys_under("uploads") and not stored_blobs(lab), "an empty bucket")


@pytest.mark.sqlite_only
def test_a_grid_takes_its_blobs_along_and_then_needs_none_of_its_folder(lab):
    lab.master_options = lab.master_options[: -len(lab.bucket.options)]
    master = lab.start_master()
    lab.start_worker("w1", *ONE_SLOT)
    copy_on_the_grid(lab)
    master.terminate()
    master.wait()

    master = lab.start_master(*lab.bucket.options)
    wait_until(lambda: "have moved to the bucket" in lab.log("master"), "the move")
    assert not list(lab.folder.glob("master/blobs/??/*"))
    lab.run("fetch", 1, "--out", "again")
    assert (lab.folder / "again/1/copy").read_bytes() == (lab.folder / "data").read_bytes()
    assert (
        "--blobs" in lab.run("backup", "safe", "--data", "master", program="traygrid-master", status=2).stderr
    )
    master.terminate()
    master.wait()

    assert f"add --blobs {lab.bucket.address}" in refusal_to_start(lab)
    assert "were in" in refusal_to_start(lab, "--blobs", "s3://traygrid/elsewhere")
    (lab.folder / "master").rename(lab.folder / "first")
    assert "another grid" in refusal_to_start(lab, *lab.bucket.options)


def test_bad_settings_are_named_at_the_start(lab):
    lab.master_options = []
    with Doorway(lab, tls=True) as untrusted:
        for words, reason in [
            (["--s3-endpoint", untrusted.url], "cannot be trusted"),
            (["--s3-endpoint", f"http://127.0.0.1:{free_port()}"], "cannot reach"),
            (["--s3-endpoint", "http://me:hush@127.0.0.1/path"], "https://HOST"),
            (["--s3-secret-key", "hush"], "SignatureDoesNotMatch"),
            (["--s3-access-key", "nobody"], "InvalidAccessKeyId"),
            (["--s3-ca-bundle", "/dev/null"], "no certificate"),
        ]:
            message = refusal_to_start(lab, *lab.bucket.options, *words)
            assert reason in message and "hush" not in message
    assert "NoSuchBucket" in refusal_to_start(lab, "--blobs", "s3://absent")
    for address in ("traygrid", "s3://", "s3://traygrid/../x", "s3://traygrid/a b"):
        assert "s3://BUCKET" in refusal_to_start(lab, "--blobs", address)
    del lab.env["AWS_SECRET_ACCESS_KEY"]
    assert "AWS_SECRET_ACCESS_KEY" in refusal_to_start(lab, *lab.bucket.options)
