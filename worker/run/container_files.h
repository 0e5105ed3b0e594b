// The folders and files that a SageMaker program finds in its container.
#pragma once

#include "worker/protocol/setup.h"
#include "worker/run/flags.h"
#include "worker/sagemaker/container.h"

namespace trainyard::run {

sagemaker::Machine describeMachine(const Environment& environment, const std::string& codeFolder);

// Makes the folders under the root, as far as they can be made, and writes the files. Throws if it cannot write one.
void writeLayout(const protocol::Setup& setup, const sagemaker::Container& container);

// Makes algo-1, algo-2 and so on the names of `peers`, and those like `masterName`, which DNS learns only later. Throws
// if it cannot.
void writeHostNames(const std::string& hostsFile, const Words& peers, const std::string& masterName);

// The text of a hosts file with those names, and none of an earlier attempt. Pure.
std::string withHostNames(const std::string& hosts, const Words& peers, const std::string& masterName);

// The interface of the default route, given the text of /proc/net/route. Pure.
std::string defaultInterface(const std::string& routes);

}  // namespace trainyard::run
