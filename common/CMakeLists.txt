trainyard_library(
  SOURCES base64.cc environment.cc files.cc ports.cc text.cc time.cc utf16.cc
  APART yaml.cc  # which the static trainyard-run does without
  LINKS nlohmann_json::nlohmann_json yaml-cpp)
