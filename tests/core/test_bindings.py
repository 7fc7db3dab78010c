"""The extension refuses arrays that would lead the core out of bounds."""

import ast
from pathlib import Path

import numpy as np
import pytest

from isofactor import _core


def ints(*values):
    return np.array(values, np.int32)


ROWS = _core.Rows.dense(np.arange(12.0).reshape(4, 3))
LISTS = ints([1, 2], [0, 2], [1, 3], [1, 2])
PATCHES = _core.Patches(LISTS, 4, 1)
GRAPH = _core.symmetric_graph(np.ones((4, 2)), LISTS, 1)
EDGES = _core.Edges(GRAPH, LISTS)

CALLS = {
    "strided rows": lambda: _core.Rows.dense(np.ones((4, 6))[:, ::2]),
    "integer rows": lambda: _core.Rows.dense(np.ones((4, 6), np.int8)),
    "column beyond the width": lambda: _core.Rows.sparse(np.ones(1), ints(3), ints(0, 1), 3),
    "starts beyond the values": lambda: _core.Rows.sparse(np.ones(1), ints(0), ints(0, 2), 3),
    "selection": lambda: ROWS.select(ints(4)),
    "too many neighbours": lambda: _core.nearest_neighbors(ROWS, None, 4, 1),
    "narrow queries": lambda: _core.nearest_neighbors(
        ROWS, _core.Rows.dense(np.ones((1, 2))), 1, 1
    ),
    "NaN rows": lambda: _core.nearest_neighbors(
        _core.Rows.dense(np.full((4, 2), np.nan)), None, 1, 1
    ),
    "patch member": lambda: _core.Patches(LISTS, 3, 1),
    "other rows": lambda: _core.tangent_coordinates(ROWS.select(ints(0)), PATCHES, 1, 1),
    "dimension": lambda: _core.tangent_coordinates(ROWS, PATCHES, 2, 1),
    "other tangents": lambda: _core.penalty_matrix(PATCHES, np.ones((4, 1, 3)), True, 1),
    "weights": lambda: _core.barycentric_weights(ROWS, ROWS, np.ones((4, 1)), LISTS, 1e-3, 1),
    "negative neighbour": lambda: _core.connected_pieces(-LISTS),
    "source": lambda: _core.shortest_paths(GRAPH, ints(4), 1.0, 1),
    "one-sided pattern": lambda: _core.Matrix(np.ones(1), ints(1), ints(0, 1, 1)),
    "column beyond the matrix": lambda: _core.Matrix(np.ones(1), ints(2), ints(0, 1, 1)),
    "short mass": lambda: _core.smallest_eigenpairs(
        GRAPH, np.ones(3), 1, 1e-6, False, "auto", 9, 1e9, 0, 1
    ),
    "too few factors": lambda: _core.Steps(np.ones((3, 1)), np.zeros(1), LISTS, 1),
    "too many steps": lambda: _core.Steps(np.ones((4, 1)), np.zeros(1), LISTS, 3),
    "unlisted row": lambda: _core.mean_squared_steps(np.ones((2, 1)), LISTS),
    "negative order": lambda: _core.smooth_functions(np.ones((2, 1)), np.zeros(1), ints([-1])),
    "too few orders": lambda: _core.smooth_functions(np.ones((2, 2)), np.zeros(2), ints([1])),
    "no gains": lambda: _core.balance(np.ones((0, 2), np.float32), 0.1, 5),
    "other lists": lambda: _core.Edges(GRAPH, ints([1], [0])),
    "short angles": lambda: EDGES.winds(np.ones(3)),
    "short flow": lambda: EDGES.decompose(np.ones(1), 1e-3, 9),
    "NaN angles": lambda: EDGES.crossings(np.full(4, np.nan), EDGES.flow_of(np.ones(4)), 8),
    "short waves": lambda: EDGES.relaxed(np.ones((2, 3, 1)), 1, 1),
    "half a patch": lambda: _core.most_isometric_weights(np.ones((3, 2)), np.eye(2), 1, 1, 1),
    "one signal": lambda: _core.entropy_by_angle(np.ones((1, 9)), 4, 1),
}


@pytest.mark.parametrize("name", CALLS)
def test_refuses(name):
    with pytest.raises(ValueError, match=r"\w+ \w+"):
        CALLS[name]()


def test_the_stub_lists_what_the_extension_has():
    stub = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text())
    declared = {node.name for node in stub.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    declared |= {node.target.id for node in stub.body if isinstance(node, ast.AnnAssign)}
    declared -= {"_Floats", "_Ints"}
    assert declared == {name for name in dir(_core) if not name.startswith("_")}
