trainyard_tests(SOURCES plan_test.cc)
