#include <cmath>

#include "convert.hpp"
#include "isofactor/images/transport.hpp"

namespace isofactor::bindings {
namespace {

py::tuple transport(const Array<float>& pixels, Size directions, Size levels, double noise,
                    double sharing, int threads) {
  require(
      pixels.ndim() == 4 && pixels.shape(1) >= 1 && pixels.shape(2) >= 1 && pixels.shape(3) >= 1,
      "expected images of the shape (n, height, width, channels)");
  require(std::all_of(pixels.data(), pixels.data() + pixels.size(),
                      [](float value) { return std::isfinite(value); }),
          "the pixels must be finite");
  require(std::min(directions, levels) >= 1 && std::max(directions, levels) <= 1024,
          "expected from 1 to 1024 directions and levels");
  require(noise >= 0 && sharing >= 0, "the noise and the sharing must not be negative");
  const Images images{pixels.data(), pixels.shape(0), pixels.shape(1), pixels.shape(2),
                      pixels.shape(3)};
  Transport found = run(threads, [&](const Context& context) {
    return sliced_transport(context, images, {directions, levels, noise, sharing});
  });
  const Size n = images.count, channels = images.channels;
  return py::make_tuple(to_numpy(std::move(found.quantiles), {n, channels, directions, levels}),
                        to_numpy(std::move(found.grounds), {n, channels}),
                        to_numpy(std::move(found.colours), {n, channels}),
                        to_numpy(std::move(found.masses)));
}

}  // namespace

void bind_images(py::module_& module) {
  module.def("sliced_transport", &transport, "pixels"_a, "directions"_a, "levels"_a, "noise"_a,
             "sharing"_a, "threads"_a);
}

}  // namespace isofactor::bindings
