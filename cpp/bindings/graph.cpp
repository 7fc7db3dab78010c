#include "convert.hpp"
#include "isofactor/graph/neighbor_graph.hpp"
#include "isofactor/graph/shortest_paths.hpp"
#include "isofactor/graph/tour.hpp"

namespace isofactor::bindings {
namespace {

Size improper(const Array<Index>& indices) { return first_improper_list(neighbor_table(indices)); }

template <Buffer<Index> (*kFunction)(Table<const Index>)>
Array<Index> of_neighbors(const Array<Index>& indices) {
  const Table<const Index> neighbors = neighbor_table(indices);
  return to_numpy(run(1, [&](const Context&) { return kFunction(neighbors); }));
}

py::tuple renumber(const Array<double>& distances, const Array<Index>& indices,
                   const Array<Index>& chosen, Size k, int threads) {
  const Table<const Index> neighbors = neighbor_table(indices);
  const Table<const double> lengths = table_like(distances, neighbors);
  require_below(chosen, neighbors.rows);
  require(k >= 0 && k <= neighbors.columns, "the lists are shorter than k");
  return to_numpy(run(threads,
                      [&](const Context& context) {
                        return renumbered(context, lengths, neighbors, chosen.data(), chosen.size(),
                                          k);
                      }),
                  chosen.size());
}

Matrix graph(const Array<double>& distances, const Array<Index>& indices, int threads) {
  const Table<const Index> neighbors = neighbor_table(indices);
  const Table<const double> lengths = table_like(distances, neighbors);
  return Matrix(
      run(threads, [&](const Context& c) { return symmetric_graph(c, lengths, neighbors); }));
}

Matrix laplacian(const Matrix& graph, double sigma, double floor, int threads) {
  const CsrView view = graph.view();
  return {graph.starts, graph.columns, to_numpy(run(threads, [&](const Context& c) {
            return heat_laplacian(c, view, sigma, floor);
          }))};
}

Array<float> paths(const Matrix& graph, const Array<Index>& sources, double unit, int threads) {
  const CsrView view = graph.view();
  require_below(sources, view.size);
  return to_numpy(run(threads,
                      [&](const Context& context) {
                        return shortest_paths(context, view, sources.data(), sources.size(), unit);
                      }),
                  {sources.size(), view.size});
}

Array<Index> tour(const Array<double>& distances, std::uint64_t seed) {
  const Table<const double> lengths = table(distances);
  require(lengths.rows == lengths.columns, "the distances must be a square matrix");
  return to_numpy(run(1, [&](const Context& c) { return short_tour(c, lengths, seed); }));
}

}  // namespace

void bind_graph(py::module_& module) {
  module.def("first_improper_list", &improper, "indices"_a);
  module.def("connected_pieces", &of_neighbors<connected_pieces>, "indices"_a);
  module.def("breadth_first_order", &of_neighbors<breadth_first_order>, "indices"_a);
  module.def("renumbered", &renumber, "distances"_a, "indices"_a, "chosen"_a, "k"_a, "threads"_a);
  module.def("symmetric_graph", &graph, "distances"_a, "indices"_a, "threads"_a);
  module.def("heat_laplacian", &laplacian, "graph"_a, "sigma"_a, "floor"_a, "threads"_a);
  module.def("shortest_paths", &paths, "graph"_a, "sources"_a, "unit"_a, "threads"_a);
  module.def("short_tour", &tour, "distances"_a, "seed"_a);
}

}  // namespace isofactor::bindings
