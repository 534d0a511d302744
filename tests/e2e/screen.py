"""An X11 screen that a test can look at and point on."""

import shutil
import struct
import subprocess

import numpy as np
from lab import wait_until

WIDTH, HEIGHT = 800, 500
GREEN, BLUE, AMBER, GREY = 0x2EAE52, 0x3A8CE6, 0xEB9B14, 0x8C8C8C


class Screen:
    """It becomes the lab's DISPLAY. Icons are looked for in `panel_rows`."""

    def __init__(self, lab, panel_rows):
        self.lab = lab
        self.panel_rows = panel_rows
        options = ["-displayfd", 1, "-nolisten", "tcp", "-noreset", "-fbdir", lab.folder]
        self.server = lab.start("Xvfb", shutil.which("Xvfb"), *options, "-screen", 0, f"{WIDTH}x{HEIGHT}x24")
        numbers = wait_until(lambda: list(filter(str.isdigit, lab.log("Xvfb").splitlines())), "Xvfb")
        lab.env["DISPLAY"] = self.display = f":{numbers[0]}"

    def xdotool(self, *words):
        env = self.lab.env | {"DISPLAY": self.display}
        subprocess.run(["xdotool", *map(str, words)], env=env, check=True)

    def stir(self):
        self.xdotool("mousemove", 200, 200, "mousemove", 210, 210)

    def pixels(self):
        dump = (self.lab.folder / "Xvfb_screen0").read_bytes()
        header_bytes, *_, colours = struct.unpack(">20I", dump[:80])
        pixels = np.frombuffer(dump, "<u4", WIDTH * HEIGHT, header_bytes + 12 * colours)
        return pixels.reshape(HEIGHT, WIDTH) & 0xFFFFFF

    def find_icon(self, colour):
        """Where it is, if it is there."""
        spots = np.argwhere(self.pixels()[self.panel_rows] == colour)
        if len(spots) <= 15:
            return None
        y, x = spots.mean(axis=0)
        return int(x), self.panel_rows[int(y)]

    def await_icon(self, colour):
        return wait_until(lambda: self.find_icon(colour), f"an icon in {colour:x}")
