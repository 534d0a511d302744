"""What the scripts that make packages share."""

import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent


def output(*command: str | Path, env: dict[str, str] | None = None) -> str:
    return subprocess.check_output(command, env=env, text=True)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def binaries_in(folder: Path) -> list[Path]:
    def is_binary(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    return list(filter(is_binary, files_in(folder)))


def put(file: Path, content: str | bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
