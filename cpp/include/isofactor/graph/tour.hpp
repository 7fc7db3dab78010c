#pragma once

#include "isofactor/support/parallel.hpp"

namespace isofactor {

// A short closed tour of a few hundred points at most, from their symmetric distances.
Buffer<Index> short_tour(const Context& context, Table<const double> distances, std::uint64_t seed);

}  // namespace isofactor
