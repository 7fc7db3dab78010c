#include "convert.hpp"
#include "isofactor/graph/flows.hpp"
#include "isofactor/local/isometry.hpp"

namespace isofactor::bindings {
namespace {

Edges make_edges(const Matrix& graph, const Array<Index>& indices) {
  const Table<const Index> neighbors = neighbor_table(indices);
  const CsrView view = graph.view();
  require(neighbors.rows == view.size && view.size >= 1, "the lists must be those of the graph");
  return run(1, [&](const Context&) { return Edges(view, neighbors); });
}

const double* on_points(const Edges& edges, const Array<double>& angles) {
  require(angles.size() == edges.points(), "each point needs an angle");
  return angles.data();
}

const double* on_edges(const Edges& edges, const Array<double>& flow) {
  require(flow.size() == edges.count(), "each edge needs a value");
  return flow.data();
}

Array<double> flow_of_angles(const Edges& edges, const Array<double>& angles) {
  return to_numpy(edges.flow_of(on_points(edges, angles)));
}

bool angles_wind(const Edges& edges, const Array<double>& angles) {
  return edges.winds(on_points(edges, angles));
}

py::tuple decompose_flow(const Edges& edges, const Array<double>& flow, double tolerance,
                         Size most_iterations) {
  const double* values = on_edges(edges, flow);
  auto [potential, left] = run(
      1, [&](const Context& c) { return edges.decompose(c, values, tolerance, most_iterations); });
  return py::make_tuple(to_numpy(std::move(potential)), to_numpy(std::move(left)));
}

double concentration_of_flow(const Edges& edges, const Array<double>& flow, Size one_in) {
  require(one_in >= 1, "the share of the edges is out of range");
  return edges.concentration(on_edges(edges, flow), one_in);
}

Array<Index> crossings_of_cuts(const Edges& edges, const Array<double>& angles,
                               const Array<double>& flow, Size cuts) {
  require(cuts >= 1, "there must be a cut");
  return to_numpy(edges.crossings(on_points(edges, angles), on_edges(edges, flow), cuts));
}

Array<float> relaxed_waves(const Edges& edges, const Array<double>& waves, Size rounds,
                           int threads) {
  require(waves.ndim() == 3 && waves.shape(0) == 2 && waves.shape(1) == edges.points(),
          "the waves must be real and imaginary parts, by point, by wave");
  const Table<const double> real{waves.data(), waves.shape(1), waves.shape(2)};
  return to_numpy(
      run(threads,
          [&](const Context& c) { return edges.relaxed(c, real, real[real.rows], rounds); }),
      {2, real.columns, real.rows});
}

py::tuple isometric_weights(const Array<double>& gradients, const Array<double>& start,
                            double smoothing, double tolerance, Size most_iterations) {
  const Table<const double> rows = table(gradients), first = table(start);
  const Size d = first.columns;
  require(first.rows == rows.columns && rows.rows >= d && rows.rows % d == 0,
          "the gradients must have a row for each patch and factor, and a column for each weight");
  Buffer<double> mixture(first.data, first[first.rows]);
  const double loss = run(1, [&](const Context& c) {
    return most_isometric_weights(c, rows, d, mixture, {smoothing, tolerance, most_iterations});
  });
  return py::make_tuple(loss, to_numpy(std::move(mixture), {first.rows, d}));
}

}  // namespace

void bind_candidates(py::module_& module) {
  py::class_<Edges>(module, "Edges")
      .def(py::init(&make_edges), "graph"_a, "indices"_a)
      .def("flow_of", &flow_of_angles, "angles"_a)
      .def("winds", &angles_wind, "angles"_a)
      .def("decompose", &decompose_flow, "flow"_a, "tolerance"_a, "most_iterations"_a)
      .def("concentration", &concentration_of_flow, "flow"_a, "one_in"_a)
      .def("crossings", &crossings_of_cuts, "angles"_a, "flow"_a, "cuts"_a)
      .def("relaxed", &relaxed_waves, "waves"_a, "rounds"_a, "threads"_a);
  module.def("most_isometric_weights", &isometric_weights, "gradients"_a, "start"_a, "smoothing"_a,
             "tolerance"_a, "most_iterations"_a);
}

}  // namespace isofactor::bindings
