#pragma once

#include <Eigen/Core>

#include "isofactor/support/parallel.hpp"

namespace isofactor {

// Some columns of a tall row-major array.
struct Block {
  double* data;
  Size rows, width, stride;

  double* operator[](Size row) const { return data + row * stride; }
  Block columns(Size first, Size count) const { return {data + first, rows, count, stride}; }
};

// a'b, summed in an order that does not depend on the thread count.
Eigen::MatrixXd inner_products(const Context& context, const Block& a, const Block& b);

// out = in * weights, where `out` may be among the columns of `in`.
void combine(const Context& context, const Block& in, const Eigen::MatrixXd& weights,
             const Block& out);

}  // namespace isofactor
