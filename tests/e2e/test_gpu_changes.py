"""GPUs that come and go. The probe of CUDA is a script here, so no card is needed."""

import json
import shutil

import lab as lab_module
import pytest
from gate import Gate
from lab import BIN, wait_until

CARD = {"backend": "cuda", "device": "Test card", "gpu": True, "identity": "GPU-1", "memory_bytes": 1 << 30}


class Driver:
    def __init__(self, lab):
        self.answer = lab.folder / "probe.json"
        self.vendors = lab.folder / "vendors"
        self.vendors.mkdir()
        lab.env["OCL_ICD_VENDORS"] = str(self.vendors)
        self.programs = lab.folder / "bin"
        self.programs.mkdir()
        for program in BIN.glob("traygrid*"):
            shutil.copy(program, self.programs)
        (self.programs / "traygrid-app-runner").write_text(
            f'#!/bin/sh\n[ "$2" = cuda ] && exec cat "{self.answer}"\nexec "{BIN}/traygrid-app-runner" "$@"\n'
        )
        self.offer({"backend": "cuda", "problem": "no driver"})

    def offer(self, path):
        self.answer.write_text(json.dumps({"paths": [path]}) + "\n")

    def install(self):
        self.offer(CARD)
        (self.vendors / "new.icd").touch()


@pytest.fixture
def driver(lab, monkeypatch):
    lab.start_master()
    driver = Driver(lab)
    monkeypatch.setattr(lab_module, "BIN", driver.programs)
    lab.start_worker("w1", "--backends", "cuda,serial")
    assert lab.ask("workers")[0]["gpus"] == []
    driver.install()
    wait_until(lambda: lab.ask("workers")[0]["gpus"], "the card to be offered")
    return driver


def failing_pack(lab):
    gate = Gate(lab)
    gate.command[3] += "; exit 1"
    job = lab.submit("--gpus", 1, "--retries", 0, *gate.command)
    gate.await_runs(1)
    return gate, job


def test_a_card_that_fails_under_a_pack_is_withdrawn_and_the_pack_goes_back(lab, driver):
    gate, job = failing_pack(lab)
    driver.offer(CARD | {"problem": "it has fallen off the bus"})
    gate.open()
    wait_until(lambda: lab.ask("show", job)["packs"]["waiting"] == 1, "the pack to go back")
    assert lab.ask("workers")[0]["gpus"] == []
    assert "1 GPU" in lab.run("why", job).stdout


def test_a_command_is_told_its_card_by_uuid_although_only_opencl_works(lab, driver):
    driver.offer(CARD | {"backend": "opencl", "identity": "GPU-2", "maker": "nvidia"})
    (driver.vendors / "newer.icd").touch()
    wait_until(lambda: [card["identity"] for card in lab.ask("workers")[0]["gpus"]] == ["GPU-2"], "the card")
    lab.run("run", "--gpus", 1, "--out", "out", "--", "printenv", "CUDA_VISIBLE_DEVICES")
    assert (lab.folder / "out/1/stdout").read_text() == "GPU-2\n"


def test_a_pack_that_fails_on_a_sound_card_has_failed(lab, driver):
    gate, job = failing_pack(lab)
    gate.open()
    lab.run("wait", job, status=1)
    assert gate.runs() == [1]


def test_a_pause_takes_a_pack_off_the_card_at_no_cost(lab, driver):
    gate, job = failing_pack(lab)
    lab.run("pause", "--data", "w1", program="traygrid-worker")
    wait_until(lambda: lab.ask("show", job)["packs"]["waiting"] == 1, "the pack to go back")
    lab.run("resume", "--data", "w1", program="traygrid-worker")
    gate.await_runs(2)
