"""Looks at the processes that a test has started, and theirs."""

from contextlib import suppress
from pathlib import Path


def descendants(root):
    """The state of each, by its id."""
    parents, states = {}, {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
        except (OSError, ValueError):
            continue
        parents[int(stat.parent.name)], states[int(stat.parent.name)] = int(parent), state
    tree = [root]
    for pid in tree:
        tree += [child for child, parent in parents.items() if parent == pid]
    return {pid: states[pid] for pid in tree[1:]}


def named(name, ancestor):
    """The system keeps 15 letters of a name."""
    found = []
    for pid in descendants(ancestor.pid):
        with suppress(OSError):
            if Path(f"/proc/{pid}/comm").read_text() == f"{name[:15]}\n":
                found.append(pid)
    return found
