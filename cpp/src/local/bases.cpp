#include "isofactor/local/gram_schmidt.hpp"
#include "isofactor/local/tangents.hpp"

namespace isofactor {

// An axis is the sum of the members, weighted by their coordinates along it. Those sum to zero, so
// the members may be measured from the first, which is exact even far from the origin.
Buffer<double> tangent_bases(const Context& context, const Rows& rows, Table<const Index> members,
                             const double* coordinates, Size dimension) {
  const Size size = members.columns, width = rows.width;
  Buffer<double> bases(members.rows * dimension * width, 0.0);
  parallel_for(context, members.rows, grain_for(size * dimension * width),
               [&](Size begin, Size end, int) {
                 Buffer<double> origin(width), step(width), scales(dimension);
                 vectorised([&] {
                   for (Size patch = begin; patch < end; ++patch) {
                     const double* along = coordinates + patch * dimension * size;
                     double* basis = &bases[patch * dimension * width];
                     for (Size axis = 0; axis < dimension; ++axis) {
                       const double squared = dot(along + axis * size, along + axis * size, size);
                       scales[axis] = squared > 1e-300 ? 1 / squared : 0;
                     }
                     rows.read(members[patch][0], origin.data());
                     for (Size a = 1; a < size; ++a) {
                       rows.read(members[patch][a], step.data());
                       add_scaled(step.data(), -1.0, origin.data(), width);
                       for (Size axis = 0; axis < dimension; ++axis)
                         add_scaled(basis + axis * width, along[axis * size + a] * scales[axis],
                                    step.data(), width);
                     }
                     for (Size axis = 0; axis < dimension; ++axis)
                       orthonormalise_column(basis, axis, width);
                   }
                 });
               });
  return bases;
}

}  // namespace isofactor
