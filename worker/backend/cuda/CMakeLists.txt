trainyard_library(SOURCES cuda_backend.cc kernels.cu matmul.cc runtime.cc uploader.cc
                  USES worker/backend LINKS CUDA::cudart_static CUDA::cublasLt)
