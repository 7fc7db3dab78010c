"""The table of the private names in released pickles."""

import pickle
from pathlib import Path

import pytest

import isofactor
from isofactor._storage.old_names import OLD_NAMES

# The released names that still are where they were. One that moves needs an entry in the table.
NAMES = [*OLD_NAMES, *Path(__file__).with_name("unmoved_names.txt").read_text().split()]
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def test_the_table_has_every_name_in_the_stored_pickles():
    named = set()

    class Listing(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("isofactor"):
                named.add(f"{module}.{name}".removeprefix("isofactor."))
            return super().find_class(module, name)

    for path in Path(__file__).parent.glob("*/*.pickle"):
        with path.open("rb") as file:
            Listing(file).load()
    assert len(named) > 70
    assert named <= set(NAMES)


@pytest.mark.parametrize("old_name", NAMES)
def test_an_old_name_finds_a_class(old_name):
    module, _, name = old_name.rpartition(".")
    assert isinstance(pickle.loads(f"cisofactor.{module}\n{name}\n.".encode()), type)


def test_no_old_name_hides_a_module_of_today():
    root = Path(isofactor.__file__).parent
    places = {old.rpartition(".")[0] for old in OLD_NAMES}
    paths = [root.joinpath(*place.split(".")) for place in places]
    assert not [path for path in paths if path.with_suffix(".py").exists()]
    assert not [path for path in paths if (path / "__init__.py").exists()]
