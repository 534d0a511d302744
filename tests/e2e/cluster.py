"""A real Slurm of one node, on loopback, with its settings, key and state in one folder."""

import getpass
import os
import secrets
import subprocess
from contextlib import suppress
from pathlib import Path

from lab import free_port, wait_until

SLURM = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "traygrid-build" / "slurm" / "usr"

# The node claims more than the machine has, and two GPUs that are none. Nothing confines its jobs.
SETTINGS = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
PluginDir={plugins}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MessageTimeout=4
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=200
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=4000 Gres=gpu:2
PartitionName=main Nodes=localhost Default=YES DefaultTime=30 MaxTime=60
PartitionName=closed Nodes=localhost State=DOWN
"""


class Cluster:
    def __init__(self, folder):
        assert SLURM.exists(), "Slurm is not unpacked; scripts/test does that"
        self.folder = folder
        self.daemons = {}
        plugins = next(SLURM.glob("lib/*/slurm-wlm"))
        self.env = {
            "PATH": f"{SLURM / 'bin'}:{SLURM / 'sbin'}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": f"{plugins}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":"),
            "SLURM_CONF": str(folder / "slurm.conf"),
        }
        ports = {"controller_port": free_port(), "node_port": free_port()}
        settings = SETTINGS.format(folder=folder, user=getpass.getuser(), plugins=plugins, **ports)
        (folder / "slurm.conf").write_text(settings)
        (folder / "gres.conf").write_text("Name=gpu File=/dev/zero,/dev/full\n")
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # Version 2 would call on systemd.
        (folder / "munge.key").write_bytes(secrets.token_bytes(64))
        (folder / "munge.key").chmod(0o600)
        for name in ("state", "spool"):
            (folder / name).mkdir()

    def __enter__(self):
        files = [f"--{name}-file={self.folder}/munge.{name}" for name in ("key", "pid", "seed")]
        self.start("munged", "--foreground", "--force", f"--socket={self.folder}/munge.socket", *files)
        wait_until((self.folder / "munge.socket").exists, "munge")
        self.start("slurmctld", "-D")
        self.start("slurmd", "-D", "-d", SLURM / "sbin" / "slurmstepd")
        wait_until(lambda: self.run("sinfo", "-h", "-p", "main", "-o", "%T") == "idle", "the node")
        return self

    def __exit__(self, *_):
        with suppress(TimeoutError):
            self.clear()
        for daemon in reversed(self.daemons.values()):
            daemon.terminate()
            daemon.wait()

    def start(self, program, *words):
        """Slurm listens wherever the host's name leads, so each daemon gets the name localhost."""
        as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() != 0 else []
        renamed = ["unshare", "--uts", *as_user, "sh", "-c", 'hostname localhost && exec "$@"', "sh"]
        with (self.folder / f"{program}.log").open("a") as log:
            self.daemons[program] = subprocess.Popen(
                [*renamed, program, *words], env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def run(self, *words):
        done = subprocess.run([*map(str, words)], env=self.env, capture_output=True, text=True)
        return done.stdout.strip()

    def jobs(self, states="PD,R,CG", field="%i"):
        return self.run("squeue", "-h", "-t", states, "-o", field).split()

    def clear(self):
        for job in self.jobs():
            self.run("scancel", job)
        wait_until(lambda: not self.jobs(), "Slurm's jobs to end")
