"""How near the scheduler comes to the ideal finishing time on 120 unequal machines that come and go."""

import subprocess

from lab import BIN

if __name__ == "__main__":
    subprocess.run([BIN / "bench-pool"], check=True)
