#include <cmath>

#include "convert.hpp"
#include "isofactor/time/filters.hpp"
#include "isofactor/time/step_metric.hpp"

namespace isofactor::bindings {
namespace {

Timeline timeline(Table<const double> values, const Array<double>& times,
                  const Array<Index>& runs) {
  require(times.size() == values.rows && runs.size() == values.rows,
          "every row needs a time and a run");
  const Timeline line{times.data(), runs.data()};
  for (Size row = 0; row < values.rows; ++row) {
    const bool follows =
        row == 0 || line.runs[row] > line.runs[row - 1] ||
        (line.runs[row] == line.runs[row - 1] && line.times[row] > line.times[row - 1]);
    require(follows && std::isfinite(line.times[row]), "the rows must be in the order of time");
  }
  return line;
}

Array<double> smoothed(const Array<double>& array, const Array<double>& times,
                       const Array<Index>& runs, double width, bool own, int threads) {
  const Table<const double> values = table(array);
  const Timeline line = timeline(values, times, runs);
  require(width > 0, "the width must be positive");
  return to_numpy(
      run(threads, [&](const Context& c) { return smoothed_in_time(c, values, line, width, own); }),
      {values.rows, values.columns});
}

Array<double> shifted(const Array<double>& array, const Array<double>& times,
                      const Array<Index>& runs, double shift, int threads) {
  const Table<const double> values = table(array);
  const Timeline line = timeline(values, times, runs);
  require(std::isfinite(shift), "the shift must be finite");
  return to_numpy(
      run(threads, [&](const Context& c) { return shifted_in_time(c, values, line, shift); }),
      {values.rows, values.columns});
}

Array<double> by_steps(const Array<double>& points, const Array<double>& steps,
                       const Array<Index>& lists, Size pooled, Size dimension, int threads) {
  const Table<const double> at = table(points), moves = table(steps);
  const Table<const Index> near = neighbor_table(lists);
  require(moves.rows == at.rows && near.rows == at.rows && moves.columns % at.columns == 0,
          "every point needs its steps and its list");
  require(pooled >= 1 && pooled <= near.columns && dimension >= 1 && dimension <= at.columns,
          "a count is out of range");
  return to_numpy(
      run(threads,
          [&](const Context& c) { return step_distances(c, at, moves, near, pooled, dimension); }),
      {near.rows, near.columns});
}

}  // namespace

void bind_time(py::module_& module) {
  module.attr("KERNEL_REACH") = kKernelReach;
  module.def("smoothed_in_time", &smoothed, "values"_a, "times"_a, "runs"_a, "width"_a, "own"_a,
             "threads"_a);
  module.def("shifted_in_time", &shifted, "values"_a, "times"_a, "runs"_a, "shift"_a, "threads"_a);
  module.def("step_distances", &by_steps, "points"_a, "steps"_a, "lists"_a, "pooled"_a,
             "dimension"_a, "threads"_a);
}

}  // namespace isofactor::bindings
