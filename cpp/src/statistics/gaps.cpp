// With G for the rows of V at the gaps, and c = V' x over the known columns, the guesses are
// (I - G G')^-1 G c, which is also G (I - G' G)^-1 c. Whichever system is smaller is solved.

#include "isofactor/statistics/gaps.hpp"

#include <cmath>

#include "isofactor/support/blas.hpp"
#include "isofactor/support/errors.hpp"
#include "isofactor/support/small_solve.hpp"

namespace isofactor {
namespace {

class Filler {
 public:
  explicit Filler(Table<const double> axes) : axes_(axes), rank_(axes.columns) {}

  void fill(double* row) {
    gaps_.clear();
    gathered_.clear();
    for (Size c = 0; c < axes_.rows; ++c) {
      if (!std::isnan(row[c])) continue;
      gaps_.push_back(c);
      gathered_.insert(gathered_.end(), axes_[c], axes_[c] + rank_);
    }
    const Size count = size_of(gaps_);
    if (count == 0) return;
    code_.assign(rank_, 0.0);
    for (Size c = 0; c < axes_.rows; ++c) {
      if (!std::isnan(row[c])) add_scaled(code_.data(), row[c], axes_[c], rank_);
    }
    if (count >= rank_) solve('N', rank_, count, code_.data());
    guesses_.resize(count);
    for (Size g = 0; g < count; ++g) guesses_[g] = dot(axes_[gaps_[g]], code_.data(), rank_);
    if (count < rank_) solve('T', count, rank_, guesses_.data());
    for (Size g = 0; g < count; ++g) row[gaps_[g]] = guesses_[g];
  }

 private:
  void solve(char side, Size size, Size depth, double* b) {
    const Size stride = round_up(size, 4);
    system_.assign(size * stride, 0.0);
    blas::syrk(side, size, depth, -1, gathered_.data(), rank_, 0, system_.data(), stride);
    for (Size i = 0; i < size; ++i) system_[i * stride + i] += 1;
    require(solve_definite(system_.data(), size, stride, b), "the axes must be shorter than 1");
  }

  const Table<const double> axes_;
  const Size rank_;
  std::vector<Size> gaps_;
  std::vector<double> gathered_, code_, guesses_, system_;
};

}  // namespace

Buffer<double> conditional_means(const Context& context, Table<const double> rows,
                                 Table<const double> axes) {
  require(rows.columns == axes.rows, "the axes must have a row for each column");
  Buffer<double> filled(rows.data, rows.data + rows.rows * rows.columns);
  const Size grain = grain_for(rows.columns * axes.columns / 8);
  parallel_for(context, rows.rows, grain, [&](Size begin, Size end, int) {
    Filler filler(axes);
    vectorised([&] {
      for (Size row = begin; row < end; ++row) filler.fill(&filled[row * rows.columns]);
    });
  });
  return filled;
}

}  // namespace isofactor
