#include "convert.hpp"
#include "isofactor/ica/entropy.hpp"
#include "isofactor/ica/histograms.hpp"

namespace isofactor::bindings {
namespace {

Array<double> rotation(const Array<double>& sources, const std::optional<Array<double>>& gradients,
                       int threads) {
  const Table<const double> signals = table(sources);
  require(!gradients || gradients->size() == signals.rows * signals.rows,
          "expected a product for each pair of gradients");
  const double* products = gradients ? gradients->data() : nullptr;
  return to_numpy(
      run(threads, [&](const Context& c) { return least_entropy_rotation(c, signals, products); }),
      {signals.rows, signals.rows});
}

Array<double> profile(const Array<double>& pair, Size count, int threads) {
  const Table<const double> signals = table(pair);
  require(signals.rows == 2 && count >= 1, "expected two signals and at least one angle");
  return to_numpy(run(threads, [&](const Context& context) {
    return entropy_by_angle(context, signals[0], signals[1], signals.columns, count);
  }));
}

py::tuple binned(const Array<float>& white, const Array<float>& turn, int threads) {
  const Table<const float> samples = table(white), weights = table(turn);
  require(samples.rows >= 1 && weights.rows == samples.columns,
          "expected samples, and a row of weights for each of their columns");
  BinnedSources found =
      run(threads, [&](const Context& context) { return bin_sources(context, samples, weights); });
  return py::make_tuple(to_numpy(std::move(found.places), {samples.rows, weights.columns}),
                        to_numpy(std::move(found.shares), {weights.columns, kGridPoints}));
}

Array<double> products(const Array<float>& white, const Array<float>& places,
                       const Array<float>& functions, int threads) {
  const Table<const float> samples = table(white), at = table(places), values = table(functions);
  require(samples.rows >= 1 && at.rows == samples.rows, "expected places for each sample");
  require(values.rows == at.columns && values.columns == kGridPoints,
          "expected a function on the grid for each source");
  return to_numpy(
      run(threads, [&](const Context& c) { return mean_products(c, samples, at, values); }),
      {samples.columns, at.columns});
}

}  // namespace

void bind_ica(py::module_& module) {
  module.def("least_entropy_rotation", &rotation, "sources"_a, "gradients"_a, "threads"_a);
  module.def("entropy_by_angle", &profile, "pair"_a, "count"_a, "threads"_a);
  module.def("source_grid", [] { return to_numpy(source_grid()); });
  module.def("bin_sources", &binned, "white"_a, "turn"_a, "threads"_a);
  module.def("mean_products", &products, "white"_a, "places"_a, "functions"_a, "threads"_a);
}

}  // namespace isofactor::bindings
