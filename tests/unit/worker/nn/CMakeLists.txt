trainyard_tests(SOURCES pool_test.cc LINKS worker_backend_cpu)
