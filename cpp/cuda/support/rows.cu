#include "support/launch.cuh"
#include "support/rows.hpp"

namespace isofactor::gpu {
namespace {

// The group that holds an entry, where group g is starts[g] up to starts[g + 1].
__device__ Size group_of(Size entry, const Index* starts, Size groups) {
  Size low = 0, high = groups;
  while (high - low > 1) {
    const Size middle = (low + high) / 2;
    (starts[middle] <= entry ? low : high) = middle;
  }
  return low;
}

template <class T>
__global__ void spread_dense(const T* values, Size count, Size width, Size stride, T* out) {
  const Size at = item_number();
  if (at < count) out[at / width * stride + at % width] = values[at];
}

// `values` and `columns` hold `count` entries of the whole matrix, from `first`.
template <class T>
__global__ void spread_sparse(const T* values, const Index* columns, Size first, Size count,
                              const Index* starts, Size rows, Size stride, T* out) {
  const Size at = item_number();
  if (at < count) out[group_of(first + at, starts, rows) * stride + columns[at]] = values[at];
}

template <class T>
void upload_dense(const Context& context, const Rows& rows, Size stride, Size budget, T* out) {
  const T* values = static_cast<const T*>(rows.values);
  const Size batch = batch_size(rows.count, rows.width * sizeof(T), budget);
  DeviceBuffer<T> staged;
  for (Size first = 0; first < rows.count; first += batch) {
    context.check();
    const Size count = std::min(batch, rows.count - first) * rows.width;
    if (rows.width == stride) {
      copy_to_device(out + first * stride, values + first * stride, count * sizeof(T),
                     context.threads());
      continue;
    }
    staged.reserve(count);
    staged.upload(values + first * rows.width, count, context.threads());
    launch_each(spread_dense<T>, count, staged.data(), count, rows.width, stride,
                out + first * stride);
  }
}

template <class T>
void upload_sparse(const Context& context, const Rows& rows, Size stride, Size budget, T* out) {
  const DeviceBuffer<Index> starts(rows.starts, rows.count + 1);
  const Size entries = rows.starts[rows.count];
  const Size batch = batch_size(entries, sizeof(T) + sizeof(Index), budget);
  DeviceBuffer<T> values(batch);
  DeviceBuffer<Index> columns(batch);
  for (Size first = rows.starts[0]; first < entries; first += batch) {
    context.check();
    const Size count = std::min(batch, entries - first);
    values.upload(static_cast<const T*>(rows.values) + first, count);
    columns.upload(rows.columns + first, count);
    launch_each(spread_sparse<T>, count, values.data(), columns.data(), first, count, starts.data(),
                rows.count, stride, out);
  }
}

template <class T>
auto upload(const Context& context, const Rows& rows, Size stride, Size budget) {
  auto out = std::make_shared<DeviceBuffer<T>>(DeviceBuffer<T>::zeros(rows.count * stride));
  (rows.sparse() ? upload_sparse<T> : upload_dense<T>)(context, rows, stride, budget, out->data());
  return out;
}

}  // namespace

DeviceRows::DeviceRows(const Context& context, const Rows& rows, Size budget_bytes)
    : ordinal(current_ordinal()),
      count(rows.count),
      stored_count(rows.count),
      width(rows.width),
      stride(round_up(rows.width, kLanes)),
      single_precision(rows.single_precision),
      was_sparse(rows.sparse()) {
  require(!rows.selection && width >= 1, "rows must be uploaded whole, and selected afterwards");
  if (single_precision) {
    floats = upload<float>(context, rows, stride, budget_bytes);
  } else {
    doubles = upload<double>(context, rows, stride, budget_bytes);
  }
}

DeviceRows DeviceRows::select(const Index* chosen, Size chosen_count) const {
  DeviceRows some = *this;
  some.count = chosen_count;
  some.selection = std::make_shared<DeviceBuffer<Index>>(chosen, chosen_count);
  return some;
}

}  // namespace isofactor::gpu
