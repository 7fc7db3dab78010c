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

  explicit SparseSums(Size keys) : slots_(keys, 0) {}

  Size size() const { return used_; }

  // Adds weight * values under the key, for each term_at(number below `count`).
  template <class TermAt>
  void add(Size count, const TermAt& term_at) {
    if (size_of(keys_) <= used_ + count) {
      keys_.resize(2 * (used_ + count + 1));
      sums_.resize(keys_.size() * kLanes, 0.0);
    }
    Index *slots = slots_.data(), *keys = keys_.data(), used = used_;
    double* sums = sums_.data();
    for (Size at = 0; at < count; ++at) {  // No branch: whether a key is new cannot be predicted.
      const Term term = term_at(at);
      const Index is_new = slots[term.key] == 0;
      keys[used] = term.key;
      used += is_new;
      double* sum = sums + ((slots[term.key] |= used & -is_new) - 1) * kLanes;
      for (Size c = 0; c < kLanes; c += 4)
        store(sum + c, load(sum + c) + term.weight * load(term.values + c));
    }
    used_ = used;
  }

  // Calls action(key, sum) in the order in which the keys first occurred, and forgets them.
  template <class Action>
  void drain(const Action& action) {
    for (Size at = 0; at < used_; ++at) {
      action(keys_[at], &sums_[at * kLanes]);
      slots_[keys_[at]] = 0;
      for (Size c = 0; c < kLanes; c += 4) store(&sums_[at * kLanes + c], Double4{});
    }
    used_ = 0;
  }

 private:
  Buffer<Index> slots_;  // One more than each key's place, or 0.
  std::vector<Index> keys_;
  std::vector<double> sums_;
  Index used_ = 0;
};

}  // namespace isofactor
