#include <Eigen/Core>

#include "isofactor/local/tangents.hpp"
#include "isofactor/support/blas.hpp"

namespace isofactor {

Buffer<double> patch_variances(const Context& context, const Rows& rows,
                               Table<const Index> members) {
  const Size size = members.columns, count = std::min(size, rows.width);
  Buffer<double> variances(members.rows * count);
  parallel_for(
      context, members.rows, grain_for(count * size * rows.width), [&](Size begin, Size end, int) {
        Eigen::MatrixXd patch(rows.width, size), scatter(count, count);
        for (Size at = begin; at < end; ++at) {
          for (Size a = 0; a < size; ++a) rows.read(members[at][a], patch.col(a).data());
          patch.colwise() -= patch.rowwise().mean().eval();
          blas::syrk(size < rows.width ? 'T' : 'N', count, std::max(size, rows.width), 1.0 / size,
                     patch.data(), rows.width, 0, scatter.data(), count);
          double* out = variances.data() + at * count;
          blas::eigenpairs(count, scatter.data(), count, 0, count, out, nullptr);
          std::reverse(out, out + count);
          std::for_each(out, out + count, [](double& value) { value = std::max(value, 0.0); });
        }
      });
  return variances;
}

}  // namespace isofactor
