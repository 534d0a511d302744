"""How the master is recognised: by the pinned authority alone or, without a pin, as a browser would."""

from __future__ import annotations

import base64
import hashlib
import re
import ssl
from contextlib import closing

from .._errors import Unavailable, Untrusted
from .access import Url
from .connection import Connection, Request

_NO_CHECK_TIME = 0x200000  # OpenSSL's X509_V_FLAG_NO_CHECK_TIME, which `ssl` has no name for.
_MAX_CERTIFICATE_BYTES = 1 << 20
_PINNED_PROTOCOL = "traygrid-pin"  # Asks a master that has two certificates for its authority's.


def context_for(url: Url, pin: str) -> ssl.SSLContext:
    """Asks `url` for its authority, without a token, and holds that against the pin."""
    if not pin:
        context = ssl.create_default_context()
        context.set_alpn_protocols(["http/1.1"])
        return context
    anyone = _nameless_context()
    anyone.verify_mode = ssl.CERT_NONE
    with closing(Connection(url, anyone)) as connection:
        reply = connection.exchange(Request("GET", "/ca.pem", max_reply_bytes=_MAX_CERTIFICATE_BYTES))
    if reply.status >= 500 or reply.is_cut_short:
        raise Unavailable(f"{url} did not send its certificate (HTTP {reply.status})")
    authority = _first_certificate(reply.body)
    if hashlib.sha256(authority).hexdigest() != pin:
        raise Untrusted(
            f"{url} is not the master that made this invite: its certificate does not match the pin, so the "
            "token was not sent. Ask the admin for a new invite"
        )
    context = _nameless_context()
    context.load_verify_locations(cadata=authority)  # Only what was held against the pin may be trusted.
    context.verify_flags = ssl.VerifyFlags(context.verify_flags | _NO_CHECK_TIME)
    return context


def _nameless_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.check_hostname = False
    context.set_alpn_protocols(["http/1.1", _PINNED_PROTOCOL])
    return context


def _first_certificate(pem: bytes) -> bytes:
    match = re.search(rb"-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----", pem)
    try:
        return base64.b64decode(match[1]) if match else b""
    except ValueError:
        return b""
