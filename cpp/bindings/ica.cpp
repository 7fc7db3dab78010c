#include "convert.hpp"
#include "isofactor/ica/entropy.hpp"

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

}  // namespace

void bind_ica(py::module_& module) {
  module.def("least_entropy_rotation", &rotation, "sources"_a, "gradients"_a, "threads"_a);
  module.def("entropy_by_angle", &profile, "pair"_a, "count"_a, "threads"_a);
}

}  // namespace isofactor::bindings
