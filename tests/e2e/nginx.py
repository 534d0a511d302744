"""A real nginx on loopback, with the configuration that docs/people.md shows."""

import getpass
import os
import re
import socket
import subprocess
import textwrap
from pathlib import Path

from certificates import make_certificate
from lab import ROOT, free_port, wait_until

NGINX = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "traygrid-build/nginx/usr/sbin/nginx"
MANUAL = (ROOT / "docs/people.md").read_text()
PASSWORD = "open sesame"

FRAME = """
daemon off;
master_process off;
user {user};
pid {folder}/nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary_folders}
    {site}
}}
"""


class Nginx:
    """Starts the lab's master behind itself. Each of `accounts` logs in with PASSWORD."""

    def __init__(self, lab, accounts):
        assert NGINX.exists(), "nginx is not unpacked; scripts/test does that"
        self.lab = lab
        self.folder = lab.folder / "nginx"
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.certificate = self.folder / "grid.pem"
        self.folder.mkdir()
        (lab.folder / "master").mkdir(mode=0o700)
        make_certificate(self.folder, "grid")
        (self.folder / "lab.htpasswd").write_text(
            "".join(f"{name}:{{PLAIN}}{PASSWORD}\n" for name in accounts)
        )

        making = self.from_manual(r"```sh\n( *umask .*?)```")
        subprocess.run(["sh", "-ec", textwrap.dedent(making)], check=True)
        self.secret_file = lab.folder / "master/sign-on.secret"
        self.master = lab.start_master("--sign-on-secret", self.secret_file)

        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        settings = FRAME.format(
            user=getpass.getuser(),
            folder=self.folder,
            temporary_folders="".join(f"{kind}_temp_path {self.folder}/{kind};" for kind in kinds),
            site=self.from_manual(r"```nginx\n(.*?)```"),
        )
        (self.folder / "nginx.conf").write_text(settings)
        lab.start("nginx", NGINX, "-e", "stderr", "-p", self.folder, "-c", self.folder / "nginx.conf")
        wait_until(self.listens, "nginx")

    def from_manual(self, pattern):
        """Only its folders and ports are changed."""
        return (
            re.search(pattern, MANUAL, re.DOTALL)[1]
            .replace("/etc/nginx", str(self.folder))
            .replace("/srv/traygrid", str(self.lab.folder / "master"))
            .replace("listen 443", f"listen 127.0.0.1:{self.port}")
            .replace(":7447", f":{self.lab.port}")
        )

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
