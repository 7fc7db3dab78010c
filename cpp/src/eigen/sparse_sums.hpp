#pragma once

#include "isofactor/support/simd.hpp"

namespace isofactor {

struct Term {
  Index key;
  double weight;
  const double* values;
};

// Sums of short vectors under the few keys that occur, out of many that could.
template <int kVectors>
class SparseSums {
 public:
  static constexpr Size kLanes = 4 * kVectors;

  // While it is empty: the keys to come lie in [first, last].
  void expect(Size first, Size last) {
    first_ = first;
    if (size_of(is_used_) > last - first) return;
    is_used_.resize(last - first + 1, 0);
    keys_.resize(is_used_.size() + 1);
    sums_.resize(is_used_.size() * kLanes, 0.0);
  }

  Size size() const { return used_; }

  // Adds weight * values under the key, for each term_at(number below `count`).
  template <class TermAt>
  void add(Size count, const TermAt& term_at) {
    Index *is_used = is_used_.data(), *keys = keys_.data();
    double* sums = sums_.data();
    Size used = used_;
    const Size first = first_;
    for (Size at = 0; at < count; ++at) {  // No branch: whether a key is new cannot be predicted.
      const Term term = term_at(at);
      keys[used] = term.key;
      used += 1 - std::exchange(is_used[term.key - first], 1);
      double* sum = sums + (term.key - first) * kLanes;
      for (Size c = 0; c < kLanes; c += 4)
        store(sum + c, load(sum + c) + term.weight * load(term.values + c));
    }
    used_ = used;
  }

  // Calls action(key, sum) in the order in which the keys first occurred, and forgets them.
  template <class Action>
  void drain(const Action& action) {
    for (Size at = 0; at < used_; ++at) {
      double* sum = &sums_[(keys_[at] - first_) * kLanes];
      action(keys_[at], sum);
      is_used_[keys_[at] - first_] = 0;
      for (Size c = 0; c < kLanes; c += 4) store(sum + c, Double4{});
    }
    used_ = 0;
  }

 private:
  std::vector<Index> is_used_, keys_;
  std::vector<double> sums_;
  Size first_ = 0, used_ = 0;
};

}  // namespace isofactor
