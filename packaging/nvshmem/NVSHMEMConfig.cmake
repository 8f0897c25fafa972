# find_package(NVSHMEM), for projects that were written for NVSHMEM. Each target is Halyard.
#
#   nvshmem::nvshmem_host, nvshmem::nvshmem_device, nvshmem::nvshmem
#   NVSHMEM_INCLUDE_DIR, NVSHMEM_LIB_DIR

get_filename_component(NVSHMEM_LIB_DIR "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
get_filename_component(NVSHMEM_INCLUDE_DIR "${NVSHMEM_LIB_DIR}/../include" ABSOLUTE)

foreach(nvshmem_target nvshmem::nvshmem_host nvshmem::nvshmem_device nvshmem::nvshmem)
    if(NOT TARGET ${nvshmem_target})
        add_library(${nvshmem_target} SHARED IMPORTED)
        set_target_properties(${nvshmem_target} PROPERTIES
            IMPORTED_LOCATION "${NVSHMEM_LIB_DIR}/libnvshmem_host.so"
            INTERFACE_INCLUDE_DIRECTORIES "${NVSHMEM_INCLUDE_DIR}")
    endif()
endforeach()
