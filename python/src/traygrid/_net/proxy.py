"""Which proxy the environment names, read as curl and the command line read it."""

from __future__ import annotations

import base64
import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes

from .._errors import BadInput
from .access import Url

_DEFAULT_PORT = 1080


@dataclass(frozen=True)
class Proxy:
    url: Url
    authorization: str = field(repr=False)  # For the Proxy-Authorization header, or empty.


def proxy_for(url: Url) -> Proxy | None:
    """Plain HTTP carries the token in the clear, so it never goes through a proxy."""
    proxy, exempt = _variable("https_proxy"), _variable("no_proxy")
    is_exempt = exempt == "*" or any(_covers(entry, url.host) for entry in re.findall(r"[^,\s]+", exempt))
    return _parse(proxy) if url.tls and proxy and not is_exempt else None


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.upper()) or ""


def _parse(text: str) -> Proxy:
    """[http://][USER[:PASSWORD]@]HOST[:PORT]. The errors never repeat the password."""
    text = text.removeprefix("http://").removesuffix("/")
    if "://" in text:
        raise BadInput("HTTPS_PROXY must begin with http://; for no proxy, name the master in NO_PROXY")
    login, has_login, host = text.rpartition("@")
    has_port = ":" in host and not host.endswith("]")
    try:
        url = Url.parse(f"http://{host}" if has_port else f"http://{host}:{_DEFAULT_PORT}")
    except BadInput:
        raise BadInput("HTTPS_PROXY is not like http://HOST:PORT or http://USER:PASSWORD@HOST:PORT") from None
    secret = base64.b64encode(unquote_to_bytes(login if ":" in login else f"{login}:")).decode()
    return Proxy(url, f"Basic {secret}" if has_login else "")


def _covers(entry: str, host: str) -> bool:
    """`entry` is a domain, an address, or a network like 10.0.0.0/8."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host.strip('.').lower()}".endswith(f".{entry.strip('.').lower()}")
    try:
        return address in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return False
