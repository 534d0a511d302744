"""An invite is all that a client needs: where the master is, how to recognise it, and a token."""

from __future__ import annotations

import json
import os
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from .._errors import BadInput, Denied

_INVITE_VARIABLE = "TRAYGRID_INVITE"
_MAX_INVITE_BYTES = 64 << 10
_LOGIN_FORMAT = 1
_WRAPPING = " \t\r\n\"'<>\ufeff"  # What editors and mail put around a line.
_URL = re.compile(r"(https?)://(?:\[([\w:.]+)\]|([\w.-]+))(?::(\d{1,5}))?/?", re.ASCII)


@dataclass(frozen=True)
class Url:
    tls: bool
    host: str
    port: int

    @staticmethod
    def parse(text: str) -> Url:
        if match := _URL.fullmatch(text):
            tls = match[1] == "https"
            url = Url(tls, match[2] or match[3], int(match[4] or (443 if tls else 80)))
            if 0 < url.port < 1 << 16:
                return url
        raise BadInput(f"'{text.partition('token=')[0]}' is not a URL like https://HOST:PORT")

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"{'https' if self.tls else 'http'}://{self.authority}"


@dataclass(frozen=True)
class Access:
    urls: list[Url]
    pin: str  # The SHA-256 of the master's certificate authority; empty to verify as a browser would.
    token: str = field(repr=False)


def user_folder(variable: str, under_home: str) -> Path:
    """Where the command line keeps the same kind of thing."""
    return Path(os.environ.get(variable) or Path.home() / under_home) / "traygrid"


def find_access(invite: str | os.PathLike[str] | None) -> Access:
    """From a line or a file; else from the environment; else from the last `traygrid login`."""
    if invite is None:
        invite = os.environ.get(_INVITE_VARIABLE) or None
    if invite is None:
        return _saved_login()
    text = os.fspath(invite)
    if "://" in text or "token=" in text:
        return _parse_invite(text)
    try:
        with open(os.path.expanduser(text), "rb") as file:
            content = file.read(_MAX_INVITE_BYTES)
        return _parse_invite(content.decode())
    except UnicodeError:
        raise BadInput(f"the invite's file {text} is not plain text in UTF-8: save it so") from None
    except (OSError, BadInput) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise BadInput(f"cannot read an invite from '{text}': {cause}") from None


def _parse_invite(text: str) -> Access:
    line = re.split(f"[{_WRAPPING}]", text.lstrip(_WRAPPING), maxsplit=1)[0]
    url, has_fragment, fragment = line.partition("#")
    if not has_fragment:
        raise BadInput("that is not a whole invite: it should read https://HOST:PORT/#token=...&pin=...")
    members = dict(member.partition("=")[::2] for member in fragment.split("&"))
    urls = [Url.parse(each) for each in (url, *filter(None, members.get("also", "").split(",")))]
    return _checked(Access(urls, members.get("pin", "").lower(), members.get("token", "")))


def _checked(access: Access) -> Access:
    if not re.fullmatch(r"[\w.~-]+", access.token, re.ASCII):
        raise BadInput("the invite has no valid token")
    if not re.fullmatch("([0-9a-f]{64})?", access.pin):
        raise BadInput("the invite's pin is not 64 hexadecimal digits: was it cut off when it was copied?")
    if not access.urls:
        raise BadInput("the invite has no URL")
    return access


def login_file() -> Path:
    return user_folder("XDG_CONFIG_HOME", ".config") / "login.json"


def save_login(access: Access) -> None:
    """As the command line does, in a file that only its owner can read."""
    saved = {"urls": list(map(str, access.urls)), "pin": access.pin, "token": access.token}
    login_file().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=login_file().parent, delete=False) as draft:
        json.dump({"format": _LOGIN_FORMAT, "access": saved}, draft, indent=2)
        draft.flush()
        os.fsync(draft.fileno())
    os.replace(draft.name, login_file())


def _saved_login() -> Access:
    path = login_file()
    if not path.exists():
        raise Denied(
            f"you are not logged in to a grid: give connect() an invite, set {_INVITE_VARIABLE}, "
            "or run 'python -m traygrid login INVITE'"
        )
    try:
        login = json.loads(path.read_bytes())
        if login["format"] > _LOGIN_FORMAT:
            raise BadInput("a newer Traygrid wrote it")
        saved = login["access"]
        return _checked(Access([Url.parse(url) for url in saved["urls"]], saved["pin"], saved["token"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise BadInput(f"{path} holds no login that can be used ({error}): log in again") from None
