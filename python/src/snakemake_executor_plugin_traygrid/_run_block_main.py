"""Runs on the worker, by itself: python THIS PICKLE [REPEAT] calls a rule's `run:` block."""

import os
import pickle
import sys
import traceback

from snakemake.shell import shell


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, stand_in: object) -> object:
        return stand_in


def main() -> None:
    with open(sys.argv[1], "rb") as file:
        unpickler = _Unpickler(file)
        block, arguments, executable, shell._process_prefix, shell._process_suffix = unpickler.load()
        block.__globals__.update(unpickler.load())
    # Here multiprocessing looks for the Snakefile's functions.
    globals().update(block.__globals__ | globals())
    shell.executable(os.path.basename(executable))
    try:
        block(**arguments | {"bench_iteration": int(sys.argv[2]) if sys.argv[2:] else None})
    except Exception as error:
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
        sys.exit(1)


if __name__ == "__main__":
    main()
