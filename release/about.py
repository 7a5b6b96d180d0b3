"""The `[pack]` table: the seller's own words and terms."""

from dataclasses import dataclass, replace

from audio.containers.label import Tags
from release.licences import LICENCES, OWN_LICENCE, Licence


@dataclass(frozen=True)
class About:
    """The `[pack]` table. `license_file` and `cover` are paths in a pack, and names in a manifest.

    `description` is Markdown. `origin` stands for each track that declares none.
    """

    title: str = ""
    author: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    license: str | None = None
    license_file: str | None = None
    cover: str | None = None
    itch_project: str | None = None
    allowed_words: tuple[str, ...] = ()
    origin: str = ""
    publish_prompts: bool = False
    cover_theme: str = ""
    cover_colour: str = ""
    listen_url: str = ""

    @property
    def for_zips(self) -> "About":
        """All but the link, which can only be had once a version's previews are online."""
        return replace(self, listen_url="")

    @property
    def terms(self) -> Licence:
        """The licence that the pack is offered under."""
        return LICENCES.get(self.license or "", OWN_LICENCE)

    @property
    def licence_name(self) -> str:
        """The name of the licence's file in each zip."""
        return self.license_file or "LICENSE.txt"

    def tags_for(self, title: str) -> Tags:
        """Returns the tags of a track's audio files."""
        return Tags(
            title, self.author, self.license or (f"See {self.license_file}" if self.license_file else "")
        )
