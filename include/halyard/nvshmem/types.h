/* NVSHMEM's types and constants, with its layouts and values. nvshmem.h includes this. */
#ifndef HALYARD_NVSHMEM_TYPES_H
#define HALYARD_NVSHMEM_TYPES_H

#include <halyard/constants.h>
#include <halyard/nvshmem/version.h>

/* INT_MAX, which NVRTC lacks. */
#define HALYARD_NVSHMEM_MAX 0x7fffffff

/* NVSHMEM gives these as the version of OpenSHMEM. */
#define NVSHMEM_MAJOR_VERSION 1
#define NVSHMEM_MINOR_VERSION 3
#define NVSHMEM_MAX_NAME_LEN 256
#define NVSHMEM_VENDOR_VERSION                                                   \
    (NVSHMEM_VENDOR_MAJOR_VERSION * 10000 + NVSHMEM_VENDOR_MINOR_VERSION * 100 + \
     NVSHMEM_VENDOR_PATCH_VERSION)

/* The first field of a structure holds its revision and its size. */
#define HALYARD_NVSHMEM_REVISION(revision, type) ((revision)*65536 + (int)sizeof(type))

enum nvshmemx_status {
    NVSHMEMX_SUCCESS,
    NVSHMEMX_ERROR_INVALID_VALUE,
    NVSHMEMX_ERROR_OUT_OF_MEMORY,
    NVSHMEMX_ERROR_NOT_SUPPORTED,
    NVSHMEMX_ERROR_SYMMETRY,
    NVSHMEMX_ERROR_GPU_NOT_SELECTED,
    NVSHMEMX_ERROR_COLLECTIVE_LAUNCH_FAILED,
    NVSHMEMX_ERROR_INTERNAL,
    NVSHMEMX_ERROR_SENTINEL = HALYARD_NVSHMEM_MAX
};

/* ---- Signals and waits ---- */

typedef enum {
    NVSHMEM_SIGNAL_SET = SHMEM_SIGNAL_SET,
    NVSHMEM_SIGNAL_ADD = SHMEM_SIGNAL_ADD
} nvshmemx_signal_op_t;

typedef enum nvshmemx_cmp_type {
    NVSHMEM_CMP_EQ,
    NVSHMEM_CMP_NE,
    NVSHMEM_CMP_GT,
    NVSHMEM_CMP_LE,
    NVSHMEM_CMP_LT,
    NVSHMEM_CMP_GE,
    NVSHMEM_CMP_SENTINEL = HALYARD_NVSHMEM_MAX
} nvshmemx_cmp_type_t;

/* The standard's number for a comparison. What is none here is none there either. */
#define HALYARD_NVSHMEM_CMP(cmp)                                                 \
    ((unsigned)(cmp) <= NVSHMEM_CMP_GT   ? SHMEM_CMP_EQ + (cmp)                  \
     : (unsigned)(cmp) <= NVSHMEM_CMP_GE ? SHMEM_CMP_LE + NVSHMEM_CMP_LE - (cmp) \
     : (cmp) == SHMEM_CMP_LE             ? -1                                    \
                                         : (cmp))

/* ---- Starting ---- */

typedef enum nvshmemx_thread_support {
    NVSHMEM_THREAD_SINGLE,
    NVSHMEM_THREAD_FUNNELED,
    NVSHMEM_THREAD_SERIALIZED,
    NVSHMEM_THREAD_MULTIPLE,
    NVSHMEM_THREAD_TYPE_SENTINEL = HALYARD_NVSHMEM_MAX
} nvshmemx_thread_support_t;

typedef enum {
    NVSHMEM_STATUS_NOT_INITIALIZED,
    NVSHMEM_STATUS_IS_BOOTSTRAPPED,
    NVSHMEM_STATUS_IS_INITIALIZED,
    NVSHMEM_STATUS_LIMITED_MPG,
    NVSHMEM_STATUS_FULL_MPG,
    NVSHMEM_STATUS_INVALID = HALYARD_NVSHMEM_MAX
} nvshmemx_init_status_t;

