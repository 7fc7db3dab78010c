#pragma once

#include "isofactor/support/parallel.hpp"

// Sliced optimal transport (Rabin, Peyré, Delon and Bernot 2011). On a line, the Wasserstein
// distance between two masses is the Euclidean distance between their quantile functions. A shift
// adds a constant to the quantiles and a scaling multiplies them, so over evenly spread directions
// the two shifts and the scaling are straight lines at right angles.
namespace isofactor {

// In C order, with the channels last.
struct Images {
  const float* pixels;
  Size count, height, width, channels;
};

struct Slicing {
  Size directions;  // Spread evenly over half a turn, from the x axis.
  Size levels;      // The quantiles are at (i + 1/2) / levels.
  double noise;     // A pixel this near the ground has no mass.
  double sharing;   // The share of a pixel's whole mass that each channel gets besides its own.
};

struct Transport {
  Buffer<double> quantiles;  // (count, channels, directions, levels), in pixels from the centre.
  Buffer<double> grounds;    // (count, channels): the median of the border.
  Buffer<double> colours;    // (count, channels): where the image differs most from its ground.
  Buffer<double> masses;     // (count). An image with none has zeros for its quantiles.
};

// A pixel's mass is its distance from the ground, so objects may be light or dark.
Transport sliced_transport(const Context& context, const Images& images, const Slicing& slicing);

}  // namespace isofactor
