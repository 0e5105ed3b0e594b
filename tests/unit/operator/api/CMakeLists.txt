trainyard_tests(SOURCES manifest_test.cc pod_test.cc)
