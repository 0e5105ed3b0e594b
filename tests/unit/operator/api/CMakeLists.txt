trainyard_tests(SOURCES compatibility_test.cc manifest_test.cc pod_test.cc LINKS worker_protocol)
target_compile_definitions(operator_api_test PRIVATE TRAINYARD_RELEASES="${PROJECT_SOURCE_DIR}/tests/compatibility")
