# The CUDA backend's own source, compiled for the host. include/ takes the place of the toolkit, which is not needed.
include(${PROJECT_SOURCE_DIR}/worker/backend/cuda/sources.cmake)
set(sanitizers -fsanitize=address,alignment,bounds,integer-divide-by-zero,signed-integer-overflow
               -fno-sanitize-recover=all)

add_library(emulated_cuda OBJECT block.cc cublas.cc cudnn.cc fiber.cc matrices.cc runtime.cc sanitizer_options.cc
                                 ${cuda_host_sources} ${cuda_kernel_sources})
set_source_files_properties(${cuda_kernel_sources} PROPERTIES LANGUAGE CXX)
set_source_files_properties(fiber.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
set_source_files_properties(${cuda_host_sources} runtime.cc PROPERTIES COMPILE_OPTIONS -O0)  # quicker to compile
include_directories(BEFORE include)
target_compile_options(emulated_cuda PUBLIC ${sanitizers} -O1 -g1 -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_options(emulated_cuda PUBLIC ${sanitizers})
target_link_libraries(emulated_cuda PUBLIC worker_backend)

add_executable(conformance_driver_emulated conformance_driver.cc ../oracle/driver/operations.cc)
add_executable(emulator_test cuda_backend_test.cc emulator_test.cc)
target_link_libraries(conformance_driver_emulated PRIVATE emulated_cuda)
target_link_libraries(emulator_test PRIVATE emulated_cuda GTest::gtest_main)
set_source_files_properties(../oracle/driver/operations.cc cuda_backend_test.cc emulator_test.cc
                            PROPERTIES COMPILE_OPTIONS -O0)
set_target_properties(conformance_driver_emulated emulator_test
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
gtest_discover_tests(emulator_test TEST_PREFIX emulator. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES TIMEOUT 120)
