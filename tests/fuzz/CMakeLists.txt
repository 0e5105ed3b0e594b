# Only hack/fuzz builds it. Other builds know its files, so that they are linted.
add_executable(fuzz EXCLUDE_FROM_ALL main.cc operator_targets.cc worker_targets.cc)
target_link_libraries(fuzz PRIVATE operator_convert operator_kube worker_comm worker_data worker_run)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
