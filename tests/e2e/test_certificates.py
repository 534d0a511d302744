"""Which certificate the master shows to whom, across restarts and renewals."""

import http.client
import shutil
import signal
import ssl
import subprocess
from contextlib import closing

import pytest
import traygrid
from certificates import make_certificate, shown_certificate
from lab import wait_until
from test_clocks import WallClock

OWN = ("--cert", "own.pem", "--key", "own.key")


def restart(lab, master, *options, under=()):
    master.terminate()
    master.wait()
    return lab.start_master(*options, under=under)


@pytest.mark.sqlite_only
def test_the_certificate_changes_only_for_a_new_host_or_before_it_expires(lab):
    master = lab.start_master()
    first = shown_certificate(lab.port)
    master.send_signal(signal.SIGHUP)
    assert lab.ask("jobs") == []
    assert master.poll() is None
    master = restart(lab, master)
    assert shown_certificate(lab.port) == first

    urls = ("--url", f"https://127.0.0.1:{lab.port}", "--url", "https://grid.localhost")
    master = restart(lab, master, *urls)
    second = shown_certificate(lab.port)
    assert b"grid.localhost" in second
    master = restart(lab, master)
    assert shown_certificate(lab.port) == second

    (lab.folder / "master/server.key").write_text("damaged")
    master = restart(lab, master)
    third = shown_certificate(lab.port)
    assert lab.ask("jobs") == []

    clock = WallClock(lab)
    clock.set("+800d")
    restart(lab, master, under=clock.faked)
    assert shown_certificate(lab.port) != third


def test_pinned_clients_go_on_beside_browsers(lab):
    master = lab.start_master()
    lab.start_worker("w1", "--cpus", 1, "--backends", "serial")
    invite = lab.invite_file("admin").read_text()
    joining = lab.invite_file("worker").read_text()
    lab.run("login", invite)
    grids = shown_certificate(lab.port)
    own = make_certificate(lab.folder, "own", "IP:127.0.0.1,DNS:grid.localhost")
    restart(lab, master, *OWN)
    assert lab.invite_file("admin").read_text() == invite

    del lab.env["TRAYGRID_INVITE"]
    lab.run("run", "--out", "results", "--", "true")
    lab.start_worker("w2", "--cpus", 1, "--backends", "serial", invite=joining)
    assert [worker["name"] for worker in lab.ask("workers")] == ["w1", "w2"]
    assert len(traygrid.connect(invite).jobs()) == 1

    assert shown_certificate(lab.port) == own
    assert shown_certificate(lab.port, protocols=()) == own
    assert shown_certificate(lab.port, "grid.localhost") == own
    assert shown_certificate(lab.port, "localhost") == grids
    lab.env |= {"TRAYGRID_INVITE": invite.partition("&pin=")[0], "SSL_CERT_FILE": str(lab.folder / "own.pem")}
    assert len(lab.ask("jobs")) == 1


def test_a_client_that_only_fetches_the_authority_gets_its_certificate(lab):
    """So do the line that installs, and the programs of version 0.1.0."""
    master = lab.start_master()
    own = make_certificate(lab.folder, "own")
    restart(lab, master, *OWN)
    fetching = (lab.folder / "master/worker.install").read_text().partition("-o join.sh")[0]
    script = subprocess.run(["sh", "-c", f"{fetching})"], env=lab.env, capture_output=True, text=True)
    assert script.stdout.startswith("#!/bin/sh"), script.stderr
    assert shown_certificate(lab.port) == own

    def is_trusted():
        context = ssl.create_default_context(cafile=lab.folder / "own.pem")
        with closing(http.client.HTTPSConnection("127.0.0.1", lab.port, context=context)) as connection:
            try:
                connection.connect()
            except ssl.SSLCertVerificationError:
                return False
        return True

    wait_until(is_trusted, "another program at that address to get the admin's certificate")


def test_a_renewal_is_picked_up_unless_it_is_broken(lab):
    first = make_certificate(lab.folder, "own")
    master = lab.start_master(*OWN)
    renewed = make_certificate(lab.folder, "new")
    clock = WallClock(lab)
    clock.set("-2d")
    make_certificate(lab.folder, "old", under=clock.faked)
    old_pem, old_key, pem, key = [
        (lab.folder / name).read_text() for name in ("old.pem", "old.key", "new.pem", "new.key")
    ]

    for chain, private, complaint in (
        (pem, old_key, "the key is not the certificate's"),
        (pem + old_pem[:300], key, "the certificate is damaged"),
        (pem, "", "the key is damaged"),
        (old_pem, old_key, "has expired"),
    ):
        (lab.folder / "own.key").write_text("")
        (lab.folder / "own.pem").write_text(chain)
        (lab.folder / "own.key").write_text(private)
        master.send_signal(signal.SIGHUP)
        wait_until(lambda words=complaint: words in lab.log("master"), complaint)
        assert shown_certificate(lab.port) == first

    for suffix in ("pem", "key"):
        shutil.copy(lab.folder / f"new.{suffix}", lab.folder / f"own.{suffix}")
    wait_until(lambda: shown_certificate(lab.port) == renewed, "the renewal, without a signal")
    master.send_signal(signal.SIGHUP)
    wait_until(lambda: "has not changed" in lab.log("master"), "the answer to the signal")

    (lab.folder / "own.key").write_text(old_key)
    with pytest.raises(RuntimeError, match=r"cannot use --cert own\.pem with --key own\.key"):
        restart(lab, master, *OWN)
