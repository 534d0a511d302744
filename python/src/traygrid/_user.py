"""One of the grid's people."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from urllib.parse import quote

from ._errors import BadInput
from ._net.session import Session
from ._records import Json, record_of, time_of
from ._submit.options import whole_number


@dataclass(frozen=True)
class Removal:
    """What `User.remove` has done. The jobs that are kept now belong to `new_owner`."""

    revoked_tokens: int
    cancelled_jobs: int
    deleted_jobs: int
    kept_jobs: int
    new_owner: str | None


class User:
    """As they were when they were listed. Only admins change or remove them.

    `role` is None for a name that has jobs, but no way in any more. `cores` and `gpus` are what their packs
    hold now, and `share_cores` is what they are entitled to while they have work.
    """

    def __init__(self, session: Session, user: Json) -> None:
        self._session = session
        self._route = f"/users/{quote(user['name'], safe='')}"
        self.name: str = user["name"]
        self.role: str | None = user["role"]
        self.group: str | None = user["group"] or None
        self.weight: float = user["weight"]
        self.max_cores: int | None = user["max_cores"]
        self.max_gpus: int | None = user["max_gpus"]
        self.sign_on: str | None = user["sign_on"]
        self.jobs: int = user["jobs"]
        self.unfinished_jobs: int = user["unfinished_jobs"]
        self.cores: int = user["cores"]
        self.gpus: int = user["gpus"]
        self.share_cores: float = user["share_cores"]
        self.last_used_at: datetime | None = time_of(user["last_used_at"])

    def __repr__(self) -> str:
        return f"<User {self.name!r}, {self.role or 'no login'}, weight {self.weight:g}, {self.cores} cores>"

    def set(
        self,
        *,
        group: str | None = ...,  # type: ignore[assignment]
        weight: float | None = None,
        max_cores: int | Literal["none"] | None = ...,  # type: ignore[assignment]
        max_gpus: int | Literal["none"] | None = ...,  # type: ignore[assignment]
        role: Literal["admin", "user"] | None = None,
        sign_on: str | None = ...,  # type: ignore[assignment]
    ) -> User:
        """Changes what is given, and returns the user as they then are. None lifts a group, cap or sign-on.

        group: its members together count as one user.
        weight: their share beside others', from 0.01 to 1000.
        max_cores, max_gpus: the most that their packs hold at once.
        role: that of all their invites and their sign-on.
        sign_on: what the lab's single sign-on calls them.
        """
        if weight is not None and not math.isfinite(weight):
            raise BadInput(f"a weight must be a number such as 2 or 0.5, not {weight}", "weight")
        change: Json = {"weight": None if weight is None else float(weight), "role": role}
        liftable: Json = {"group": group, "max_cores": max_cores, "max_gpus": max_gpus, "sign_on": sign_on}
        for name, value in liftable.items():
            if value is None:
                change[name] = "none"
            elif value is not ...:
                change[name] = value if isinstance(value, str) else whole_number(name, value)
        return User(self._session, self._session.post(self._route, change))

    def remove(self, *, give_to: User | str | None = None, delete_jobs: bool = False) -> Removal:
        """Ends their invites, logins and sign-on. Unfinished jobs are cancelled, and all results are kept.

        give_to: the user who gets their jobs, which then go on.
        delete_jobs: deletes their jobs and results, for good.
        """
        asked = {"give_to": getattr(give_to, "name", give_to), "delete_jobs": delete_jobs}
        return record_of(Removal, self._session.post(f"{self._route}/remove", asked))
