find_package(OpenMP REQUIRED COMPONENTS CXX)
# Debian's CMake package for oneDNN wants the OpenCL headers, which nothing here needs.
find_library(DNNL_LIBRARY dnnl REQUIRED)

trainyard_library(SOURCES cpu_backend.cc loops.cc threads.cc USES common worker/backend)
target_link_libraries(worker_backend_cpu PRIVATE ${DNNL_LIBRARY} OpenMP::OpenMP_CXX)
# GCC turns a comparison of floats into a vector select only when it may not trap.
set_source_files_properties(loops.cc PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
