"""Runs once on each worker, in the unpacked environment, before that becomes read-only.

It runs with whichever Python the environment has, so it keeps to what Python 2.7 knows too.
"""

import compileall
import glob
import json
import os
import re
import subprocess
import sys

LONGEST_SHEBANG = 127
SELDOM_IMPORTED = re.compile(r"[/\\](tests?|idlelib|lib2to3|turtledemo)[/\\]")


def moved_text(content, old, new):  # type: (bytes, bytes, bytes) -> bytes
    shebang = re.match(b"#! *" + re.escape(old) + b"/bin/(.*)", content)
    if shebang and (b" " in new or len(shebang.group(0).replace(old, new)) > LONGEST_SHEBANG):
        content = (
            b"#!/usr/bin/env " + b"-S " * (b" " in shebang.group(1).strip()) + content[shebang.start(1) :]
        )
    return content.replace(old, new)


def moved_binary(content, old, new):  # type: (bytes, bytes, bytes) -> bytes
    """Each C string keeps its length, so that nothing behind it moves."""
    if len(new) > len(old):
        sys.exit("its path is too long for one of its packages: give the worker a shorter --data")
    strings = re.compile(re.escape(old) + b"[^\0]*")
    return strings.sub(
        lambda found: found.group(0).replace(old, new).ljust(len(found.group(0)), b"\0"), content
    )


def move_to(prefix):  # type: (str) -> None
    new = prefix.replace("\\", "/").encode("utf-8")
    with open(os.path.join(prefix, "conda-meta", "placeholders")) as listing:
        placeholders = json.load(listing)
    for name, (old, mode) in placeholders.items():
        path = os.path.join(prefix, name)
        with open(path, "rb") as file:
            content = (moved_text if mode == "text" else moved_binary)(file.read(), old.encode("utf-8"), new)
        permissions = os.stat(path).st_mode
        os.remove(path)  # This Python is among them, and a running program cannot be written to.
        with open(path, "wb") as file:
            file.write(content)
        os.chmod(path, permissions)


def run_post_link_scripts(prefix):  # type: (str) -> None
    """They fill caches, such as that of Graphviz's plug-ins. Those that want the network fail."""
    os.chdir(prefix)
    for script in sorted(glob.glob("bin/.*-post-link.sh")):
        subprocess.call(["/usr/bin/env", "PREFIX=" + prefix, "PKG_NAME=" + script[5:-13], "bash", script])


def compile_modules(prefix):  # type: (str) -> None
    """Otherwise each pack would compile all that it imports."""
    os.chdir(prefix)
    compileall.compile_dir(os.path.relpath(os.path.dirname(os.__file__)), 30, rx=SELDOM_IMPORTED, quiet=2)


if __name__ == "__main__":
    move_to(sys.prefix)
    if os.name == "posix":
        run_post_link_scripts(sys.prefix)
    compile_modules(sys.prefix)
