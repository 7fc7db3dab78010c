"""Read MuData: an AnnData for each modality, under shared annotations of the cells."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from .._input.options import ReadOptions
from .._input.samples import Samples
from .._util.naming import name_some
from .h5ad import read_h5ad


def read_mudata(path: Path, root: Any, options: ReadOptions) -> Samples:
    """The key is a modality, as "rna" or "rna/counts", or a joint representation, as "X_mofa"."""
    modalities, joint = list(root["mod"]), list(root.get("obsm", ()))
    joint = [name for name in joint if name not in modalities]  # Those mark each one's cells.
    key = (options.key or "").strip("/").removeprefix("mod/")
    modality, _, inner = key.replace(":", "/", 1).partition("/")
    if key.removeprefix("obsm/") in joint:
        return read_h5ad(path, root, options)
    if modality not in modalities and len(modalities) == 1:
        (modality,), inner = modalities, key
    if modality not in modalities:
        choices = name_some([f'"{name}"' for name in (*modalities, *joint)], limit=30)
        fault = f'there is no modality "{key}"' if key else "the file holds several modalities"
        raise ValueError(
            f"{fault}. Choose with --key: {choices}. For a layer or a representation of one, "
            'write as in "rna/counts".'
        )
    is_default = not inner and options.key is None
    chosen = replace(options, key=None if is_default else inner or "X")
    return read_h5ad(path, root, chosen, within=f"mod/{modality}/")
