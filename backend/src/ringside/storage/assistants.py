"""Those who mark work for the instructor, each with a link that can be revoked."""

import secrets

from pydantic import BaseModel

from ringside.runs import now
from ringside.storage.store import Store, hash_token


class Assistant(BaseModel):
    id: int
    name: str


class Assistants:
    """The queries on assistants."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db

    def everyone(self) -> list[Assistant]:
        rows = self._db.execute("SELECT id, name FROM assistants ORDER BY id")
        return [Assistant(id=row[0], name=row[1]) for row in rows]

    def by_token(self, token: str) -> Assistant | None:
        query = "SELECT id, name FROM assistants WHERE token_hash = ?"
        row = self._db.execute(query, (hash_token(token),)).fetchone()
        return Assistant(id=row[0], name=row[1]) if row else None

    def add(self, name: str) -> tuple[int, str]:
        """The new one's id, and their token, which is not kept."""
        self._store.require_usable()
        token = secrets.token_urlsafe(32)
        with self._store.transaction():
            (made,) = self._db.execute(
                "INSERT INTO assistants (name, token_hash, added_at) VALUES (?, ?, ?) RETURNING id",
                (name, hash_token(token), now().isoformat()),
            ).fetchone()
        return made, token

    def revoke(self, assistant_id: int) -> None:
        """Their marks stay, with no name on them."""
        with self._store.transaction():
            self._db.execute("DELETE FROM assistants WHERE id = ?", (assistant_id,))
