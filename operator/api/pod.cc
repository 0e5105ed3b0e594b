#include "operator/api/pod.h"

#include "common/json_fields.h"
#include "common/text.h"
#include "operator/api/names.h"

namespace trainyard::api {
namespace {

using nlohmann::json;

std::string reasonAndMessage(const json& object) {
  const std::string reason = textAt(object, "reason");
  const std::string message = textAt(object, "message");
  return reason.empty() || message.empty() ? reason + message : reason + ": " + message;
}

std::string needsOf(const json& spec) {
  std::vector<std::string> devices;
  for (const json& container : member(spec, "containers")) {
    for (const auto& [resource, amount] : member(container, "resources", "limits").items()) {
      if (isDevice(resource)) devices.push_back(amount.get<std::string>() + " " + resource);
    }
  }
  const std::string type = textAt(spec, "nodeSelector", kInstanceTypeLabel);
  return (type.empty() ? "a node" : "a " + type + " node") + (devices.empty() ? "" : " with " + join(devices, " and "));
}

ContainerExit exitOf(const json& container) {
  const json& terminated = member(container, "state", "terminated");
  return {.container = textAt(container, "name"),
          .code = terminated.value("exitCode", 0),
          .reason = textAt(terminated, "reason"),
          .message = textAt(terminated, "message")};
}

void readContainers(const json& status, Pod& pod) {
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const json& container : member(status, list)) {
      const json& state = member(container, "state");
      const std::string waiting = textAt(state, "waiting", "reason");
      if (pod.obstacle.empty() && waiting != "PodInitializing" && waiting != "ContainerCreating") {
        pod.obstacle = reasonAndMessage(member(state, "waiting"));
      }
      const bool trainer = textAt(container, "name") == kTrainerContainer;
      if (trainer) pod.runningSince = parseTime(textAt(state, "running", "startedAt"));
      if (!state.contains("terminated")) continue;
      const ContainerExit exit = exitOf(container);
      if (trainer || (pod.terminal && exit.code != 0 && !pod.exit)) pod.exit = exit;
    }
  }
}

}  // namespace

Pod parsePod(const json& object) {
  const json& metadata = member(object, "metadata");
  const json& status = member(object, "status");
  Pod pod;
  pod.name = textAt(metadata, "name");
  pod.uid = textAt(metadata, "uid");
  for (const json& owner : member(metadata, "ownerReferences")) {
    if (textAt(owner, "kind") != kKind || !owner.value("controller", false)) continue;
    pod.ownerUid = textAt(owner, "uid");
    pod.ownerName = textAt(owner, "name");
  }
  pod.channel = channelFingerprint(textAt(metadata, "annotations", kAddressAnnotation),
                                   textAt(metadata, "annotations", kAuthorityAnnotation));
  pod.deletionDeadline = parseTime(textAt(metadata, "deletionTimestamp"));
  pod.node = textAt(object, "spec", "nodeName");
  pod.ip = textAt(status, "podIP");
  for (const json& condition : member(status, "conditions")) {
    const std::string type = textAt(condition, "type");
    const bool holds = textAt(condition, "status") == "True";
    if (type == "DisruptionTarget" && holds) pod.disruption = reasonAndMessage(condition);
    if (type == "PodScheduled" && holds) pod.scheduledAt = parseTime(textAt(condition, "lastTransitionTime"));
    if (type == "PodScheduled" && !holds) {
      pod.unschedulable = textAt(condition, "message");
      pod.needs = needsOf(member(object, "spec"));
    }
  }
  const std::string phase = textAt(status, "phase");
  pod.terminal = phase == "Succeeded" || phase == "Failed";
  if (pod.terminal) pod.verdict = reasonAndMessage(status);
  // The kubelet also says Evicted under node pressure, but then marks a disruption, or refuses a pod that never ran.
  const bool overStorage =
      pod.verdict.starts_with("Evicted") && pod.disruption.empty() && pod.verdict.find("exceed") != std::string::npos;
  pod.overLimit = overStorage || pod.verdict.starts_with("DeadlineExceeded");
  readContainers(status, pod);
  return pod;
}

std::size_t channelFingerprint(const std::string& address, const std::string& authority) {
  return std::hash<std::string>()(address + authority);
}

}  // namespace trainyard::api
