#include "isofactor/sparse/aggregates.hpp"

#include <cmath>

namespace isofactor {
namespace {

// A row founds an aggregate if earlier ones hold at most this share of its couplings.
constexpr double kMostTaken = 0.15;
// It brings along the vacant rows to which it is coupled, or this many of the strongest.
constexpr Size kMostFounders = 96;
// Above this coupling, the difference of two rows is nearly a null vector.
constexpr double kTwinCoupling = 0.6;

// The magnitudes of a matrix's entries, as if its diagonal were 1.
class Couplings {
 public:
  Couplings(const CsrView& matrix, const double* diagonal) : matrix_(matrix), scales_(matrix.size) {
    for (Size row = 0; row < matrix.size; ++row) scales_[row] = 1 / std::sqrt(diagonal[row]);
  }

  Size rows() const { return matrix_.size; }
  Size row_length() const { return matrix_.row_length(); }

  // Calls action(other row, coupling) for each entry off the diagonal.
  template <class Action>
  void for_each(Size row, const Action& action) const {
    for (Size e = matrix_.starts[row], last = matrix_.starts[row + 1]; e < last; ++e) {
      const Index other = matrix_.columns[e];
      if (other != row) action(other, std::abs(matrix_.values[e]) * scales_[row] * scales_[other]);
    }
  }

