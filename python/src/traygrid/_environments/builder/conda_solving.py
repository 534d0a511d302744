"""Chooses and downloads conda's packages, Python among them, with rattler."""

from __future__ import annotations

import asyncio
import hashlib
import re
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import rattler
from rattler import ChannelPriority, MatchSpec, RepoDataRecord
from rattler.exceptions import GatewayError, InvalidMatchSpecError, SolverError
from rattler.package_streaming import download_to_path

from ..._errors import BadInput, Unavailable
from ..recipe import Recipe
from . import report
from .conda_package import CondaPackage
from .settings import Settings

_SUBDIRS = {"linux": "linux-64", "windows": "win-64"}
_VIRTUAL = {"linux": {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"}, "windows": {"__win": "10"}}
_USUAL_CUDA = "12"
_INSTALLERS = ("pip", "wheel", "certifi")
# These come with Python and NumPy on some systems and channels, though nothing may need them on the workers'.
_LIBRARY = re.compile(r"lib.*|_.*|.*-openmp|blas|mkl|tbb|sqlite|xz|zlib|vc|vs20\d\d_runtime")
_DOWNLOADS_AT_ONCE = 8
_SHOWN_LINES = 20
_NETWORK_HINT = (
    "Python itself comes from conda-forge. Check the channel's name and the network, or name a mirror, a "
    "proxy or a certificate in ~/.condarc: channel_alias, proxy_servers or ssl_verify."
)


def conda_packages(recipe: Recipe, settings: Settings, downloads: Path) -> list[CondaPackage]:
    """In the order of their names."""

    async def solve_and_fetch() -> list[CondaPackage]:
        client = rattler.Client.default_client()
        gateway = rattler.Gateway(cache_dir=downloads / "repodata", client=client)
        report.progress(0.05, "choosing Python" + " and conda's packages" * bool(recipe.conda))
        try:
            records = await _Solver(recipe, settings, gateway).solve()
        except GatewayError as error:
            raise Unavailable(f"cannot read a conda channel: {str(error).strip()}\n{_NETWORK_HINT}") from None
        return await _fetch(sorted(records, key=_name_of), client, downloads / "conda")

    return asyncio.run(solve_and_fetch())


def _name_of(package: RepoDataRecord | MatchSpec) -> str:
    return str(package.name.normalized)


class _Solver:
    def __init__(self, recipe: Recipe, settings: Settings, gateway: rattler.Gateway) -> None:
        self._recipe, self._gateway = recipe, gateway
        self._subdirs = [_SUBDIRS[recipe.system], "noarch"]
        self._virtual = dict(_VIRTUAL[recipe.system], __archspec="1")
        channels = list(recipe.channels or settings.usual_channels())
        self._specs: dict[str, list[str]] = defaultdict(list)
        for text in recipe.conda:
            channel, _, spec = text.rpartition("::")
            channel = re.sub(r"/(noarch|(linux|win|osx)-\w+)$", "", channel)
            urls = settings.channel_urls([channel] if channel else [])
            channels += urls
            self._specs[self._name_in(spec)].append(f"{urls[0]}::{spec}" if len(urls) == 1 else spec)
        if any(re.search("cuda|gpu", text) for text in recipe.conda):
            asked = re.search(r"cuda(?:-version|toolkit)?\W+(\d+)", " ".join(recipe.conda))
            self._virtual["__cuda"] = f"{asked[1] if asked else _USUAL_CUDA}.99"
        self._channels = settings.channel_urls(channels)
        self._all_channels = settings.channel_urls(channels + ["defaults"] * ("nodefaults" not in channels))

    def _name_in(self, spec: str) -> str:
        try:
            return _name_of(MatchSpec(spec))
        except InvalidMatchSpecError as error:
            source = self._recipe.sources[0]
            raise BadInput(f"{source}: {spec!r} is no package like numpy=2.1 or numpy>=2: {error}") from None

    async def solve(self) -> list[RepoDataRecord]:
        """Gives up, step by step, what the user has not asked for."""
        cause = ""
        async for specs in self._ever_looser_specs():
            flat = [spec for each in specs.values() for spec in each]
            for python in self._pythons():
                for channels, priority in self._ever_more_channels():
                    try:
                        records = await self._solve([*flat, python], channels, priority)
                    except SolverError as error:
                        cause = str(error)
                        continue
                    self._tell_changes(records)
                    return records
        lines = cause.strip().splitlines()
        way_out = (
            "Check the names, loosen the versions, remove what only another system needs, "
            f"or add a channel to {', '.join(self._all_channels)}."
        )
        if self._recipe.is_export:
            way_out += " `conda env export --from-history` writes a file that suits other machines."
        shown = lines[:_SHOWN_LINES] + ["..."] * (len(lines) > _SHOWN_LINES)
        raise report.unresolved(self._recipe, "\n".join(shown), way_out)

    def _pythons(self) -> list[str]:
        """A conda file may need another Python than the user's. A function's calls may not."""
        own = f"python={self._recipe.python}"
        return [own, "python"] if self._recipe.conda and self._recipe.sources else [own]

    def _ever_more_channels(self) -> list[tuple[list[str], ChannelPriority]]:
        further = [(self._all_channels, ChannelPriority.Disabled)] * (len(self._all_channels) > 1)
        return [(self._channels, ChannelPriority.Strict), *further]

    async def _solve(
        self, specs: list[str], channels: list[str], priority: ChannelPriority
    ) -> list[RepoDataRecord]:
        build = getattr(rattler, "BuildString", str)  # The last rattler for Python 3.9 takes text.
        virtual = [
            rattler.GenericVirtualPackage(
                rattler.PackageName(name),
                rattler.Version(version),
                build("x86_64" if name == "__archspec" else "0"),
            )
            for name, version in self._virtual.items()
        ]
        records: list[RepoDataRecord] = await rattler.solve(
            channels,
            list(map(MatchSpec, specs)),  # As text, they would be read more strictly than conda does.
            self._gateway,
            self._subdirs,
            virtual_packages=virtual,
            channel_priority=priority,
            constraints=self._recipe.conda_constraints,
        )
        return records

    def _pins(self) -> dict[str, str]:
        """The versions in an export, by name."""
        found = {
            name: re.fullmatch(r"[^=<>!~]+==?([^=<>,|*]+)(=.+)?", specs[0])
            for name, specs in self._specs.items()
        }
        return {name: pin[1] for name, pin in found.items() if pin and self._recipe.is_export}

    async def _ever_looser_specs(self) -> AsyncIterator[dict[str, list[str]]]:
        """An export names builds and libraries that only its own system or channel has.

        Programs, and packages for Python and R, keep their versions.
        """
        yield self._specs
        pins = self._pins()
        if not pins:
            return
        offered = defaultdict(list)
        for records in await self._gateway.query(self._all_channels, self._subdirs, pins, recursive=False):
            for record in filter(self._suits_system, records):
                offered[_name_of(record)].append(record)
        fitting = {
            name: list(filter(MatchSpec(f"{name}={pins[name]}").matches, offered[name])) for name in pins
        }
        specs = {name: each for name, each in self._specs.items() if name not in pins}
        specs |= {name: [f"{name}={pins[name]}"] for name in pins if offered[name]}
        yield specs
        needed = {
            each.split()[0] for name in pins for one in fitting[name] or offered[name] for each in one.depends
        }
        for name in specs.keys() & pins:
            is_library = name in needed or _LIBRARY.fullmatch(name)
            if name in ("python", "r-base"):
                specs[name] = [f"{name}={'.'.join(pins[name].split('.')[:2])}"]
            elif name in _INSTALLERS or (is_library and not all(map(_is_for_a_language, offered[name]))):
                specs[name] = [name]
        yield specs

    def _suits_system(self, record: RepoDataRecord) -> bool:
        return all(
            each.split()[0] in self._virtual for each in record.depends if re.match("__(?!cuda)", each)
        )

    def _tell_changes(self, records: list[RepoDataRecord]) -> None:
        pins, chosen = self._pins(), {_name_of(record): record for record in records}
        start = f"warning: to suit workers with {self._recipe.system}, {' '.join(self._recipe.sources[:1])}"
        if absent := [name for name in pins if name not in chosen]:
            report.note(f"{start} goes without {', '.join(absent)}")
        if changed := [
            f"{name} {chosen[name].version} for {version}"
            for name, version in pins.items()
            if name in chosen and not MatchSpec(f"{name}={version}").matches(chosen[name])
        ]:
            report.note(f"{start} gets {', '.join(changed)}")


def _is_for_a_language(record: RepoDataRecord) -> bool:
    return any(each.split()[0] in ("python", "r-base") for each in record.depends)


async def _fetch(records: list[RepoDataRecord], client: rattler.Client, folder: Path) -> list[CondaPackage]:
    folder.mkdir(parents=True, exist_ok=True)
    turns = asyncio.Semaphore(_DOWNLOADS_AT_ONCE)
    done = 0

    async def fetch(record: RepoDataRecord) -> CondaPackage:
        nonlocal done
        # Two channels, or two systems, may have different packages of one name.
        path = folder / f"{(record.sha256 or record.md5 or b'').hex()[:16]}-{Path(record.file_name).name}"
        async with turns:
            if not _is_intact(path, record):
                await _download(record.url, client, path)
                if not _is_intact(path, record):
                    raise Unavailable(
                        f"{record.url} does not have the hash that its channel lists: try again"
                    )
        done += 1
        report.progress(0.1 + 0.3 * done / len(records), f"{done} of {len(records)} packages from conda")
        return CondaPackage(
            _name_of(record),
            str(record.version),
            path,
            record.noarch.python,
            record.python_site_packages_path,
        )

    return await asyncio.gather(*map(fetch, records))


async def _download(url: str, client: rattler.Client, path: Path) -> None:
    try:
        if url.startswith("file:"):
            shutil.copyfile(url2pathname(urlsplit(url).path), path)
        else:
            await download_to_path(client, url, path)
    except Exception as error:  # Rattler's are of several types, which have no common base.
        raise Unavailable(f"cannot download {url}: {error}\n{_NETWORK_HINT}") from None


def _is_intact(path: Path, record: RepoDataRecord) -> bool:
    if not path.exists():
        return False
    digest = hashlib.sha256() if record.sha256 else hashlib.md5()
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            digest.update(piece)
    return digest.digest() in (record.sha256, record.md5)
