#include "isofactor/images/transport.hpp"

#include <cmath>

namespace isofactor {
namespace {

constexpr double kPi = 3.14159265358979323846;

// The pixels of one image that have mass.
struct Object {
  std::vector<double> x, y;
  std::vector<double> masses;  // One for each channel of each pixel.
};

struct Scratch {
  Object object;
  std::vector<float> border;
  std::vector<double> histogram;
};

void find_ground(const Images& images, const float* image, std::vector<float>& border,
                 double* ground) {
  for (Size channel = 0; channel < images.channels; ++channel) {
    border.clear();
    for (Size row = 0; row < images.height; ++row) {
      const bool is_edge = row == 0 || row == images.height - 1;
      const Size step = is_edge ? 1 : std::max<Size>(images.width - 1, 1);
      for (Size column = 0; column < images.width; column += step)
        border.push_back(image[(row * images.width + column) * images.channels + channel]);
    }
    const auto middle = border.begin() + size_of(border) / 2;
    std::nth_element(border.begin(), middle, border.end());
    ground[channel] = *middle;
  }
}

// Returns the whole mass.
double find_object(const Images& images, const float* pixel, const Slicing& slicing,
                   const double* ground, Object& object, double* colour) {
  const Size channels = images.channels;
  object.x.clear(), object.y.clear(), object.masses.clear();
  std::fill_n(colour, channels, 0.0);
  double total = 0, weights = 0;
  for (Size row = 0; row < images.height; ++row) {
    for (Size column = 0; column < images.width; ++column, pixel += channels) {
      double distance = 0;
      for (Size c = 0; c < channels; ++c)
        distance = std::max(distance, std::abs(pixel[c] - ground[c]));
      if (!(distance > slicing.noise)) continue;
      const double mass = distance - slicing.noise;
      // The eighth power, so that blurred edges hardly count towards the colour.
      double weight = mass * mass;
      weight *= weight, weight *= weight;
      object.x.push_back(column - 0.5 * (images.width - 1));
      object.y.push_back(row - 0.5 * (images.height - 1));
      for (Size c = 0; c < channels; ++c) {
        const double own = std::max(std::abs(pixel[c] - ground[c]) - slicing.noise, 0.0);
        object.masses.push_back(own + slicing.sharing * mass);
        colour[c] += weight * pixel[c];
      }
      total += mass, weights += weight;
    }
  }
  for (Size c = 0; c < channels; ++c) colour[c] = weights > 0 ? colour[c] / weights : ground[c];
  return total;
}

// Bin b is a pixel wide and centred on b - reach. Each mass is split between its two nearest bins.
void project(const Object& object, Size channels, double angle, Size reach, double* histogram) {
  const double cosine = std::cos(angle), sine = std::sin(angle);
  for (Size at = 0; at < size_of(object.x); ++at) {
    const double place = object.x[at] * cosine + object.y[at] * sine + reach;
    const Size bin = static_cast<Size>(place);
    const double beyond = place - bin;
    for (Size c = 0; c < channels; ++c) {
      const double mass = object.masses[at * channels + c];
      histogram[bin * channels + c] += (1 - beyond) * mass;
      histogram[(bin + 1) * channels + c] += beyond * mass;
    }
  }
}

void find_quantiles(const double* histogram, Size stride, Size reach, Size levels, double* out) {
  double total = 0, below = 0;
  for (Size bin = 0; bin <= 2 * reach; ++bin) total += histogram[bin * stride];
  for (Size level = 0, bin = 0; level < levels; ++level) {
    const double wanted = total * (level + 0.5) / levels;
    while (bin < 2 * reach && below + histogram[bin * stride] <= wanted)
      below += histogram[bin++ * stride];
    out[level] = total > 0 ? bin - reach - 0.5 + (wanted - below) / histogram[bin * stride] : 0;
  }
}

}  // namespace

Transport sliced_transport(const Context& context, const Images& images, const Slicing& slicing) {
  const Size channels = images.channels, values = images.height * images.width * channels;
  const Size per_channel = slicing.directions * slicing.levels;
  const Size reach = static_cast<Size>(0.5 * std::hypot(images.height, images.width)) + 2;
  Transport found{Buffer<double>(images.count * channels * per_channel),
                  Buffer<double>(images.count * channels), Buffer<double>(images.count * channels),
                  Buffer<double>(images.count)};
  PerWorker<Scratch> scratches(context);

  parallel_for(context, images.count, grain_for(values), [&](Size begin, Size end, int worker) {
    auto& [object, border, histogram] = scratches.get(worker);
    for (Size at = begin; at < end; ++at) {
      const float* image = images.pixels + at * values;
      double* ground = &found.grounds[at * channels];
      find_ground(images, image, border, ground);
      found.masses[at] =
          find_object(images, image, slicing, ground, object, &found.colours[at * channels]);
      for (Size direction = 0; direction < slicing.directions; ++direction) {
        context.check();
        histogram.assign((2 * reach + 1) * channels, 0.0);
        project(object, channels, kPi * direction / slicing.directions, reach, histogram.data());
        for (Size c = 0; c < channels; ++c) {
          const Size first = (at * channels + c) * per_channel + direction * slicing.levels;
          find_quantiles(&histogram[c], channels, reach, slicing.levels, &found.quantiles[first]);
        }
      }
    }
  });
  return found;
}

}  // namespace isofactor
