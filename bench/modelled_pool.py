"""Measures what `refine` costs, and plays it through the real kit and scheduler on a modelled pool."""

import argparse
import itertools
import json
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from lab import BIN, Lab, Word
from meter import Tap
from support.grids import PLAN_INDEX, Step, lab_in_memory, start_workers, steps_of, timed_run
from support.programs import CORES

Json = dict[str, Any]

SAVED_COSTS = Path(__file__).parent / "support" / "refine_costs.json"
GIGABIT = 117e6  # What TCP carries over gigabit Ethernet, in bytes a second.
STACK_IMAGES = 100
BLOB_BYTES = 16 << 20
SECONDS_A_VOXEL = 8e-8  # A pack takes so long to make its model and clear its sums, however few its images.
SEEDS = 5


def refinement(lab: Lab, box: int, images: int, *options: Word) -> list[Word]:
    folder = f"{box}-{images}"
    lab.run("run", "--local", "simulate", "--box", box, "--particles", images, "--out", folder)
    return ["refine", f"{folder}/particles.star", "--reference", f"{folder}/true_map.mrc", *options]


def costs_of(steps: list[Step], box: int, images: int, cpus: int) -> Json:
    """Takes them from a run on several workers, each with so many cores."""

    def made(step: Step, prefix: str) -> int:
        return sum(size for name, size in step.files.items() if name.startswith(f"cryoem.{prefix}"))

    iterations: list[Json] = []
    plan_seconds, reference_bytes = 0.0, 4 * box**3  # The first reference is the user's map.
    for _, of_round in itertools.groupby(steps, lambda step: step.round):
        plan, *packs = of_round
        plan_seconds = plan.seconds
        if packs and made(packs[0], "Search-1"):
            each = SECONDS_A_VOXEL * box**3
            iterations.append(
                {
                    "plan_seconds": plan.seconds,
                    "core_seconds": sum(cpus * (pack.seconds - each / cpus**0.5) for pack in packs),
                    "seconds_each": each,
                    "shared_bytes": reference_bytes,
                    "sum_bytes": min(made(pack, "Search-0") for pack in packs),
                }
            )
        elif packs and made(packs[0], "Compare"):
            iterations[-1] |= {
                "final_seconds": packs[0].seconds * cpus**0.5,
                "final_bytes": made(packs[0], ""),
            }
            reference_bytes = made(packs[0], "Compare-3")
    image_bytes = 4 * box**2
    sizes = {
        "images": images,
        "image_bytes": image_bytes,
        "blob_bytes": min(BLOB_BYTES, STACK_IMAGES * image_bytes),
    }
    return sizes | {"iterations": iterations, "last_plan_seconds": plan_seconds}


def play(costs: Json, machines: list[Json], master: float, changes_an_hour: float = 0, seed: int = 0) -> Json:
    setting = {
        "machines": [{"core_speed": 1} | machine for machine in machines],
        "master_bytes_per_second": master,
        "changes_an_hour": changes_an_hour,
        "costs": {"most_cut_images": 0, "cut_grain": 1} | costs,
        "seed": seed,
        "step_ms": 10 if len(machines) <= 32 else 50,
    }
    result: Json = json.loads(
        subprocess.check_output([BIN / "bench-model"], input=json.dumps(setting), text=True)
    )
    return result


def check_model(images: int) -> None:
    """The costs come from a run without throttles. The model must then predict those with."""
    box, link, master = 128, 25e6, 100e6
    counts = [1 << power for power in range(1, CORES.bit_length())]
    with lab_in_memory() as lab:
        words = refinement(lab, box, images, "--iterations", 4)
        lab.start_master()
        start_workers(lab, "free", CORES)
        costs = costs_of(steps_of(lab, timed_run(lab, "free", *words).job), box, images, 1)

        def check(count: int) -> str:
            with ExitStack() as taps:
                shared = taps.enter_context(Tap(lab.port, master))
                own = [taps.enter_context(Tap(shared.port, link)) for _ in range(count)]
                start_workers(lab, f"of{count}", count, through=own)
                real = timed_run(lab, f"of{count}", *words).seconds
            machine = {"cpus": 1, "gpu_speed": 0, "link_bytes_per_second": link}
            modelled = play(costs, [machine] * count, master)["seconds"]
            return f"{count} workers: {real:.1f} s, modelled as {modelled:.1f} s, {modelled / real - 1:+.0%}"

        with ThreadPoolExecutor() as pool:  # The narrower ones together have cores enough.
            print(*pool.map(check, counts[:-1]), sep="\n")
        print(check(counts[-1]))