enum {
    NVSHMEMX_INIT_THREAD_PES = 1,
    NVSHMEMX_INIT_WITH_MPI_COMM = 2,
    NVSHMEMX_INIT_WITH_SHMEM = 4,
    NVSHMEMX_INIT_WITH_UNIQUEID = 8,
    NVSHMEMX_INIT_MAX = -HALYARD_NVSHMEM_MAX - 1
};

#define NVSHMEMX_UNIQUEID_RESERVED_BYTES 124
#define NVSHMEMX_INIT_ARGS_V1_RESERVED_BYTES 96
#define NVSHMEMX_INIT_ARGS_V2_RESERVED_BYTES 92

typedef struct {
    int version;
    char internal[NVSHMEMX_UNIQUEID_RESERVED_BYTES];
} nvshmemx_uniqueid_t, nvshmemx_uniqueid_v1;

typedef struct {
    int version;
    nvshmemx_uniqueid_t *id;
    int myrank, nranks;
} nvshmemx_uniqueid_args_t, nvshmemx_uniqueid_args_v1;

typedef struct {
    int version;
    nvshmemx_uniqueid_args_t uid_args;
    char content[NVSHMEMX_INIT_ARGS_V1_RESERVED_BYTES];
} nvshmemx_init_args_v1;

typedef struct {
    int version;
    nvshmemx_uniqueid_args_t uid_args;
    int cuda_device_id; /* Negative for the thread's own choice. */
    char content[NVSHMEMX_INIT_ARGS_V2_RESERVED_BYTES];
} nvshmemx_init_args_t, nvshmemx_init_args_v2;

/* Programs may leave all of it uninitialized but the field that their flag selects. */
typedef struct {
    int version;
    void *mpi_comm; /* The address of an MPI_Comm. */
    nvshmemx_init_args_t args;
} nvshmemx_init_attr_t, nvshmemx_init_attr_v1, nvshmemx_init_attr_v2;

#define NVSHMEMX_UNIQUEID_ARGS_INVALID (-1)
#define NVSHMEM_INIT_ARGS_V2_IDENTIFIER HALYARD_NVSHMEM_REVISION(2, nvshmemx_init_args_t)
#define NVSHMEM_INIT_ATTR_V1_IDENTIFIER HALYARD_NVSHMEM_REVISION(1, nvshmemx_init_attr_t)
#define NVSHMEM_INIT_ATTR_V2_IDENTIFIER HALYARD_NVSHMEM_REVISION(2, nvshmemx_init_attr_t)

/* clang-format off */
#define NVSHMEMX_UNIQUEID_INITIALIZER {HALYARD_NVSHMEM_REVISION(1, nvshmemx_uniqueid_t), {0}}
#define NVSHMEMX_UNIQUEID_ARGS_INITIALIZER                                                         \
    {HALYARD_NVSHMEM_REVISION(1, nvshmemx_uniqueid_args_t), NULL, -1, -1}
#define NVSHMEMX_INIT_ARGS_INITIALIZER                                                             \
    {HALYARD_NVSHMEM_REVISION(1, nvshmemx_init_args_t), NVSHMEMX_UNIQUEID_ARGS_INITIALIZER, {0}}
#define NVSHMEMX_INIT_ARGS_V2_INITIALIZER                                                          \
    {NVSHMEM_INIT_ARGS_V2_IDENTIFIER, NVSHMEMX_UNIQUEID_ARGS_INITIALIZER, -1, {0}}
#define NVSHMEMX_INIT_ATTR_V1_INITIALIZER                                                          \
    {NVSHMEM_INIT_ATTR_V1_IDENTIFIER, NULL, NVSHMEMX_INIT_ARGS_INITIALIZER}
#define NVSHMEMX_INIT_ATTR_INITIALIZER                                                             \
    {NVSHMEM_INIT_ATTR_V2_IDENTIFIER, NULL, NVSHMEMX_INIT_ARGS_V2_INITIALIZER}
/* clang-format on */

/* ---- Teams ---- */

typedef int32_t nvshmem_team_t, nvshmemx_team_t;
typedef uint64_t nvshmemx_team_uniqueid_t;

