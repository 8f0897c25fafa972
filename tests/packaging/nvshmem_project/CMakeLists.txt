cmake_minimum_required(VERSION 3.18)
project(outside CUDA)

find_package(NVSHMEM 3.2 REQUIRED HINTS ${NVSHMEM_HOME}/lib/cmake/nvshmem)
if(NOT EXISTS ${NVSHMEM_INCLUDE_DIR}/nvshmem.h OR NOT NVSHMEM_VERSION VERSION_EQUAL 3.9.1)
    message(FATAL_ERROR "NVSHMEM ${NVSHMEM_VERSION} is not in ${NVSHMEM_INCLUDE_DIR}")
endif()

add_executable(ring ring.cu)
target_link_libraries(ring PRIVATE nvshmem::nvshmem_host nvshmem::nvshmem_device)
