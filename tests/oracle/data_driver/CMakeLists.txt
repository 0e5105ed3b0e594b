add_executable(data_driver data_driver.cc)
target_link_libraries(data_driver PRIVATE worker_data)
target_compile_options(data_driver PRIVATE -O0)  # halves the time to compile it
set_target_properties(data_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
