#pragma once

namespace ringside {

inline constexpr double kBytesPerMib = 1024 * 1024;

}  // namespace ringside
