"""A database on another machine must prove that it is the one which the URL names."""

import re
import shutil

import pytest
from certificates import make_certificate
from postgres import ACCOUNT, Postgres

REMOTE = "0.0.0.0"  # It is no loopback address, but Linux connects it to loopback.
WAY_OUT = re.compile("sslrootcert=FILE.*sslmode=prefer")


def serves(lab, url):
    lab.database = url
    master = lab.start_master()
    answer = lab.ask("jobs")
    master.terminate()
    master.wait()
    return answer == []


def refusal(lab, url):
    return lab.run("--data", "master", "--database", url, program="traygrid-master", status=2).stderr


@pytest.fixture
def lab(lab):
    lab.env = {name: value for name, value in lab.env.items() if not name.startswith("PG")}
    lab.env["HOME"] = str(lab.folder)
    return lab


def test_a_remote_server_without_tls_is_refused_unless_that_is_chosen(lab, postgres):
    local = postgres.new_database()
    remote = local.replace("127.0.0.1", REMOTE)
    for url in (remote, f"{local}?hostaddr={REMOTE}", local.replace("@", f"@{REMOTE}:{postgres.port},")):
        assert WAY_OUT.search(refusal(lab, url))
    assert serves(lab, f"{remote}?sslmode=prefer")
    assert WAY_OUT.search(refusal(lab, remote))  # A master that knows its database does not just wait.
    lab.env["PGHOST"] = REMOTE
    assert WAY_OUT.search(refusal(lab, local.replace("127.0.0.1", "")))
    lab.env["PGSSLMODE"] = "disable"
    assert serves(lab, remote)


def test_a_remote_server_needs_a_trusted_certificate_for_its_name(lab):
    postgres = Postgres(fsync="off", ssl="on", ssl_cert_file="../db.pem", ssl_key_file="../db.key")
    make_certificate(postgres.folder, "db", f"IP:{REMOTE}")
    if ACCOUNT:
        shutil.chown(postgres.folder / "db.key", ACCOUNT)
    with postgres:
        url = postgres.new_database().replace("127.0.0.1", REMOTE)
        authority = postgres.folder / "db.pem"
        assert WAY_OUT.search(refusal(lab, url))
        other_name = f"{url.replace(REMOTE, 'other.test')}?hostaddr={REMOTE}&sslrootcert={authority}"
        assert "does not match host name" in refusal(lab, other_name)
        assert serves(lab, f"{url}?sslrootcert={authority}")
        lab.env["SSL_CERT_FILE"] = str(authority)
        assert serves(lab, url)
