"""What a caller keeps in a model's file beside the model, such as its preprocessing."""

from dataclasses import dataclass, field
from typing import Any

from .._util.archive import Archive, Arrays, value

_PREFIX = "attachment/"


@dataclass(frozen=True)
class Attachment:
    settings: dict[str, Any]  # JSON values.
    arrays: Arrays = field(default_factory=dict)


def pack_attachment(attachment: Attachment, archive: Archive) -> None:
    archive.header["attachment"] = {"settings": attachment.settings}
    archive.arrays.update({_PREFIX + name: array for name, array in attachment.arrays.items()})


def unpack_attachment(archive: Archive) -> Attachment | None:
    entries = archive.header.get("attachment")
    if entries is None:
        return None
    arrays = {
        name.removeprefix(_PREFIX): array
        for name, array in archive.arrays.items()
        if name.startswith(_PREFIX)
    }
    return Attachment(value(entries, "settings", dict), arrays)
