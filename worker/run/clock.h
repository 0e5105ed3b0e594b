#pragma once

#include <chrono>

namespace trainyard::run {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;

inline constexpr Time kNever = Time::max();

}  // namespace trainyard::run
