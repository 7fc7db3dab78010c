#pragma once

#include "isofactor/embed.hpp"
#include "isofactor/support/rows.hpp"

// The stages trust their arguments, so all that a caller of embed() gives is checked here.
namespace isofactor {

Rows checked_rows(const Context& context, const Samples& samples);

void check_options(const EmbedOptions& options, const Rows& distinct);

}  // namespace isofactor
