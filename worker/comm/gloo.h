#pragma once

#include <memory>

#include "worker/comm/collectives.h"
#include "worker/comm/rendezvous.h"

namespace trainyard::comm {

// Collectives over TCP for the CPU backend. Makes the process ignore SIGPIPE, which a peer's death would raise.
// Closing resets the connections, so pass a barrier of the rendezvous first. Throws PeerLost.
std::unique_ptr<Collectives> connectGloo(Rendezvous& rendezvous, const Group& group);

}  // namespace trainyard::comm
