find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)

trainyard_library(
  SOURCES client.cc credentials.cc election.cc exec_plugin.cc http_transport.cc kubeconfig.cc watcher.cc
          work_queue.cc
  USES common common/http
  LINKS OpenSSL::SSL spdlog::spdlog Threads::Threads)
