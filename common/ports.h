#pragma once

namespace trainyard {

// A TCP port that nothing listens on at this moment. Throws std::system_error.
int freePort();

}  // namespace trainyard
