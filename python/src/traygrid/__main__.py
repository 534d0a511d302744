"""Logs in to a grid, or out, where there is no `traygrid` command. The two share the login."""

from __future__ import annotations

import argparse
import sys

from ._console import say
from ._errors import Error
from ._grid import connect
from ._net.access import login_file, save_login


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m traygrid", description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    login = verbs.add_parser("login", help="remember an invite, so that connect() needs none")
    login.add_argument(
        "invite", nargs="?", default="-", help="the line, or a file that holds it; else it is asked for"
    )
    verbs.add_parser("logout", help="forget it")
    arguments = parser.parse_args()
    try:
        if arguments.verb == "logout":
            login_file().unlink(missing_ok=True)
            return say("Logged out")
        grid = connect(input("Your invite: ") if arguments.invite == "-" else arguments.invite)
        save_login(grid._session.master.access)
        say(f"Logged in to {grid.url} as {grid.user} (role: {grid.role})")
    except (Error, OSError, EOFError) as error:
        sys.exit(f"traygrid: {error}")


if __name__ == "__main__":
    main()
