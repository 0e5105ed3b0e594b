trainyard_library(
  SOURCES cause.cc conditions.cc lifecycle.cc member.cc progress.cc waiting.cc
  USES common operator/api worker/protocol)
