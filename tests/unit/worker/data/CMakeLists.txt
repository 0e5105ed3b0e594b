trainyard_tests(SOURCES data_test.cc LINKS z)
