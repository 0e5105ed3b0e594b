find_package(CLI11 REQUIRED)
# The CMake package of prometheus-cpp wants the headers of a web server and a client.
find_library(PROMETHEUS_LIBRARY prometheus-cpp-core REQUIRED)
find_library(PROMETHEUS_PULL_LIBRARY prometheus-cpp-pull REQUIRED)

trainyard_library(
  SOURCES
    # The process
    controller.cc leader.cc loop.cc records.cc stop_signal.cc
    # What it tells of itself
    job_metrics.cc logging.cc telemetry.cc
    # The channel to the pods
    authenticator.cc certificates.cc channel.cc connection_limits.cc exchange.cc rate_limiter.cc report_endpoint.cc
    # Jobs
    groups.cc observer.cc reconciler.cc registrar.cc writer.cc
    # Models
    endpoint_reconciler.cc package_reconciler.cc
  APART https_server.cc
  USES common common/http operator/api operator/kube operator/lifecycle operator/models operator/plan worker/protocol
  LINKS CLI11::CLI11 ${PROMETHEUS_PULL_LIBRARY} ${PROMETHEUS_LIBRARY})
trainyard_program(trainyard-operator main.cc)
