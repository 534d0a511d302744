"""The indexes, mirrors, proxies and certificates that the user has set up for pip and for conda."""

from __future__ import annotations

import configparser
import os
import re
import ssl
import sys
from pathlib import Path
from typing import Any

import yaml

from ..._errors import BadInput

_ANACONDA = re.compile(r"defaults|main|pkgs/\w+|https?://repo\.(anaconda\.com|continuum\.io)/pkgs/\w+/?")
_CONDA_HOST = "https://conda.anaconda.org"


class Settings:
    def __init__(self) -> None:
        self.pip = _pip_settings()
        self.conda = _conda_settings()

    def apply(self, work: Path) -> None:
        """uv and rattler take proxies and certificates from variables. Those that the user has set win."""
        proxies = self.conda.get("proxy_servers") or {}
        for scheme in "http", "https":
            proxy = self.pip.get("proxy") or proxies.get(scheme)
            if proxy and not any(name.lower() in (f"{scheme}_proxy", "all_proxy") for name in os.environ):
                os.environ[f"{scheme.upper()}_PROXY"] = proxy if "://" in proxy else f"http://{proxy}"
        named = [self.pip.get("cert"), self.conda.get("ssl_verify")]
        named += [os.environ.get(name) for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")]
        files = [Path(name).expanduser() for name in named if isinstance(name, str)]
        if files := [file for file in files if file.is_file()]:
            usual = map(ssl.DER_cert_to_PEM_cert, ssl.create_default_context().get_ca_certs(binary_form=True))
            bundle = work / "certificates.pem"
            bundle.write_bytes(b"\n".join(["".join(usual).encode(), *map(Path.read_bytes, files)]))
            os.environ["SSL_CERT_FILE"] = str(bundle)
        for name, setting in ("SSL_CLIENT_CERT", "client-cert"), ("UV_KEYRING_PROVIDER", "keyring-provider"):
            if self.pip.get(setting, "auto") not in ("auto", "import"):
                os.environ.setdefault(name, self.pip[setting])
        os.environ.setdefault("UV_SYSTEM_CERTS", "true")

    def index_options(self) -> list[str]:
        """As lines of a requirements file."""
        lines = [
            f"--{name} {value}"
            for name in ("index-url", "extra-index-url", "trusted-host")
            for value in self.pip.get(name, "").split()
        ]
        for link in self.pip.get("find-links", "").split():
            if "://" in link or os.path.exists(link := os.path.expanduser(link)):  # pip passes over the rest.
                lines.append(f"--find-links {link if '://' in link else Path(link).resolve().as_uri()}")
        return lines + ["--no-index"] * (self.pip.get("no-index", "").lower() in ("1", "true", "yes", "on"))

    def channel_urls(self, channels: list[str]) -> list[str]:
        urls = [url for channel in channels if channel != "nodefaults" for url in self._urls_of(channel)]
        return list(dict.fromkeys(urls))

    def usual_channels(self) -> list[str]:
        return [*(self.conda.get("channels") or ["defaults"])]

    def _urls_of(self, channel: str) -> list[str]:
        """Anaconda's own channels need a licence in most institutes, so conda-forge stands in for them."""
        if _ANACONDA.fullmatch(channel):
            mirrors = [
                each for each in self.conda.get("default_channels") or [] if not _ANACONDA.fullmatch(each)
            ]
            return self.channel_urls(mirrors or ["conda-forge"])
        channel = os.path.expandvars(channel).removeprefix(f"{_CONDA_HOST}/").rstrip("/")
        if "://" in channel:
            return [channel]
        if channel.startswith((".", "~")) or os.path.isabs(channel):
            return [Path(channel).expanduser().resolve().as_uri()]
        for setting, most in ("custom_multichannels", None), ("mirrored_channels", 1):
            if urls := (self.conda.get(setting) or {}).get(channel):
                return list(urls[:most])
        host = (self.conda.get("custom_channels") or {}).get(channel.partition("/")[0])
        return [f"{(host or self.conda.get('channel_alias') or _CONDA_HOST).rstrip('/')}/{channel}"]


def _pip_files() -> list[Path]:
    """In pip's order, in which the later ones win."""
    home, variable = Path.home(), os.environ.get
    if variable("PIP_CONFIG_FILE") == os.devnull:
        return []
    if sys.platform == "win32":
        name, shared = "pip.ini", [Path(variable("PROGRAMDATA", "C:/ProgramData"), "pip")]
        own = [home / "pip", Path(variable("APPDATA", home), "pip")]
    else:
        name, support = "pip.conf", "Library/Application Support/pip"
        shared = [Path(each, "pip") for each in variable("XDG_CONFIG_DIRS", "/etc/xdg").split(":")]
        shared += [Path("/etc"), Path("/", support)]
        own = [home / ".pip", Path(variable("XDG_CONFIG_HOME") or home / ".config", "pip"), home / support]
    named = [Path(each) for each in [variable("PIP_CONFIG_FILE")] if each and os.path.exists(each)]
    return [folder / name for folder in [*shared, *([] if named else own), Path(sys.prefix)]] + named


def _pip_settings() -> dict[str, str]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(_pip_files(), encoding="utf-8-sig")
    except (configparser.Error, UnicodeError) as error:
        raise BadInput(f"pip's configuration cannot be read; `pip config debug` lists it: {error}") from None
    found = [item for section in ("global", "install") if section in parser for item in parser.items(section)]
    found += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_") and value]
    return {name.lower().replace("_", "-").removeprefix("--"): value for name, value in found}


def _conda_settings() -> dict[str, Any]:
    home, variable = Path.home(), os.environ.get
    folders = ["C:/ProgramData/conda" if sys.platform == "win32" else "/etc/conda", variable("CONDA_ROOT")]
    folders += [os.path.dirname(os.path.dirname(variable("CONDA_EXE", ""))), variable("MAMBA_ROOT_PREFIX")]
    folders += [f"{variable('XDG_CONFIG_HOME') or home / '.config'}/conda", f"{home}/.conda", str(home)]
    folders += [variable("CONDA_PREFIX")]
    files = [Path(each, name) for each in folders if each for name in (".condarc", "condarc", ".mambarc")]
    found: dict[str, Any] = {}
    for file in [*files, *(Path(each) for each in (variable("CONDARC"), variable("MAMBARC")) if each)]:
        try:
            found |= (file.is_file() and yaml.safe_load(file.read_bytes())) or {}
        except (yaml.YAMLError, TypeError, ValueError) as error:
            raise BadInput(f"{file} is not valid as conda's configuration, so mend it: {error}") from None
    for name in "channel_alias", "ssl_verify", "channels":
        if value := variable(f"CONDA_{name.upper()}"):
            found[name] = value.split(",") if name == "channels" else value
    return found
