#include "host_cycle.hpp"

#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

Float4 load4(const float* from) {
  Float4 value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

void store4(float* to, Float4 value) { std::memcpy(to, &value, sizeof value); }
Float4 narrowed(Double4 value) { return __builtin_convertvector(value, Float4); }

Float4 row_times(const Splitting::Triangle& triangle, Size position, const float* in) {
  const Index* columns = triangle.columns.data();
  const float* values = triangle.values.data();
  Float4 even{}, odd{};
  Size e = triangle.starts[position];
  const Size last = triangle.starts[position + 1];
  for (; e + 2 <= last; e += 2) {
    even += values[e] * load4(in + 4 * Size{columns[e]});
    odd += values[e + 1] * load4(in + 4 * Size{columns[e + 1]});
  }
  if (e < last) even += values[e] * load4(in + 4 * Size{columns[e]});
  return even + odd;
}

Double4 row_times(const CsrView& matrix, Size row, const double* in) {
  Carried<Double4> sums[4] = {};
  const auto add = [&](int s, Size e) {
    sums[s] += matrix.values[e] * carry(in + 4 * Size{matrix.columns[e]});
  };
  Size e = matrix.starts[row];
  const Size last = matrix.starts[row + 1];
  for (; e + 4 <= last; e += 4) {
    for (int s = 0; s < 4; ++s) add(s, e + s);
  }
  for (; e < last; ++e) add(0, e);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

Carried<Double4> row_times(const Prolongator& p, Size row, const double* coarse, Size width) {
  const Prolongator::Entries& entries = p.by_row;
  Carried<Double4> total{};
  for (Size e = entries.starts[row], last = entries.starts[row + 1]; e < last; ++e) {
    const double* from = coarse + entries.others[e] * p.functions * width;
    Carried<Double4> part{};
    for (Size f = 0; f < p.functions; ++f)
      part += double{entries.values[e * p.lanes + f]} * carry(from + f * width);
    total += part;
  }
  return total;
}

// out = inverse * in, for four columns.
void apply_inverse(const float* inverse, Size size, const float* in, float* out) {
  const Size stride = Splitting::stride_for(size);
  for (Size first = 0; first < size; first += 8) {
    Carried<Float8> sums[4] = {};
    for (Size j = 0; j < size; ++j) {
      const Carried<Float8> entries = carry(inverse + j * stride + first);
      for (int c = 0; c < 4; ++c) sums[c] += in[4 * j + c] * entries;
    }
    float rows[8][4];
    for (int i = 0; i < 8; ++i) {
      for (int c = 0; c < 4; ++c) rows[i][c] = sums[c][i];
    }
    for (Size i = 0; i < std::min<Size>(8, size - first); ++i)
      store4(out + 4 * (first + i), load4(rows[i]));
  }
}

}  // namespace

void prolong(const Context& context, const Prolongator& prolongator, const double* coarse,
             const Block& fine) {
  parallel_for(context, fine.rows, grain_for(8 * fine.width), [&](Size begin, Size end, int) {
    vectorised([&] {
      for (Size row = begin; row < end; ++row) {
        for (Size c = 0; c < fine.width; c += 4)
          store(fine[row] + c, row_times(prolongator, row, coarse + c, fine.width));
      }
    });
  });
}

HostCycle::HostCycle(const Context& context, const CsrView& matrix, const CoarseSpace& space,
                     const Cholesky& factor, Size width)
    : context_(context),
      matrix_(matrix),
      space_(space),
      factor_(factor),
      width_(width),
      kept_(width * matrix.size),
      work_(4 * matrix.size),
      solution_(4 * matrix.size),
      coarse_(space.prolongator.columns() * width),
      energies_(width) {}

void HostCycle::apply(const Block& b) {
  descend(b, coarse_.data());
  factor_.solve(context_, width_, coarse_.data(), width_);
  ascend(coarse_.data(), b, energies_.data());
}

// Calls action(row, its position) for each row.
template <class Action>
void HostCycle::for_each_row(Size cost, const Action& action) const {
  const Index* positions = space_.aggregates.positions.data();
  parallel_for(context_, matrix_.size, grain_for(cost), [&](Size begin, Size end, int) {
    vectorised([&] {
      for (Size row = begin; row < end; ++row) action(row, Size{positions[row]});
    });
  });
}

// Solves with L + D or with D + U, in place.
void HostCycle::sweep(bool forward, float* values) const {
  const Aggregates& aggregates = space_.aggregates;
  const Splitting& splitting = space_.splitting;
  const Splitting::Triangle& triangle = forward ? splitting.lower : splitting.upper;
  const auto in_turn = [&](Size step, Size begin, Size end) {
    return forward ? begin + step : end - 1 - step;
  };
  const auto solve = [&](Size a) {
    float rest[4 * Aggregates::kLargest];
    const Size first = aggregates.starts[a], size = aggregates.size(a);
    for (Size i = 0; i < size; ++i)
      store4(rest + 4 * i,
             load4(values + 4 * (first + i)) - row_times(triangle, first + i, values));
    apply_inverse(&splitting.inverses[splitting.inverse_starts[a]], size, rest, values + 4 * first);
  };
  const Size colours = size_of(aggregates.colour_starts) - 1;
  for (Size step = 0; step < colours; ++step) {
    const Index* tasks = &aggregates.colour_starts[in_turn(step, 0, colours)];
    parallel_tasks(context_, tasks[1] - tasks[0], [&](Size task, int) {
      const Index* run = &aggregates.task_starts[tasks[0] + task];
      vectorised([&] {
        for (Size at = 0; at < run[1] - run[0]; ++at) solve(in_turn(at, run[0], run[1]));
      });
    });
  }
}

// Sets four columns of `coarse` to P' times the work vectors.
void HostCycle::restrict_work(double* coarse) const {
  const Prolongator& p = space_.prolongator;
  const Prolongator::Entries& entries = p.by_aggregate;
  const auto gather = [&](Size a, Size f) {
    Carried<Double4> sums[4] = {};
    for (Size e = entries.starts[a], last = entries.starts[a + 1]; e < last; ++e) {
      const Carried<Double4> value = load_as_double(&work_[4 * Size{entries.others[e]}]);
      for (int s = 0; s < 4; ++s) sums[s] += double{entries.values[e * p.lanes + f + s]} * value;
    }
    for (int s = 0; s < 4; ++s) {
      if (f + s < p.functions) store(coarse + (a * p.functions + f + s) * width_, sums[s]);
    }
  };
  parallel_for(context_, space_.aggregates.count(), 64, [&](Size begin, Size end, int) {
    vectorised([&] {
      for (Size a = begin; a < end; ++a) {
        for (Size f = 0; f < p.lanes; f += 4) gather(a, f);
      }
    });
  });
}

void HostCycle::descend(const Block& b, double* coarse) {
  for (Size c = 0; c < width_; c += 4) {
    float* y = kept(c);
    for_each_row(8, [&](Size row, Size at) { store4(y + 4 * at, narrowed(load(b[row] + c))); });
    sweep(true, y);
    for_each_row(matrix_.row_length() / 4, [&](Size at, Size) {
      store4(&work_[4 * at], -row_times(space_.splitting.upper, at, y));
    });
    restrict_work(coarse + c);
  }
}

void HostCycle::ascend(const double* coarse, const Block& b, double* energies) {
  double* x = solution_.data();
  const Size grain = grain_for(8);
  for (Size c = 0; c < width_; c += 4) {
    const float* y = kept(c);
    for_each_row(32, [&](Size row, Size at) {
      store(x + 4 * row,
            load_as_double(y + 4 * at) + row_times(space_.prolongator, row, coarse + c, width_));
    });
    for_each_row(matrix_.row_length(), [&](Size row, Size at) {
      store4(&work_[4 * at], narrowed(load(b[row] + c) - row_times(matrix_, row, x)));
    });
    sweep(false, work_.data());

    std::vector<double> parts(4 * ceil_div(matrix_.size, grain));
    parallel_for(context_, matrix_.size, grain, [&](Size begin, Size end, int) {
      vectorised([&] {
        Double4 total{};
        for (Size row = begin; row < end; ++row) {
          const Size at = space_.aggregates.positions[row];
          const Double4 result = carry(x + 4 * row) + load_as_double(&work_[4 * at]);
          total += result * load(b[row] + c);
          store(b[row] + c, result);
        }
        store(&parts[begin / grain * 4], total);
      });
    });
    Double4 total{};
    for (Size at = 0; at < size_of(parts); at += 4) total += load(&parts[at]);
    store(energies + c, total);
  }
}

}  // namespace isofactor
