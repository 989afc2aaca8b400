"""Writing files whole or not at all."""

import os
import secrets
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from pyca.core.errors import InputError


def atomic_write(path: str | PathLike[str], content: str | bytes) -> None:
    """Write a file (text as UTF-8), so that a failure leaves the old file or none."""
    write_files({Path(path): content})


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write each file beside its place, then move them all into place."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            target = path.resolve()
            if target.exists() and not target.is_file():
                raise InputError(f"Cannot write {path}: it is a folder or a device.")
            target.parent.mkdir(parents=True, exist_ok=True)
            drafts[target] = draft = target.with_name(f".pyca-{secrets.token_hex(6)}")
            draft.touch(target.stat().st_mode if target.exists() else 0o666, exist_ok=False)
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
        for path, draft in drafts.items():
            os.replace(draft, path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
