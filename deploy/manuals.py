"""Makes manual pages from the programs' --help, so that the two cannot drift apart."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

PROGRAMS = ("traygrid", "traygrid-master", "traygrid-worker")
COMMAND_LIST = re.compile(r"^(?:Subcommands|Apps):\n((?:  .*\n)+)", re.MULTILINE)


def escape(text: str) -> str:
    text = text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")
    return "\\&" + re.sub(r"[^ -~]", lambda letter: f"\\[u{ord(letter[0]):04X}]", text)


def helps(command: list[str]) -> Iterator[tuple[list[str], str]]:
    """The command's help, and then that of each command below it."""
    text = subprocess.check_output([*command, "--help"], text=True)
    yield command, text
    for name in re.findall(r"^  (\S+)", "".join(COMMAND_LIST.findall(text)), re.MULTILINE):
        yield from helps([*command, name])


def roff(text: str) -> Iterator[str]:
    """A line of help is a heading, a term with its meaning, a meaning that did not fit, or prose."""
    for line in text.splitlines():
        if line.startswith("   "):
            yield escape(line.strip())
        elif line.startswith("  "):
            term, _, meaning = line.strip().partition("  ")
            yield f".TP\n\\fB{escape(term)}\\fR\n{escape(meaning.strip())}"
        elif line:
            yield f".PP\n{escape(line)}"


def page(program: Path, version: str) -> str:
    (_, overview), *commands = helps([str(program)])
    summary, _, rest = overview.partition("\n")
    lines = [f'.TH {program.name.upper()} 1 "" "Traygrid {version}"', ".ad l", ".nh", ".SH NAME"]
    lines += [f"{program.name} \\- {summary.rstrip('.')}", ".SH DESCRIPTION", *roff(rest)]
    if commands:
        lines.append(".SH COMMANDS")
    for command, text in commands:
        lines += [f".SS {' '.join([program.name, *command[1:]])}", *roff(text)]
    others = ", ".join(f"{other}(1)" for other in PROGRAMS if other != program.name)
    return "\n".join([*lines, ".SH SEE ALSO", f"{others}, and the manual in share/doc/traygrid.", ""])


def write_manuals(prefix: Path, version: str) -> None:
    folder = prefix / "share/man/man1"
    folder.mkdir(parents=True, exist_ok=True)
    for name in PROGRAMS:
        (folder / f"{name}.1").write_text(page(prefix / "bin" / name, version))
