"""Makes a scan, reconstructs it on two workers, kills one of them mid-pack, and measures the result."""

import shutil
import sys

import mrcfile
from lab import ROOT, Lab, wait_until
from phantom import Phantom

FOLDER = ROOT / "build" / "demo"
PHANTOM = Phantom(columns=768, rows=128, views=900, center=391.25)
TOLERATED_ERROR = 0.1  # Pixels cannot follow the balls' sharp edges.


def show(lab: Lab, *words: str | int) -> None:
    print("\n$ traygrid", *words)
    done = lab.run(*words)
    print(done.stderr + done.stdout, end="")


def lose_a_worker(lab: Lab) -> None:
    lab.worker_defaults["--priority"] = "normal"  # Or the demo would stand still on a busy machine.
    lab.start_master("--lease-timeout", "3s")
    lab.start_worker("alpha", "--cpus", 1)
    victim = lab.start_worker("beta", "--cpus", 1)
    show(lab, "workers")

    print("\n$ traygrid submit fbp scan.h5")
    job = lab.submit("fbp", "scan.h5")
    print(job)
    held = wait_until(
        lambda: [pack for pack in lab.ask("packs", job, "--state", "running") if pack["worker"] == "beta"],
        "beta to compute",
    )
    victim.kill()
    print(f"\nKilled beta while it computed pack {held[0]['index']}. The master notices within 3 s.")
    show(lab, "wait", job, "--out", "result")
    show(lab, "packs", job)


def main() -> int:
    shutil.rmtree(FOLDER, ignore_errors=True)
    with Lab(FOLDER) as lab:
        print(
            f"Making a scan of {PHANTOM.views} views, {PHANTOM.rows} x {PHANTOM.columns}, "
            f"with its axis at {PHANTOM.center}"
        )
        PHANTOM.save_scan(FOLDER / "scan.h5")
        lose_a_worker(lab)

    with mrcfile.mmap(FOLDER / "result" / "volume.mrc") as volume:
        errors = [PHANTOM.error(row, image) for row, image in enumerate(volume.data)]
    print(
        f"\nError against the phantom (relative L2): {sum(errors) / len(errors):.1%} on average, "
        f"{max(errors):.1%} in the worst slice"
    )
    print(f"Have a look at {FOLDER / 'result' / 'preview.png'}")
    return 0 if max(errors) < TOLERATED_ERROR else 1


if __name__ == "__main__":
    sys.exit(main())
