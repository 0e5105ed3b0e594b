find_package(Boost 1.74 REQUIRED)

# Whoever uses it links OpenSSL: the operator its shared libraries, and trainyard-run its archives.
trainyard_library(SOURCES connection.cc socket.cc USES common LINKS Boost::headers)