 private:
  CsrView matrix_;
  Buffer<double> scales_;
};

// Labels the cores of the aggregates and returns their number. Every other row is coupled to one.
Size found_cores(const Context& context, const Couplings& couplings, Buffer<Index>& labels) {
  std::vector<std::pair<double, Index>> vacant;
  Index count = 0;
  for (Size row = 0; row < couplings.rows(); ++row) {
    if (row % 4096 == 0) context.check();
    if (labels[row] >= 0) continue;
    double total = 0, taken = 0;
    couplings.for_each(row, [&](Index other, double coupling) {
      total += coupling;
      taken += coupling * (labels[other] >= 0);
    });
    if (taken > kMostTaken * total) continue;
    vacant.clear();
    couplings.for_each(row, [&](Index other, double coupling) {
      if (labels[other] < 0) vacant.emplace_back(-coupling, other);
    });
    const auto last = vacant.begin() + std::min(kMostFounders, size_of(vacant));
    std::nth_element(vacant.begin(), last, vacant.end());
    for (auto at = vacant.begin(); at != last; ++at) labels[at->second] = count;
    labels[row] = count++;
  }
  return count;
}

struct Choices {
  Buffer<Index> labels;
  Buffer<Index> twins;  // An earlier row that each must stay with, or -1.
};

// Each row picks the aggregate to which it is coupled most, which also smooths their edges.
Choices choose_aggregates(const Context& context, const Couplings& couplings,
                          const Buffer<Index>& cores, Size count) {
  Choices choices{cores, Buffer<Index>(couplings.rows(), -1)};
  PerWorker<Buffer<double>> scratch(context);
  const auto choose = [&](Size begin, Size end, int worker) {
    double* pulls = scratch.get(worker, count + 1, 0.0).data() + 1;  // Place -1 is for no core.
    for (Size row = begin; row < end; ++row) {
      double strongest_pull = 0, strongest_twin = kTwinCoupling;
      couplings.for_each(row, [&](Index other, double coupling) {
        pulls[cores[other]] += coupling;
        if (coupling > strongest_twin && other < row) {
          strongest_twin = coupling;
          choices.twins[row] = other;
        }
      });
      pulls[-1] = 0;
      couplings.for_each(row, [&](Index other, double) {
        if (const double pull = std::exchange(pulls[cores[other]], 0); pull > strongest_pull) {
          strongest_pull = pull;
          choices.labels[row] = cores[other];
        }
      });
    }
  };
  parallel_for(context, couplings.rows(), grain_for(4 * couplings.row_length()), choose);
  return choices;
}

// Consecutive runs of `members`.
struct Groups {
  Buffer<Index> starts{0}, members;
};

Groups group_rows(const Context& context, const Couplings& couplings) {
  Buffer<Index> core_of(couplings.rows(), -1);
  const Size cores = found_cores(context, couplings, core_of);
  Choices choices = choose_aggregates(context, couplings, core_of, cores);
  for (Size row = 0; row < couplings.rows(); ++row) {
    if (choices.twins[row] >= 0) choices.labels[row] = choices.labels[choices.twins[row]];
  }

  // Some cores have lost all their rows, and one around a hub may have gained too many.
  Incidence chosen({choices.labels.data(), couplings.rows(), 1}, cores);
  Groups groups;
  groups.members = std::move(chosen.places);
  for (Size core = 0; core < cores; ++core) {
    const Size first = chosen.starts[core], size = chosen.starts[core + 1] - first;
    const Size parts = ceil_div(size, Aggregates::kLargest);
    for (Size part = 1; part <= parts; ++part) groups.starts.push_back(first + size * part / parts);
  }
  return groups;
}

// Gives each task, a run of groups, the lowest colour that no earlier neighbour has.
std::vector<Index> colour_tasks(const Context& context, const CsrView& matrix, const Groups& groups,
                                const std::vector<Index>& task_starts) {
  const Size tasks = size_of(task_starts) - 1;
  const auto for_each_row = [&](Size task, const auto& action) {
    for (Size at = groups.starts[task_starts[task]]; at < groups.starts[task_starts[task + 1]];
         ++at)
      action(groups.members[at]);
  };
  Buffer<Index> task_of(matrix.size);
  for (Size task = 0; task < tasks; ++task)
    for_each_row(task, [&](Index row) { task_of[row] = task; });

  std::vector<std::vector<Index>> neighbors(tasks);
  PerWorker<Buffer<Index>> marks(context);
  parallel_tasks(context, tasks, [&](Size task, int worker) {
    Index* seen_by = marks.get(worker, tasks, -1).data();
    for_each_row(task, [&](Index row) {
      for (Size e = matrix.starts[row], last = matrix.starts[row + 1]; e < last; ++e) {
        const Index other = task_of[matrix.columns[e]];
        if (seen_by[other] == task) continue;
        seen_by[other] = task;
        if (other < task) neighbors[task].push_back(other);
      }
    });
  });

  std::vector<Index> colours(tasks, 0), barred_for(tasks + 1, -1);
  for (Size task = 0; task < tasks; ++task) {
    for (const Index other : neighbors[task]) barred_for[colours[other]] = task;
    while (barred_for[colours[task]] == task) ++colours[task];
  }
  return colours;
}

}  // namespace

Aggregates::Aggregates(const Context& context, const CsrView& matrix, const double* diagonal,
                       Size rows_per_task)
    : labels(matrix.size), starts{0}, members(matrix.size), positions(matrix.size), task_starts{0} {
  const Groups groups = group_rows(context, Couplings(matrix, diagonal));
  std::vector<Index> runs{0};
  for (Size end = 1; end < size_of(groups.starts); ++end) {
    const Size rows = groups.starts[end] - groups.starts[runs.back()];
    if (rows >= rows_per_task || groups.starts[end] == matrix.size) runs.push_back(end);
  }
  const std::vector<Index> colours = colour_tasks(context, matrix, groups, runs);
  const Incidence by_colour({colours.data(), size_of(colours), 1},
                            1 + *std::max_element(colours.begin(), colours.end()));
  colour_starts.assign(by_colour.starts.begin(), by_colour.starts.end());

  Index position = 0;
  for (const Index task : by_colour.places) {
    for (Size group = runs[task]; group < runs[task + 1]; ++group) {
      for (Size at = groups.starts[group]; at < groups.starts[group + 1]; ++at) {
        const Index row = members[position] = groups.members[at];
        labels[row] = count();
        positions[row] = position++;
      }
      starts.push_back(position);
    }
    task_starts.push_back(count());
  }
}

}  // namespace isofactor
