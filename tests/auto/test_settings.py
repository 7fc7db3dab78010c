import ast
import inspect
from collections import Counter

from isofactor._auto import settings


def test_no_name_is_set_twice():
    """The later value would silently replace the earlier."""
    assignments = [s for s in ast.parse(inspect.getsource(settings)).body if type(s) is ast.Assign]
    names = (n.id for s in assignments for n in ast.walk(s.targets[0]) if type(n) is ast.Name)
    assert [name for name, count in Counter(names).items() if count > 1] == []
