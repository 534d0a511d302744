"""Plays a job of each science on 1 to 128 modelled desktops, and draws the speed-ups for the manual."""

import argparse
import json
import math
from pathlib import Path

from modelled_pool import BLOB_BYTES, GIGABIT, SAVED_COSTS, Json, play, scaled

COUNTS = [1 << power for power in range(8)]
DESKTOP = {"cpus": 4, "gpu_speed": 0, "link_bytes_per_second": GIGABIT}
PANEL, LEFT, TOP, SIDE = 220, 40, 40, 168


def job_of(items: int, item_bytes: int, rounds: int = 1, most_cut: int = 0, **each: float) -> Json:
    fields = ("core_seconds", "seconds_each", "shared_bytes", "sum_bytes", "final_seconds", "final_bytes")
    iteration = dict.fromkeys(fields, 0.0) | {"plan_seconds": 0.1} | each
    sizes = {
        "images": items,
        "image_bytes": item_bytes,
        "blob_bytes": BLOB_BYTES,
        "most_cut_images": most_cut,
    }
    return sizes | {"iterations": [iteration] * rounds, "last_plan_seconds": 0.5}


def jobs() -> dict[str, Json]:
    """Their costs are those of the manual's measurements on one core."""
    side, volume_bytes = 2048, 4 * 160 * 160 * 64
    events, frames = 500_000_000, 100_000
    return {
        "refine, 100,000 images of 256²": scaled(json.loads(SAVED_COSTS.read_text()), 100_000),
        "fbp, 2048³ from 2048 views": job_of(
            side, 2 * side**2, most_cut=16, core_seconds=side**4 / 8.9e9, final_bytes=4 * side**3
        )
        | {"cut_grain": 16},
        "mlem, 500 million events": job_of(
            events,
            12,
            rounds=20,
            core_seconds=events * 0.99 / 2.3e6,
            seconds_each=0.1,
            shared_bytes=volume_bytes,
            sum_bytes=volume_bytes,
            final_seconds=0.1,
            final_bytes=volume_bytes,
        ),
        "rdf, 100,000 frames": job_of(frames, 12 * 30_000, most_cut=frames, core_seconds=0.1 * frames),
    }


def panel(number: int, title: str, speedups: list[float]) -> str:
    def place(value: float) -> float:
        return SIDE * math.log2(value) / math.log2(COUNTS[-1])

    marks = "".join(
        f'<text x="{place(count):.0f}" y="{SIDE + 14}" text-anchor="middle">{count}</text>'
        f'<text x="-5" y="{SIDE - place(count) + 4:.0f}" text-anchor="end">{count}&#215;</text>'
        for count in COUNTS
    )
    points = " ".join(
        f"{place(n):.1f},{SIDE - place(gain):.1f}" for n, gain in zip(COUNTS, speedups, strict=True)
    )
    return (
        f'<g transform="translate({LEFT + PANEL * number} {TOP})">'
        f'<text y="-22" font-weight="bold">{title}</text>'
        f'<text y="-8">modelled: {speedups[-1]:.0f}&#215; on {COUNTS[-1]}</text>'
        f'<path d="M0 0V{SIDE}H{SIDE}M0 {SIDE}L{SIDE} 0" fill="none" stroke="#bbb"/>{marks}'
        f'<text x="{SIDE / 2}" y="{SIDE + 30}" text-anchor="middle">desktops</text>'
        f'<polyline points="{points}" fill="none" stroke="#2e7d32" stroke-width="2"/></g>\n'
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--svg", type=Path, help="where to draw them")
    args = parser.parse_args()
    panels: list[str] = []
    for title, costs in jobs().items():
        seconds = [play(costs, [DESKTOP] * count, 10 * GIGABIT)["seconds"] for count in COUNTS]
        print(f"{title}: {', '.join(f'{each:.0f}' for each in seconds)} s")
        panels.append(panel(len(panels), title, [seconds[0] / each for each in seconds]))
    if args.svg:
        size = f'width="{PANEL * len(panels)}" height="{TOP + SIDE + 40}"'
        args.svg.write_text(
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="10">'
            f'<rect {size} fill="white"/>\n{"".join(panels)}</svg>\n'
        )


if __name__ == "__main__":
    main()
