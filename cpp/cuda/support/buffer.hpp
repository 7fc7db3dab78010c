#pragma once

#include <algorithm>
#include <memory>

#include "support/device.hpp"

namespace isofactor::gpu {

// An array in the current device's memory. Its values start unset. It may be destroyed anywhere,
// even while kernels that use it are still queued.
template <class T>
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  explicit DeviceBuffer(Size size)
      : data_(static_cast<T*>(allocate(bytes(size))), Release{current_ordinal()}), size_(size) {}
  DeviceBuffer(const T* values, Size size) : DeviceBuffer(size) { upload(values, size); }

  template <class Allocator>
  explicit DeviceBuffer(const std::vector<T, Allocator>& values)
      : DeviceBuffer(values.data(), size_of(values)) {}

  static DeviceBuffer zeros(Size size) {
    DeviceBuffer buffer(size);
    clear(buffer.data(), bytes(size));
    return buffer;
  }

  T* data() const { return data_.get(); }
  Size size() const { return size_; }
  int ordinal() const { return data_.get_deleter().ordinal; }

  // Makes room for at least this many values. Those that were there may be lost.
  T* reserve(Size size) {
    if (size > size_) {
      *this = DeviceBuffer();
      *this = DeviceBuffer(size);
    }
    return data();
  }

  void upload(const T* values, Size size, int threads = 1) {
    copy_to_device(data(), values, bytes(size), threads);
  }
  void download(T* values, Size size) const { copy_to_host(values, data(), bytes(size)); }

  Buffer<T> download() const {
    Buffer<T> values(size_);
    download(values.data(), size_);
    return values;
  }

 private:
  struct Release {
    void operator()(T* data) const { release(ordinal, data); }
    int ordinal;
  };

  // A size whose bytes cannot be counted asks for more than any device has.
  static std::size_t bytes(Size size) { return std::min(size, Size{1} << 56) * sizeof(T); }

  std::unique_ptr<T, Release> data_;
  Size size_ = 0;
};

// How many of `count` items to work on at once, within the budget and half the free memory.
inline Size batch_size(Size count, Size item_bytes, Size budget_bytes) {
  const Size bytes = std::min<Size>(budget_bytes, free_bytes() / 2);
  return std::clamp<Size>(bytes / item_bytes, 1, std::max<Size>(count, 1));
}

}  // namespace isofactor::gpu
