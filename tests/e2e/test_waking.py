"""Wake-on-LAN between two network namespaces that one virtual cable joins. No packet can leave them."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from lab import wait_until

MAC = "02:00:5e:10:00:07"
# Stands for the desktop's network card. It prints each datagram that is broadcast to the port of Wake-on-LAN.
CARD = """
import socket
card = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
card.bind(("10.77.0.255", 9))
print("listening", flush=True)
while True:
    print(card.recv(2000).hex(), flush=True)
"""


def new_network(lab, name, *unshare):
    """Returns the process that keeps it, and the words that run a command in it."""
    keeper = lab.start(name, shutil.which("sleep"), "infinity", under=unshare)
    wait_until(lambda: Path(f"/proc/{keeper.pid}/comm").read_text() == "sleep\n", "a namespace")
    assert os.readlink(f"/proc/{keeper.pid}/ns/net") != os.readlink("/proc/self/ns/net")
    return keeper, ["nsenter", f"--target={keeper.pid}", "--user", "--net", "--preserve-credentials"]


@pytest.fixture
def networks(lab):
    """The words that run a command in the office, at 10.77.0.1, and on the desktop, at 10.77.0.7."""
    ip = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    trial = f"unshare -Urn {ip} link add v0 type veth peer name v1"
    if lab.database or lab.bucket or subprocess.run(trial, shell=True, capture_output=True).returncode != 0:
        pytest.skip("needs user and network namespaces, ip, veth, and a grid that lies wholly in its folder")
    _, office = new_network(lab, "office", "unshare", "-Urn")
    keeper, desktop = new_network(lab, "desktop", *office, "unshare", "-n")
    cable = f"link add eth0 type veth peer name eth0 address {MAC} netns {keeper.pid}"
    subprocess.run([*office, ip, *cable.split()], check=True)
    for place, address in ((office, "10.77.0.1/24"), (desktop, "10.77.0.7/24")):
        steps = f"link set lo up\naddress add {address} dev eth0\nlink set eth0 up\n"
        subprocess.run([*place, ip, "-batch", "-"], input=steps, text=True, check=True)
    return office, desktop


def test_a_neighbour_wakes_a_desktop_for_work_and_by_hand_if_its_owner_allows_it(lab, networks):
    office, desktop = networks
    options = ["--data", "master", "--listen", "10.77.0.1:7447", "--lease-timeout", "2s"]
    lab.start("master", "traygrid-master", *options, under=office)
    wait_until(lambda: "is serving" in lab.log("master"), "the master")
    lab.env["TRAYGRID_INVITE"] = str(lab.invite_file("admin"))
    lab.start("card", sys.executable, "-c", CARD, under=desktop)
    lab.start_worker("neighbour", "--backends", "serial", under=office)
    agent = lab.start_worker("desk", "--backends", "serial", "--tag", "big", "--wake", "yes", under=desktop)

    def run(*words, status=0):
        return lab.run(*words, status=status, under=office)

    def desk():
        return json.loads(run("workers", "--tag", "big", "--json").stdout)[0]

    def packets():
        return lab.log("card").split()[1:]

    def fall_asleep():
        agent.send_signal(signal.SIGSTOP)
        wait_until(lambda: desk()["absence"], "the desktop to be missed")

    wait_until(lambda: desk()["own_addresses"] == ["10.77.0.7"] and lab.log("card"), "the desktop's vitals")
    assert desk()["address"] == "10.77.0.7"
    fall_asleep()
    assert packets() == []
    run("worker", "wake", "--tag", "big")
    magic = "ff" * 6 + MAC.replace(":", "") * 16
    assert wait_until(packets, "the packet that was asked for") == [magic]

    agent.send_signal(signal.SIGCONT)
    wait_until(lambda: desk()["state"] == "ready", "the desktop to be back")
    fall_asleep()
    job = run("submit", "--needs", "big", "--", "true").stdout.strip()
    wait_until(lambda: len(packets()) > 1, "the packet for the job")
    agent.send_signal(signal.SIGCONT)
    run("wait", job)
    assert set(packets()) == {magic}
    wait_until(lambda: "sent a wake-up packet" in run("worker", "log", "neighbour").stdout, "the log")