typedef enum {
    NVSHMEM_TEAM_INVALID = -1,
    NVSHMEM_TEAM_WORLD,
    NVSHMEM_TEAM_SHARED,
    NVSHMEMX_TEAM_NODE,
    NVSHMEMX_TEAM_SAME_MYPE_NODE,

    NVSHMEM_TEAM_WORLD_INDEX = NVSHMEM_TEAM_WORLD,
    NVSHMEM_TEAM_SHARED_INDEX,
    NVSHMEM_TEAM_NODE_INDEX,
    NVSHMEM_TEAM_SAME_MYPE_NODE_INDEX,
    NVSHMEM_TEAM_SAME_GPU_INDEX, /* These two name no team that a program can use. */
    NVSHMEM_TEAM_GPU_LEADERS_INDEX,
    NVSHMEM_TEAMS_MIN = 9,
    NVSHMEM_TEAM_INDEX_MAX = HALYARD_NVSHMEM_MAX
} nvshmem_team_id_t;

#define NVSHMEM_TEAM_CONFIG_V1_RESERVED_BYTES 56
#define NVSHMEM_TEAM_CONFIG_V2_RESERVED_BYTES 48

typedef struct {
    int version, num_contexts;
    char padding[NVSHMEM_TEAM_CONFIG_V1_RESERVED_BYTES];
} nvshmem_team_config_v1;

typedef struct {
    int version, num_contexts;
    nvshmemx_team_uniqueid_t uniqueid;
    char padding[NVSHMEM_TEAM_CONFIG_V2_RESERVED_BYTES];
} nvshmem_team_config_t, nvshmem_team_config_v2;

#define NVSHMEM_TEAM_NUM_CONTEXTS 1L
#define NVSHMEM_TEAM_CONFIG_MASK_NUM_CONTEXTS 1L
#define NVSHMEM_TEAM_CONFIG_MASK_UNIQUEID 2L
#define NVSHMEM_TEAM_UNIQUID_INITIALIZER (~0ULL) /* NVSHMEM spells it so. */
#define NVSHMEM_TEAM_CONFIG_VERSION_2_IDENTIFIER HALYARD_NVSHMEM_REVISION(2, nvshmem_team_config_t)

/* clang-format off */
#define NVSHMEM_TEAM_CONFIG_INITIALIZER                                                            \
    {NVSHMEM_TEAM_CONFIG_VERSION_2_IDENTIFIER, -1, NVSHMEM_TEAM_UNIQUID_INITIALIZER, {0}}
/* clang-format on */

/* ---- Queue pairs ---- */

typedef int nvshmemx_qp_handle_t;

typedef enum {
    NVSHMEMX_QP_HOST,
    NVSHMEMX_QP_DEFAULT,
    NVSHMEMX_QP_ANY = HALYARD_NVSHMEM_MAX,
    NVSHMEMX_QP_ALL = NVSHMEMX_QP_ANY
} nvshmemx_qp_handle_index_t;

typedef enum {
    NVSHMEM_PE_INVALID = -1,
    NVSHMEMX_PE_ANY = 32768,
    NVSHMEMX_PE_ALL = NVSHMEMX_PE_ANY
} nvshmem_pe_index_t;

/* ---- Hints ---- */

typedef enum nvshmemx_smem_amount_t {
    NVSHMEMX_SMEM_RECOMMENDED,
    NVSHMEMX_SMEM_MINIMUM,
    NVSHMEMX_SMEM_BARRIERS_ONLY,
    NVSHMEMX_SMEM_AMOUNT_MAX = HALYARD_NVSHMEM_MAX
} nvshmemx_smem_amount_t;

typedef uint64_t nvshmemx_region_handle_t;

typedef enum { NVSHMEMX_REGION_HINT_NONE, NVSHMEMX_REGION_HINT_BATCH_RMA } nvshmemx_region_hint_t;

#define NVSHMEMX_REGION_ATTRS_RESERVED_BYTES 60

typedef struct nvshmemx_region_attrs {
    uint32_t hints;
    char reserved[NVSHMEMX_REGION_ATTRS_RESERVED_BYTES];
} nvshmemx_region_attrs_t;

/* clang-format off */
#define NVSHMEMX_REGION_ATTRS_INITIALIZER {NVSHMEMX_REGION_HINT_NONE, {0}}
/* clang-format on */

#endif
