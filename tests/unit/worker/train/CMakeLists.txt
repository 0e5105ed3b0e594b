trainyard_tests(SOURCES train_test.cc)
