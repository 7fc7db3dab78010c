#pragma once

#include "isofactor/eigen/coarse_space.hpp"
#include "isofactor/sparse/cholesky.hpp"

namespace isofactor {

// Sets fine = P coarse, on the host.
void prolong(const Context& context, const Prolongator& prolongator, const double* coarse,
             const Block& fine);

class HostCycle final : public CycleKernels {
 public:
  HostCycle(const Context& context, const CsrView& matrix, const CoarseSpace& space,
            const Cholesky& factor, Size width);

  void apply(const Block& b) override;
  const double* energies() const override { return energies_.data(); }

 private:
  // The halves of a cycle, before and after the coarse solve.
  void descend(const Block& b, double* coarse);
  void ascend(const double* coarse, const Block& b, double* energies);
  void sweep(bool forward, float* values) const;
  void restrict_work(double* coarse) const;
  template <class Action>
  void for_each_row(Size cost, const Action& action) const;
  float* kept(Size column) { return &kept_[column * matrix_.size]; }

  const Context& context_;
  CsrView matrix_;
  const CoarseSpace& space_;
  const Cholesky& factor_;
  Size width_;
  // The columns go four at a time. In float they are in the order of the positions.
  Buffer<float> kept_, work_;
  Buffer<double> solution_, coarse_, energies_;
};

}  // namespace isofactor
