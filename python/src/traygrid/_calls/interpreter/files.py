"""The files of a pack of calls.

CALLS is a pickle: a list of each call's number, function and arguments, and whether to time them.
SHARED holds the large pieces of those, each under its hash.
RESULTS has the bytes of all results, then a line break, then each call's outcome by its number, in JSON.
"""

from __future__ import annotations

from typing import Union

CALLS = ".traygrid/calls"
SHARED = ".traygrid/shared"
RESULTS = ".traygrid/results"

# A pickle or the name of its shared file, and the names of its buffers' files.
Parcel = tuple[Union[bytes, str], tuple[str, ...]]
