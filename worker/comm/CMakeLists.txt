# Debian's CMake package for Gloo names libraries that it does not depend on.
find_library(GLOO_LIBRARY gloo REQUIRED)

trainyard_library(SOURCES gloo.cc rendezvous.cc shared_sum.cc socket.cc stop_agreement.cc store.cc store_server.cc
                          world.cc
                  USES common worker/backend LINKS ${GLOO_LIBRARY} Threads::Threads)
set_source_files_properties(gloo.cc shared_sum.cc PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