def measure_planning() -> list[float]:
    """Gives the seconds for each particle of the first plan step, a later one and the last."""
    images = 1_000_000
    rough: list[Word] = ["--iterations", 2, "--angle-step", 30, "--max-shift", 0, "--no-resolution-check"]
    with lab_in_memory() as lab:
        words = refinement(lab, 16, images, *rough)
        lab.start_master()
        start_workers(lab, "any", 1, CORES)
        steps = steps_of(lab, timed_run(lab, "any", *words).job)
    plans = [step.seconds / images for step in steps if step.index == PLAN_INDEX]
    return [plans[0], max(plans[1:-1]), plans[-1]]


def measure_costs() -> Json:
    """A GPU's speed comes from the difference between two sizes of job."""
    box, images, more_images, cpus = 256, 4096, 12_288, CORES // 2
    options: list[Word] = ["--iterations", 8]
    with lab_in_memory() as lab:
        few, more = refinement(lab, box, images, *options), refinement(lab, box, more_images, *options)
        lab.start_master()
        start_workers(lab, "cores", 2, cpus)
        costs = costs_of(steps_of(lab, timed_run(lab, "cores", *few).job), box, images, cpus)
        lab.start_worker("gpu", "--tag", "gpu", "--backends", "cuda")
        on_gpu = [
            sum(step.seconds for step in steps_of(lab, timed_run(lab, "gpu", *words).job) if step.index > 0)
            for words in (few, more)
        ]
    core_seconds = sum(iteration["core_seconds"] for iteration in costs["iterations"]) / images
    gpu_speed = core_seconds * (more_images - images) / (on_gpu[1] - on_gpu[0])
    return costs | {"gpu_speed": gpu_speed, "plan_seconds_a_particle": measure_planning()}


def scaled(costs: Json, images: int) -> Json:
    first, later, last = (images * seconds for seconds in costs["plan_seconds_a_particle"])
    iterations = [
        each
        | {
            "core_seconds": each["core_seconds"] * images / costs["images"],
            "plan_seconds": each["plan_seconds"] + (later if number else first),
        }
        for number, each in enumerate(costs["iterations"])
    ]
    return costs | {
        "images": images,
        "iterations": iterations,
        "last_plan_seconds": costs["last_plan_seconds"] + last,
    }


def play_lab(sample: Json, count: int = 120, images: int = 1_000_000) -> list[tuple[float, float, float]]:
    """Gives the time, its floor and the bytes moved, for each seed."""
    costs, master = scaled(sample, images), 10 * GIGABIT
    figures = []
    for seed in range(SEEDS):
        draw = random.Random(seed)
        machines = [
            {
                "cpus": draw.choice([2, 4, 6, 8, 12, 16]),
                "gpu_speed": sample["gpu_speed"] / 10 if number % 4 == 0 else 0,
                "link_bytes_per_second": GIGABIT,
            }
            for number in range(count)
        ]
        speed = sum(machine["cpus"] + machine["gpu_speed"] for machine in machines)
        computing = sum(each["core_seconds"] for each in costs["iterations"]) / speed
        played = play(costs, machines, master, 0.1, seed)
        figures.append(
            (played["seconds"], max(computing, images * costs["image_bytes"] / master), played["bytes"])
        )
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--measure", action="store_true", help=f"write {SAVED_COSTS.name} anew; it needs a GPU"
    )
    parser.add_argument(
        "--check", type=int, metavar="IMAGES", help="hold the model against throttled workers"
    )
    args = parser.parse_args()
    if args.check:
        check_model(args.check)
        return
    if args.measure:
        SAVED_COSTS.write_text(json.dumps(measure_costs(), indent=1) + "\n")
    for seconds, floor, moved in play_lab(json.loads(SAVED_COSTS.read_text())):
        print(
            f"{seconds:.0f} s, {seconds / floor:.2f} times the floor of {floor:.0f} s; {moved / 1e9:.0f} GB"
        )


if __name__ == "__main__":
    main()
