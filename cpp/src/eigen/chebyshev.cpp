#include "chebyshev.hpp"

#include <cmath>

#include "isofactor/eigen/chebyshev_steps.hpp"
#include "isofactor/support/random.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

constexpr Size kLanes = 8;

}  // namespace

Chebyshev::Chebyshev(const Context& context, const CsrView& matrix, const double* diagonal)
    : context_(context),
      pattern_(matrix),
      scales_(matrix.size),
      values_(matrix.entries()),
      target_(matrix.size * kLanes),
      current_(target_.size()),
      previous_(target_.size()) {
  for (Size row = 0; row < matrix.size; ++row) scales_[row] = 1 / std::sqrt(diagonal[row]);
  parallel_for(context, matrix.size, grain_for(matrix.row_length()),
               [&](Size begin, Size end, int) {
                 for (Size row = begin; row < end; ++row) {
                   for (Size e = matrix.starts[row]; e < matrix.starts[row + 1]; ++e) {
                     values_[e] = matrix.values[e] * scales_[row] * scales_[matrix.columns[e]];
                   }
                 }
               });
  largest_ = estimate_largest_eigenvalue();
}

template <class Finish>
void Chebyshev::multiply(const Buffer<float>& in, const Finish& finish) const {
  parallel_for(
      context_, pattern_.size, grain_for(pattern_.row_length()), [&](Size begin, Size end, int) {
        vectorised_and_fused([&](auto arithmetic) {
          for (Size row = begin; row < end; ++row) {
            const auto add = [&](Carried<Float8>& sum, Size e) {
              arithmetic.add_product(sum, values_[e], carry(&in[pattern_.columns[e] * kLanes]));
            };
            Carried<Float8> sums[4] = {};
            Size e = pattern_.starts[row];
            const Size last = pattern_.starts[row + 1];
            for (; e + 4 <= last; e += 4) {
              for (int lane = 0; lane < 4; ++lane) add(sums[lane], e + lane);
            }
            for (; e < last; ++e) add(sums[0], e);
            finish(row, (sums[0] + sums[1]) + (sums[2] + sums[3]));
          }
        });
      });
}

// Power iteration from eight starts.
double Chebyshev::estimate_largest_eigenvalue() {
  for (Size at = 0; at < size_of(current_); ++at) current_[at] = random_signed(7, at);
  Float8 lengths{};
  for (int step = 0; step < ChebyshevSteps::kPowerSteps; ++step) {
    const Float8 shrink = 1 / (lengths + (step == 0 ? 1 : 1e-20f));
    multiply(current_,
             [&](Size row, Float8 image) { store(&previous_[row * kLanes], image * shrink); });
    current_.swap(previous_);
    for (Size lane = 0; lane < kLanes; ++lane) lengths[lane] = 0;
    for (Size at = 0; at < size_of(current_); at += kLanes)
      lengths += load(&current_[at]) * load(&current_[at]);
    for (Size lane = 0; lane < kLanes; ++lane) lengths[lane] = std::sqrt(lengths[lane]);
  }
  double largest = 1;  // The scaled diagonal is 1.
  for (Size lane = 0; lane < kLanes; ++lane) largest = std::max<double>(largest, lengths[lane]);
  return ChebyshevSteps::kMargin * largest;
}

void Chebyshev::apply(const Block& block) {
  const ChebyshevSteps recurrence(largest_);
  for (Size first = 0; first < block.width; first += kLanes) {
    const Size lanes = std::min(kLanes, block.width - first);
    double peaks[kLanes] = {};  // Residuals get too small for float unless they are rescaled.
    for (Size row = 0; row < block.rows; ++row) {
      for (Size c = 0; c < lanes; ++c)
        peaks[c] = std::max(peaks[c], std::abs(block[row][first + c]) * scales_[row]);
    }
    for (Size row = 0; row < block.rows; ++row) {
      for (Size c = 0; c < kLanes; ++c) {
        const Size at = row * kLanes + c;
        target_[at] = peaks[c] > 0 ? block[row][first + c] * scales_[row] / peaks[c] : 0;
        current_[at] = target_[at] / recurrence.centre;
        previous_[at] = 0;
      }
    }
    for (const ChebyshevSteps::Step& step : recurrence.steps) {
      const float momentum = step.momentum, gain = step.gain;
      multiply(current_, [&](Size row, Float8 image) {
        const Size at = row * kLanes;
        const Float8 now = load(&current_[at]);
        store(&previous_[at],
              now + momentum * (now - load(&previous_[at])) + gain * (load(&target_[at]) - image));
      });
      current_.swap(previous_);
    }
    for (Size row = 0; row < block.rows; ++row) {
      for (Size c = 0; c < lanes; ++c)
        block[row][first + c] = current_[row * kLanes + c] * scales_[row];
    }
  }
}

}  // namespace isofactor
