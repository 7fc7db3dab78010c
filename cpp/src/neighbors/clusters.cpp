#include "clusters.hpp"

#include <cmath>

#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

// Keys each row by its position along the rows' main axis, estimated from a few of them.
void key_by_main_axis(const Context& context, const Rows& rows, double scale,
                      Bisection::Keyed* keyed, Size count) {
  const Size width = rows.width, samples = std::min<Size>(count, 32);
  std::vector<double> sample(samples * width), mean(width, 0.0), axis(width), next(width);
  for (Size s = 0; s < samples; ++s) rows.read(keyed[s * count / samples].row, &sample[s * width]);
  vectorised([&] {
    for (double& value : sample) value *= scale;
    for (Size s = 0; s < samples; ++s)
      add_scaled(&mean[0], 1.0 / samples, &sample[s * width], width);
    for (Size s = 0; s < samples; ++s) add_scaled(&sample[s * width], -1.0, &mean[0], width);
    std::copy_n(sample.begin(), width, axis.begin());
    for (int power_step = 0; power_step < 4; ++power_step) {
      std::fill(next.begin(), next.end(), 0.0);
      for (Size s = 0; s < samples; ++s) {
        add_scaled(&next[0], dot(&sample[s * width], &axis[0], width), &sample[s * width], width);
      }
      const double length = std::sqrt(dot(&next[0], &next[0], width));
      if (!(length > 0)) break;
      for (Size c = 0; c < width; ++c) axis[c] = next[c] / length;
    }
  });
  parallel_for(context.limited_to(1), count, grain_for(width), [&](Size begin, Size end, int) {
    vectorised([&] {
      for (Size at = begin; at < end; ++at) {
        rows.for_each_entry(keyed[at].row, [&](Size c, double value) { next[c] = value; });
        keyed[at].key = dot(&next[0], &axis[0], width);
      }
    });
  });
}

}  // namespace

Clusters::Clusters(const Context& context, const Rows& rows, Size smallest, double scale)
    : width(rows.width),
      tree(
          context, rows.count, smallest,
          [&](Size, Bisection::Keyed* keyed, Size size) {
            key_by_main_axis(context, rows, scale, keyed, size);
          },
          [](Size, double) {}),
      centres(count() * width, 0.0),
      radii(count(), 0.0),
      offsets(rows.count * width),
      squared_offsets(rows.count) {
  parallel_tasks(context, count(), [&](Size cluster, int) {
    double* middle = &centres[cluster * width];
    std::vector<double> row(width);
    vectorised([&] {
      for (Size at = start(cluster); at < start(cluster + 1); ++at) {
        rows.read(tree.order[at], row.data());
        add_scaled(middle, scale / size(cluster), row.data(), width);
      }
      for (Size at = start(cluster); at < start(cluster + 1); ++at) {
        rows.read(tree.order[at], row.data());
        for (Size c = 0; c < width; ++c) row[c] = row[c] * scale - middle[c];
        std::copy(row.begin(), row.end(), &offsets[at * width]);
        const double squared = dot(row.data(), row.data(), width);
        squared_offsets[at] = squared;
        radii[cluster] = std::max(radii[cluster], std::sqrt(squared));
      }
    });
  });
}

}  // namespace isofactor
