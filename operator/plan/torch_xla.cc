#include "operator/plan/torch_xla.h"

#include "common/text.h"
#include "operator/plan/plain.h"
#include "worker/sagemaker/contract.h"

namespace trainyard::plan {

using std::to_string;

Words torchXlaLine(const Launch& launch) {
  Words python{"python", "-m", "torch_xla.distributed.xla_spawn", "--num_gpus", to_string(launch.processes)};
  // Its argparse would swallow a `--` that comes straight after the script's name.
  if (!launch.script.args.empty() && launch.script.args.front() == "--") python.emplace_back("--");
  return plainLine(launch.script, python);
}

Variables torchXlaVariables(const Launch& launch) {
  const int nodes = launch.job.spec.nodes;
  Words workers;
  for (int node = 0; node < nodes; ++node) {
    workers.push_back("localservice:" + to_string(node) + ";" + sagemaker::hostName(node) + ":43857");
  }
  // The compiler's images are frozen, with an EFA plugin from the time when NCCL_PROTO was needed.
  Variables variables{{"NCCL_DEBUG", "info"},
                      {"NCCL_PROTO", "simple"},
                      {"GPU_NUM_DEVICES", to_string(launch.processes)},
                      {"OFI_NCCL_NIC_DUP_CONNS", to_string(launch.processes)},
                      {"XRT_HOST_ORDINAL", to_string(launch.nodeRank)},
                      {"XRT_SHARD_WORLD_SIZE", to_string(nodes)},
                      {"XRT_WORKERS", join(workers, "|")}};
  if (nodes > 1) variables["XRT_MESH_SERVICE_ADDRESS"] = sagemaker::hostName(0) + ":53957";
  return variables;
}

}  // namespace trainyard::plan
