#include "boot/loaded_mpi.h"

#include <dlfcn.h>
#include <halyard/operations.h>
#include <link.h>
#include <string.h>

/* MPI_BYTE in MPICH's ABI, whose handles are ints. Open MPI's are addresses. */
enum { MPICH_BYTE = 0x4c00010d };

/* Both kinds of handle are passed in one register, so these prototypes serve both ABIs. */
typedef struct {
    int (*MPI_Initialized)(int *flag);
    int (*MPI_Comm_rank)(uintptr_t comm, int *rank);
    int (*MPI_Comm_size)(uintptr_t comm, int *size);
    int (*MPI_Allgather)(const void *mine, int count, uintptr_t type, void *all, int each_count,
                         uintptr_t each_type, uintptr_t comm);
    uintptr_t byte;
    size_t handle_bytes;
} mpi_t;

static bool find_function(void *library, const char *name, void *pointer)
{
    void *function = dlsym(library, name);

    memcpy(pointer, &function, sizeof function);
    return function != NULL;
}

#define FIND(name) find_function(library, #name, &mpi->name)

static bool find_in(void *library, mpi_t *mpi)
{
    const void *open_mpi_byte = dlsym(library, "ompi_mpi_byte");

    mpi->byte = open_mpi_byte ? (uintptr_t)open_mpi_byte : MPICH_BYTE;
    mpi->handle_bytes = open_mpi_byte ? sizeof(void *) : sizeof(int);
    return (open_mpi_byte || dlsym(library, "MPIR_Dup_fn")) && FIND(MPI_Initialized) &&
           FIND(MPI_Comm_rank) && FIND(MPI_Comm_size) && FIND(MPI_Allgather);
}

/* Opening a library inside this callback could deadlock with another thread's dlopen. */
static int note_mpi_file(struct dl_phdr_info *object, size_t size, void *file)
{
    const char *name = basename(object->dlpi_name);

    (void)size;
    if (strncmp(name, "libmpi.", strlen("libmpi.")) != 0 &&
        strncmp(name, "libmpich.", strlen("libmpich.")) != 0)
        return 0;
    *(const char **)file = object->dlpi_name;
    return 1;
}

/* A program that has opened MPI with RTLD_LOCAL, as Python does, has hidden its names. */
static bool find_mpi(mpi_t *mpi)
{
    const char *file = NULL;

    if (find_in(RTLD_DEFAULT, mpi))
        return true;

    void *library =
        dl_iterate_phdr(note_mpi_file, &file) ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return false;

    const bool is_found = find_in(library, mpi);
    return dlclose(library) == 0 && is_found;
}

static uintptr_t handle_at(const mpi_t *mpi, const void *comm)
{
    return halyard_word_from(comm, mpi->handle_bytes);
}

static int allgather(const void *mine, void *all, size_t bytes, void *comm)
{
    mpi_t mpi;

    return !find_mpi(&mpi) || mpi.MPI_Allgather(mine, (int)bytes, mpi.byte, all, (int)bytes,
                                                mpi.byte, handle_at(&mpi, comm)) != 0;
}

bool hy_loaded_mpi_describe(const void *comm, shmemx_init_attr_t *attr, hy_reason_t *why)
{
    int is_initialized = 0;
    mpi_t mpi;

    *attr =
        (shmemx_init_attr_t){.size = sizeof *attr, .allgather = allgather, .context = (void *)comm};
    if (!find_mpi(&mpi))
        return hy_fail(why, "the process has loaded no MPI with the ABI of Open MPI or MPICH; link "
                            "one as a shared library, or start from a unique ID");
    if (mpi.MPI_Initialized(&is_initialized) != 0 || !is_initialized)
        return hy_fail(why, "MPI is not running; call MPI_Init first");
    return (mpi.MPI_Comm_rank(handle_at(&mpi, comm), &attr->pe) == 0 &&
            mpi.MPI_Comm_size(handle_at(&mpi, comm), &attr->npes) == 0) ||
           hy_fail(why, "MPI refuses the communicator; pass the address of an MPI_Comm");
}
