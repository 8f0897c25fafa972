cmake_minimum_required(VERSION 3.18)
project(outside C)

find_package(Halyard 0.1 REQUIRED)

add_library(neighbour STATIC neighbour.c)
target_link_libraries(neighbour PUBLIC Halyard::shmem)

add_executable(on_cpu on_cpu.c)
target_link_libraries(on_cpu PRIVATE neighbour)

enable_testing()
add_test(NAME on_cpu COMMAND Halyard::oshrun -n 2 $<TARGET_FILE:on_cpu>)

if(Halyard_CUDA_FOUND)
    set(CMAKE_CUDA_ARCHITECTURES ${Halyard_CUDA_ARCHITECTURES})
    enable_language(CUDA)

    add_executable(on_gpu on_gpu.cu)
    target_link_libraries(on_gpu PRIVATE neighbour Halyard::shmem)

    add_executable(on_gpu_nvshmem on_gpu_nvshmem.cu)
    set_target_properties(on_gpu_nvshmem PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
    target_link_libraries(on_gpu_nvshmem PRIVATE neighbour Halyard::nvshmem)
endif()
