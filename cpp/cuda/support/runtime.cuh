#pragma once

#include <cuda_runtime.h>

#include "support/runtime.hpp"

namespace isofactor::gpu {

void check(cudaError_t status, const char* job);
int attribute(cudaDeviceAttr which, int ordinal);
cudaStream_t current_stream();

}  // namespace isofactor::gpu
