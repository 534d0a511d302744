"""How invites and proxy settings are read."""

import pytest

from traygrid import BadInput
from traygrid._net.access import Access, Url, find_access
from traygrid._net.proxy import Proxy, proxy_for

PIN = "ab" * 32
INVITE = f"https://[::1]:7447/#token=secret&pin={PIN.upper()}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_invite_is_read_however_it_was_pasted_or_saved(tmp_path, encoding):
    (tmp_path / "invite").write_bytes(f"{INVITE}\r\n".encode(encoding))
    for invite in (f" <{INVITE}>\n", f'"{INVITE}"', tmp_path / "invite"):
        assert find_access(invite) == Access([Url(True, "::1", 7447)], PIN, "secret")


def test_an_invite_may_name_further_masters():
    urls = find_access(f"{INVITE}&also=https://b:1,http://c").urls
    assert urls == [Url(True, "::1", 7447), Url(True, "b", 1), Url(False, "c", 80)]


@pytest.mark.parametrize(
    "invite", [INVITE[:-1], INVITE.replace("#", "?"), INVITE.replace("7447", "0"), "token=secret#", ""]
)
def test_a_broken_invite_is_refused_without_repeating_its_token(invite):
    with pytest.raises(BadInput) as raised:
        find_access(invite)
    assert "secret" not in f"{raised.value} {find_access(INVITE)}"


@pytest.fixture
def environment(monkeypatch):
    for name in ("https_proxy", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTPS_PROXY", "ada:p%40ss@proxy.test")
    return monkeypatch


def test_a_proxy_is_read_as_curl_reads_it_and_never_used_for_plain_http(environment):
    assert proxy_for(Url(True, "grid.test", 1)) == Proxy(Url(False, "proxy.test", 1080), "Basic YWRhOnBAc3M=")
    assert proxy_for(Url(False, "localhost", 1)) is None
    environment.setenv("https_proxy", "socks5://ada:secret@proxy.test")
    with pytest.raises(BadInput, match="must begin with http://"):
        proxy_for(Url(True, "grid.test", 1))


@pytest.mark.parametrize(
    ("host", "is_exempt"),
    [("A.lab.test", True), ("lab.test", True), ("slab.test", False), ("192.0.2.7", True), ("::1", False)],
)
def test_no_proxy_covers_domains_and_networks(environment, host, is_exempt):
    environment.setenv("NO_PROXY", ".lab.test, 192.0.2.0/24")
    assert (proxy_for(Url(True, host, 1)) is None) == is_exempt
