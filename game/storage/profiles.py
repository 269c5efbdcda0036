"""Players' profiles. Each change appends a document to the record, and the latest one holds."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from maskpong.game.errors import UserError
from maskpong.game.storage.log import LogDirectory
from maskpong.game.storage.schema import MATCHES, Row, normalise_player

DOCUMENT_KIND = "profile"


@dataclass(frozen=True)
class Profile:
    name: str
    """Empty for the guest."""
    names: list[str]
    """Every name that it has had, oldest first. No other profile may take one of them."""
    settings: dict[str, Any] = field(default_factory=dict)
    was_offered_warmup: bool = False
    is_deleted: bool = False
    deleted_match_count: int = 0
    """The matches played before it was deleted, which a new profile of that name ignores."""

    @property
    def key(self) -> str:
        return normalise_player(self.names[0])

    @property
    def label(self) -> str:
        return self.name or "Guest"

    def has_name(self, name: str) -> bool:
        return normalise_player(name) in map(normalise_player, self.names)


def index_profiles(documents: Iterable[dict[str, Any]]) -> dict[str, Profile]:
    """Return each profile under every name that it has had, normalised."""
    profiles: dict[str, Profile] = {}
    for document in documents:
        _update_profiles(profiles, Profile(**document))
    return {normalise_player(name): p for p in profiles.values() for name in p.names}


def find_player_names(documents: Iterable[dict[str, Any]], name: str) -> list[str]:
    """Return every name under which the person called `name` may have been logged."""
    profile = index_profiles(documents).get(normalise_player(name))
    return profile.names if profile else [name]


def _update_profiles(profiles: dict[str, Profile], profile: Profile) -> None:
    """Move `profile` to the end. Keep its earlier names, which a second game may not know."""
    earlier = profiles.pop(profile.key, profile)
    new_names = [name for name in profile.names if not earlier.has_name(name)]
    profiles[profile.key] = replace(profile, names=earlier.names + new_names)


class ProfileStore:
    def __init__(self, directory: LogDirectory) -> None:
        self._directory = directory
        self._profiles: dict[str, Profile] = {}  # The most recently saved comes last.
        self._reload()

    def _reload(self) -> None:
        """Also read the changes of another game in the same directory."""
        for document in self._directory.read_documents(DOCUMENT_KIND):
            _update_profiles(self._profiles, Profile(**document))

    def _find_profile(self, name: str) -> Profile | None:
        return next((p for p in self._profiles.values() if p.has_name(name)), None)

    def list_profiles(self) -> list[Profile]:
        """Return the most recently used first. The guest is always among them."""
        profiles = [p for p in reversed(self._profiles.values()) if not p.is_deleted]
        return profiles if "" in self._profiles else [*profiles, self.open_profile("")]

    def open_profile(self, name: str) -> Profile:
        """Return the profile that has or had `name`, or else a new, unsaved one."""
        name = " ".join(name.split())
        profile = self._find_profile(name) or Profile(name, [name])
        return replace(profile, name=name, is_deleted=False) if profile.is_deleted else profile

    def save_profile(self, profile: Profile) -> None:
        """Also make it the most recently used. The guest's settings are not stored."""
        profile = profile if profile.name else replace(profile, settings={})
        if profile != next(reversed(self._profiles.values()), None):
            _update_profiles(self._profiles, profile)
            self._directory.append_document(DOCUMENT_KIND, asdict(profile), profile.name)

    def rename_profile(self, profile: Profile, name: str) -> Profile:
        name = " ".join(name.split())
        if not normalise_player(name):
            raise UserError("The name is empty.")
        self._reload()
        if not profile.has_name(name):
            if self._find_profile(name) or self._directory.read_rows(MATCHES, name):
                raise UserError("Another player in these logs has, or had, that name.")
            profile = replace(profile, names=[*profile.names, name])
        self.save_profile(profile := replace(profile, name=name))
        return profile

    def delete_profile(self, profile: Profile) -> None:
        """Its matches stay in the logs; `erase_player` removes those."""
        match_count = profile.deleted_match_count + len(self.read_matches(profile))
        self.save_profile(
            Profile(profile.name, profile.names, is_deleted=True, deleted_match_count=match_count)
        )

    def read_matches(self, profile: Profile) -> list[Row]:
        """Return its matches under all of its names, oldest first. The guest has none."""
        names = filter(None, profile.names)
        rows = [row for name in names for row in self._directory.read_rows(MATCHES, name)]
        if len(profile.names) > 1:  # An id begins with its date and time.
            rows.sort(key=lambda row: str(row["match_id"]).rpartition("-")[0])
        return rows[profile.deleted_match_count :]
