// The warp-wide matrix instructions, as the PTX manual defines them.
#pragma once

#include <cstdint>

#include "tests/emulator/block.h"

namespace trainyard::emulator {

// ldmatrix.sync.aligned.m8n8.x4{.trans}.shared.b16
void ldmatrix(std::uint32_t (&registers)[4], const void* address, bool transposed, const Site& site);

// mma.sync.aligned.m16n8k16.row.col.f32.{f16.f16, bf16.bf16}.f32, with D in place of C.
void mma(float (&c)[4], const std::uint32_t (&a)[4], const std::uint32_t (&b)[2], bool bfloat, const Site& site);

}  // namespace trainyard::emulator
