"""Packs the build for Windows: an installer, a ZIP file to sign as a release, and a wheel."""

import argparse
import shlex
import shutil
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path

from files import HERE, files_in, output, put
from wheels import write_windows_wheel

SETUP = "traygrid-setup.exe"
ICON_SIDES = (16, 20, 24, 32, 48, 64)
SIDE_PICTURE = (164, 314)  # The size that NSIS gives it on the last page.
GREEN = bytes((82, 174, 46))  # Blue first, as in all of Windows' pictures.
PALE = bytes((234, 245, 230))


def is_on_tile(x: int, y: int, side: int) -> bool:
    """The tray's square of nine tiles."""
    gap = max(1, side // 12)
    pitch = (side - gap) // 3
    margin = (side - 3 * pitch + gap) // 2
    return all(0 <= at < 3 * pitch and at % pitch < pitch - gap for at in (x - margin, y - margin))


def bitmap(width: int, height: int, pixel: Callable[[int, int], bytes], planes: int = 1) -> bytes:
    """A header, and rows of four bytes a pixel from the bottom up. An icon's mask is a second plane."""
    header = struct.pack("<IiiHH24x", 40, width, planes * height, 1, 32)
    return header + b"".join(pixel(x, y) for y in reversed(range(height)) for x in range(width))


def icon_image(side: int) -> bytes:
    mask = bytes((side + 31) // 32 * 4 * side)
    return bitmap(side, side, lambda x, y: GREEN + bytes([255 * is_on_tile(x, y, side)]), planes=2) + mask


def icon_file() -> bytes:
    index = struct.pack("<3H", 0, 1, len(ICON_SIDES))
    images = b""
    for side in ICON_SIDES:
        image = icon_image(side)
        index += struct.pack(
            "<BB2xHHII", side, side, 1, 32, len(image), 6 + 16 * len(ICON_SIDES) + len(images)
        )
        images += image
    return index + images


def side_picture() -> bytes:
    width, height = SIDE_PICTURE
    side = width * 2 // 3
    margin = (width - side) // 2
    image = bitmap(
        width, height, lambda x, y: (GREEN if is_on_tile(x - margin, y - margin, side) else PALE) + b"\xff"
    )
    return struct.pack("<2sI4xI", b"BM", 14 + len(image), 14 + 40) + image


def sign_programs(prefix: Path, signer: str) -> None:
    """Smart App Control checks each DLL too. Microsoft's own keep their signatures."""
    for file in files_in(prefix):
        if file.suffix in (".exe", ".dll") and not file.name.startswith(("vcruntime", "msvcp")):
            output("sh", "-c", f"{signer} {shlex.quote(str(file))}")


def make_installer(prefix: Path, version: str, out: Path, compress: bool, signer: str | None) -> None:
    put(prefix / "share/traygrid/traygrid.ico", icon_file())
    picture = prefix.with_name("side.bmp")
    picture.write_bytes(side_picture())
    numbers = ".".join([*version.split("."), "0", "0", "0"][:4])
    names = {"VERSION": version, "FOUR_NUMBERS": numbers, "PAYLOAD": prefix, "PICTURE": picture, "OUT": out}
    definitions = (f"-D{name}={value}" for name, value in names.items())
    compression = "-XSetCompress auto" if compress else "-XSetCompress off"
    signing = [f"-DSIGNER={signer}"] if signer else []
    output("makensis", "-V2", "-WX", compression, *definitions, *signing, HERE / "windows/setup.nsi")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build/windows"), help="the build folder")
    parser.add_argument("--out", type=Path, default=Path("build/packages"), help="where the packages go")
    parser.add_argument("--offer", type=Path, help="a folder that also gets the installer and the wheel")
    parser.add_argument("--quick", action="store_true", help="make no archive, and compress nothing")
    parser.add_argument("--sign", metavar="COMMAND", help="signs in place the file whose path is added to it")
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    version = (arguments.build / "share/traygrid/version").read_text().strip()
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, f"traygrid-{version}-windows-x86_64")
        output("cmake", "--install", arguments.build, "--prefix", prefix, "--strip")
        if arguments.sign:
            sign_programs(prefix, arguments.sign)
        make_installer(prefix, version, out / SETUP, not arguments.quick, arguments.sign)
        for made in (out / SETUP, write_windows_wheel(prefix, out, 0 if arguments.quick else 6)):
            print(made)
            if arguments.offer:
                put(arguments.offer / made.name, made.read_bytes())
        if not arguments.quick:
            print(shutil.make_archive(str(out / prefix.name), "zip", scratch, prefix.name))


if __name__ == "__main__":
    main()
