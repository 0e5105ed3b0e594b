trainyard_tests(SOURCES lifecycle_test.cc)
