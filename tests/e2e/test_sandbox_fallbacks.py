"""What a worker or a master takes on where it cannot have the whole sandbox, and what it says."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
from account import FORBID_NAMESPACES, ONE_SLOT, computes_fbp, in_own_mounts, need, needs_root
from lab import ROOT, wait_until

APPARMOR = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "traygrid-build/apparmor"


def check_profile(text):
    """Compiles it, and loads nothing."""
    if not (APPARMOR / "complete").exists():
        pytest.skip("needs AppArmor 4's parser, which scripts/test fetches on Debian 12")
    libraries = next(APPARMOR.glob("usr/lib/*-linux-gnu"))
    parser = [
        *libraries.glob("ld-linux*"),
        "--library-path",
        libraries,
        APPARMOR / "usr/sbin/apparmor_parser",
    ]
    policy = APPARMOR / "etc/apparmor.d"
    options = ["--skip-kernel-load", "--skip-cache", "--config-file=/dev/null", "--base", policy]
    subprocess.run(
        [*parser, *options, "--features-file", policy / "abi/4.0"], input=text, text=True, check=True
    )


def test_where_namespaces_are_forbidden_a_worker_takes_only_apps_and_names_the_remedy(desktop):
    need("namespaces")  # To forbid them with.
    need("landlock")
    lab = desktop.lab
    desktop.start_worker(*ONE_SLOT, under=FORBID_NAMESPACES)
    command = lab.submit("--", "true")
    assert computes_fbp(lab)
    assert "no connected worker has a sandbox for commands" in lab.run("why", command).stdout
    status = lab.run("status", "--data", desktop.data, program="traygrid-worker").stdout
    for text in (lab.log("w"), lab.run("workers").stdout, status):
        assert "takes only built-in apps" in text
        assert "echo user.max_user_namespaces=10000 | sudo tee" in text


@needs_root
def test_under_ubuntus_restriction_the_remedy_is_a_profile_for_just_this_workers_runners(desktop):
    desktop.data = desktop.home / "Ada's {data}"
    setting = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
    # No new /proc can be mounted where a part of the old one is covered.
    desktop.start_worker(
        *ONE_SLOT, outside=in_own_mounts(f"mount -t tmpfs none /proc/sys/kernel; echo 1 > {setting}")
    )
    echo, profile, *rest = shlex.split(desktop.lab.ask("workers")[0]["sandbox"].partition("profile: ")[2])
    assert (echo, rest[-3:]) == ("echo", ["sudo", "apparmor_parser", "-r"])
    home = desktop.home.relative_to("/")
    assert f" /{{{home}/bin,{home}/Ada?s??data?/releases/*/bin}}/traygrid-{{,app-}}runner " in profile
    check_profile(profile)


def test_the_packages_profile_is_valid():
    check_profile((ROOT / "deploy/debian/apparmor-profile").read_text())


def test_a_worker_without_any_sandbox_takes_nothing(desktop):
    need("namespaces")
    lab = desktop.lab
    desktop.start_worker(*ONE_SLOT, "--sandbox", "namespaces", under=FORBID_NAMESPACES)
    assert "so it takes no work. To mend that" in lab.ask("workers")[0]["sandbox"]
    command = lab.submit("--", "true")
    app = lab.submit("simulate", "--box", 32, "--particles", 10)
    assert "no connected worker has a sandbox for commands" in lab.run("why", command).stdout
    wait_until(lambda: "has a sandbox for apps" in lab.run("why", app).stdout, "the app's packs to wait")


def test_a_master_without_any_sandbox_serves_commands_but_reads_no_file_for_an_app(lab):
    subprocess.run(
        ["cc", "-o", lab.folder / "bare", Path(__file__).with_name("bare_kernel.c"), "-lseccomp"], check=True
    )
    bare = [lab.folder / "bare"]
    lab.start_master(under=bare)
    lab.start_worker("w", *ONE_SLOT)
    lab.run("run", "--out", "command", "--", "true")
    app = ["simulate", "--box", 32, "--particles", 10, "--retries", 0]
    assert "started with --sandbox off" in lab.run("run", *app, "--out", "r", status=1).stderr
    lab.run("run", "--local", *app, "--out", "local", under=bare)
