#pragma once

#include "isofactor/sparse/csr.hpp"

namespace isofactor {

// The edges of a connected neighbour graph, for the Hodge decomposition of an angle. A flow has a
// value for each edge, from its lower point to its higher one.
class Edges {
 public:
  // `graph` joins the points that either lists the other in `neighbors`.
  Edges(const CsrView& graph, Table<const Index> neighbors);

  Size points() const { return size_of(starts_) - 1; }
  Size count() const { return size_of(tails_); }

  // The angles' steps, the short way round.
  Buffer<double> flow_of(const double* angles) const;
  // Whether the steps add up to a whole turn round some cycle.
  bool winds(const double* angles) const;
  // The potential whose gradient is nearest to the flow, by conjugate gradients; and what is left.
  std::pair<Buffer<double>, Buffer<double>> decompose(const Context& context, const double* flow,
                                                      double tolerance, Size most_iterations) const;
  // The share of the energy on the top one in `one_in` of the mutual edges.
  double concentration(const double* flow, Size one_in) const;
  // How many mutual edges cross each of `cuts` equally spaced angles, from -π.
  Buffer<Index> crossings(const double* angles, const double* flow, Size cuts) const;
  // Complex waves, point by wave, after some rounds of unit modulus and then two averagings over
  // each point and its neighbours. The result has the real and then the imaginary parts, each wave
  // by point.
  Buffer<float> relaxed(const Context& context, Table<const double> real, const double* imaginary,
                        Size rounds) const;

 private:
  // With the point itself, which the graph stores at no distance.
  double degree(Size point) const { return starts_[point + 1] - starts_[point]; }

  Buffer<Index> starts_, columns_, tails_, heads_;
  Buffer<Index> mutual_;          // The edges whose ends list each other.
  Buffer<Index> order_, parent_;  // Of a spanning tree, parents first.
};

}  // namespace isofactor
