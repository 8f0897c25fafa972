/*
 * Local operands in any memory, and a graph's symmetric blocks as operands of kernels and streams.
 * An argument of 0 leaves out the largest transfers.
 */
#include "../support/graphs.h"
#include "../support/symmetric.cuh"

constexpr size_t LARGE_BYTES = 16 * MIB + 4099, BUFFER_BYTES = 33 * MIB;

/* The calls up to GET_NBI need a quiet before their local operand can be used. */
/* clang-format off */
#define FORMS(X)                                                                             \
    X(FETCH_ADD_NBI) X(SWAP_NBI) X(FETCH_NBI) X(PUT_SIGNAL_NBI) X(PUT_NBI) X(GET_NBI)        \
    X(PUT_CONSTANT) X(GET_CONSTANT) X(IPUT) X(IGET) X(IBPUT) X(IBGET) X(PUT_SIGNAL) X(PUT) X(GET)
/* clang-format on */
#define AS_ENUMERATOR(name) name,
#define AS_STRING(name) #name,
enum Form { FORMS(AS_ENUMERATOR) };
static const char *const form_names[] = {FORMS(AS_STRING)};

/* One call, which moves `count` blocks of `bytes`. No two calls of a trial share any data. */
struct Call {
    Form form;
    size_t bytes, count, local_step, target_step, local_offset, target_offset;
};

struct Trial {
    std::vector<Call> calls;
    size_t bytes = 64; /* The target begins with two signals. */
    char *local, *target;
    int seed;
};

alignas(256) static char in_static_data[BUFFER_BYTES];
static Job job;
static cudaStream_t stream;
static std::vector<char> local_result(BUFFER_BYTES), expected_local(BUFFER_BYTES),
    expected_target(BUFFER_BYTES);

static void add_call(Trial &trial, Form form, size_t bytes, size_t count = 1)
{
    static uint64_t state;
    const bool is_typed = form <= FETCH_NBI || form == IPUT || form == IGET;
    const size_t unit = is_typed ? bytes : 1, start = (trial.bytes + 63) / 64 * 64;
    const bool is_aligned = next_random(&state) % 4 == 0;
    Call call = {form, bytes, count, bytes + unit, bytes + 2 * unit, start, start};

    call.local_offset += is_aligned ? 0 : next_random(&state) % 8 * unit;
    call.target_offset += is_aligned ? 0 : next_random(&state) % 8 * unit;
    trial.bytes = start + 8 * unit + count * call.target_step;
    trial.calls.push_back(call);
}

static Trial plan_small_calls()
{
    Trial trial;

    add_call(trial, FETCH_ADD_NBI, 8);
    add_call(trial, SWAP_NBI, 4);
    add_call(trial, FETCH_NBI, 8);
    for (const size_t bytes : {1, 2, 4, 8, 16, 64})
        for (const Form form : {PUT_CONSTANT, GET_CONSTANT})
            add_call(trial, form, bytes);
    for (const size_t count : {1, 2, 100}) {
        for (const Form form : {IPUT, IGET})
            add_call(trial, form, 4, count);
        for (const Form form : {IBPUT, IBGET})
            add_call(trial, form, count == 2 ? 40001 : 13, count);
    }
    for (const size_t bytes : {1, 3, 8, 17, 255, 4096, 32769, 200001})
        for (const Form form : {PUT_SIGNAL_NBI, PUT_NBI, GET_NBI, PUT_SIGNAL, GET, PUT})
            add_call(trial, form, bytes);
    return trial;
}

static Trial plan_large_calls()
{
    static const Form put_forms[] = {PUT, PUT_NBI, PUT_SIGNAL, PUT_SIGNAL_NBI};
    static uint64_t state;
    Trial trial;

    add_call(trial, next_random(&state) % 2 ? GET : GET_NBI, LARGE_BYTES);
    add_call(trial, put_forms[next_random(&state) % COUNT(put_forms)], LARGE_BYTES);
    return trial;
}

#define CALL(...) (caller == CPU ? BY_CPU(__VA_ARGS__) : BY_STREAM(__VA_ARGS__))

/* A size that the compiler knows may take another inline path. */
template <size_t BYTES>
static void call_if_size(Caller caller, const Call &call, char *local, char *target, int pe)
{
    if (call.bytes == BYTES && call.form == PUT_CONSTANT)
        CALL(putmem, target, local, BYTES, pe);
    else if (call.bytes == BYTES)
        CALL(getmem, local, target, BYTES, pe);
}

static void make_call(Caller caller, const Trial &trial, const Call &call, int pe)
{
    char *local = trial.local + call.local_offset, *target = trial.target + call.target_offset;
    uint64_t *signals = (uint64_t *)trial.target;
    const size_t bytes = call.bytes;

    switch (call.form) {
    case FETCH_ADD_NBI:
        return CALL(uint64_atomic_fetch_add_nbi, (uint64_t *)local, (uint64_t *)target, 9, pe);
    case SWAP_NBI:
        return CALL(uint32_atomic_swap_nbi, (uint32_t *)local, (uint32_t *)target, 77, pe);
    case FETCH_NBI:
        return CALL(uint64_atomic_fetch_nbi, (uint64_t *)local, (uint64_t *)target, pe);
    case PUT_SIGNAL_NBI:
        return CALL(putmem_signal_nbi, target, local, bytes, &signals[0], 1, SHMEM_SIGNAL_ADD, pe);
    case PUT_SIGNAL:
        return CALL(putmem_signal, target, local, bytes, &signals[1], 77, SHMEM_SIGNAL_SET, pe);
    case PUT_NBI:
        return CALL(putmem_nbi, target, local, bytes, pe);
    case GET_NBI:
        return CALL(getmem_nbi, local, target, bytes, pe);
    case PUT:
        return CALL(putmem, target, local, bytes, pe);
    case GET:
        return CALL(getmem, local, target, bytes, pe);
    case IPUT:
        return CALL(int_iput, (int *)target, (int *)local, 3, 2, call.count, pe);
    case IGET:
        return CALL(int_iget, (int *)local, (int *)target, 2, 3, call.count, pe);
    case IBPUT:
        return CALL(ibput8, target, local, call.target_step, call.local_step, bytes, call.count,
                    pe);
    case IBGET:
        return CALL(ibget8, local, target, call.local_step, call.target_step, bytes, call.count,
                    pe);
    case PUT_CONSTANT:
    case GET_CONSTANT:
        for (const auto each : {call_if_size<1>, call_if_size<2>, call_if_size<4>, call_if_size<8>,
                                call_if_size<16>, call_if_size<64>})
            each(caller, call, local, target, pe);
    }
}

static int local_seed(const Trial &trial, int pe)
{
    return trial.seed + pe;
}

static int target_seed(const Trial &trial, int pe)
{
    return trial.seed + 32 + pe;
}

/* This PE's calls went to `pe`, and its target received those of `origin`. */
static void predict(const Trial &trial, const Call &call, int pe, int origin)
{
    char *target = &expected_target[call.target_offset];
    uint64_t *signals = (uint64_t *)expected_target.data();
    const Form form = call.form;
    const bool reads = form <= FETCH_NBI || form == GET_NBI || form == GET_CONSTANT ||
                       form == IGET || form == IBGET || form == GET;

    for (size_t i = 0; i < call.count; i++) {
        const size_t here = call.local_offset + i * call.local_step,
                     there = call.target_offset + i * call.target_step;

        if (reads)
            memcpy(&expected_local[here], data_of(target_seed(trial, pe)) + there, call.bytes);
        else
            memcpy(&expected_target[there], data_of(local_seed(trial, origin)) + here, call.bytes);
    }
    if (form == FETCH_ADD_NBI)
        *(uint64_t *)target += 9;
    else if (form == SWAP_NBI)
        *(uint32_t *)target = 77;
    else if (form == PUT_SIGNAL_NBI)
        signals[0]++;
    else if (form == PUT_SIGNAL)
        signals[1] = 77;
}

/* The gaps between the operands are compared too. */
static void verify_side(const Trial &trial, const char *side, size_t Call::*offset,
                        const char *memory, const char *expected)
{
    const size_t index = find_difference(memory, expected, trial.bytes);
    const Call *last = nullptr;

    if (index == trial.bytes)
        return;
    for (const Call &call : trial.calls)
        last = call.*offset <= index ? &call : last;
    if (!last)
        return report(__FILE__, __LINE__, "%s byte %zu, among the signals", side, index);
    report(__FILE__, __LINE__, "%s byte %zu of %s, %zu x %zu bytes, local +%zu, target +%zu", side,
           index - last->*offset, form_names[last->form], last->count, last->bytes,
           last->local_offset % 64, last->target_offset % 64);
}

/* These two are host functions of the stream. A call out of stream order misses their data. */
static void fill_local(void *argument)
{
    const Trial &trial = *static_cast<Trial *>(argument);

    usleep(5000);
    memcpy(trial.local, data_of(local_seed(trial, job.me)), trial.bytes);
}

static void save_and_clear_local(void *argument)
{
    const Trial &trial = *static_cast<Trial *>(argument);

    memcpy(local_result.data(), trial.local, trial.bytes);
    memset(trial.local, 0, trial.bytes);
}

static void make_calls(Caller caller, const Trial &trial, int pe)
{
    for (const Call &call : trial.calls)
        if (call.form <= GET_NBI)
            make_call(caller, trial, call, pe);
    caller == CPU ? shmem_quiet() : shmemx_quiet_on_stream(stream);
    for (const Call &call : trial.calls)
        if (call.form > GET_NBI)
            make_call(caller, trial, call, pe);
}

/* The local buffer is read and overwritten as soon as the last blocking call is over. */
static void run_trial(Trial trial, Caller caller, Memory local, Memory target, int distance)
{
    const int pe = (job.me + distance) % job.npes;

    begin_step("%s calls on %zu bytes, local %s, target %s of PE %d", caller_names[caller],
               trial.bytes, local.name, target.name, pe);
    CHECK(trial.bytes <= BUFFER_BYTES);
    trial.local = local.start;
    trial.target = target.start;
    trial.seed = next_seed();
    copy_bytes(trial.target, data_of(target_seed(trial, job.me)), trial.bytes);
    shmem_barrier_all();
    if (caller == CPU) {
        copy_bytes(trial.local, data_of(local_seed(trial, job.me)), trial.bytes);
        make_calls(caller, trial, pe);
        copy_bytes(local_result.data(), trial.local, trial.bytes);
        copy_bytes(trial.local, data_of(0), trial.bytes);
    } else {
        CUDA(cudaLaunchHostFunc(stream, fill_local, &trial));
        make_calls(caller, trial, pe);
        CUDA(cudaLaunchHostFunc(stream, save_and_clear_local, &trial));
        shmemx_quiet_on_stream(stream);
        CUDA(cudaStreamSynchronize(stream));
    }
    shmem_barrier_all();

    memcpy(expected_local.data(), data_of(local_seed(trial, job.me)), trial.bytes);
    memcpy(expected_target.data(), data_of(target_seed(trial, job.me)), trial.bytes);
    for (const Call &call : trial.calls)
        predict(trial, call, pe, (job.me + job.npes - distance) % job.npes);
    verify_side(trial, "local", &Call::local_offset, local_result.data(), expected_local.data());
    verify_side(trial, "target", &Call::target_offset, trial.target, expected_target.data());
}

static void test_pair(Caller caller, Memory local, Memory target)
{
    for (const int distance : {0, 1}) {
        run_trial(plan_small_calls(), caller, local, target, distance);
        /* The path to a PE's own memory is the same in every kind of job. */
        if (job.rounds > 0 && (distance > 0 || (job.is_mapped && job.has_one_node)))
            run_trial(plan_large_calls(), caller, local, target, distance);
    }
}

static void test_local_operands()
{
    std::vector<char> pageable(BUFFER_BYTES);
    char *from_malloc, *from_pool, *pinned;

    begin_step("allocating");
    CUDA(cudaMalloc(&from_malloc, BUFFER_BYTES));
    CUDA(cudaMallocAsync(&from_pool, BUFFER_BYTES, stream));
    CUDA(cudaMallocHost(&pinned, BUFFER_BYTES));
    CUDA(cudaStreamSynchronize(stream));

    const Memory locals[] = {{"pageable", pageable.data()},
                             {"cudaMallocHost", pinned},
                             {"GPU heap", allocate(SHMEMX_SPACE_DEVICE, BUFFER_BYTES)},
                             {"cudaMalloc", from_malloc},
                             {"cudaMallocAsync", from_pool}};
    const Memory targets[] = {{"host heap", allocate(SHMEMX_SPACE_HOST, BUFFER_BYTES)},
                              {"static data", in_static_data},
                              {"pinned heap", allocate(SHMEMX_SPACE_PINNED, BUFFER_BYTES)},
                              {"GPU heap", job.arena}};
    for (const Memory &target : targets) {
        for (const Memory &local : locals)
            test_pair(CPU, local, target);
        test_pair(STREAM, locals[0], target);
    }
}

static void test_graph_block(shmemx_space_t space, const char *name)
{
    begin_step("making a graph's block in %s memory", name);

    shmemx_graph_t graph = new_graph(space, sizeof(Symmetric) + 1024);
    /* The second block does not begin where the arena does. */
    shmemx_graph_alloc(graph, NOW, V(100), SHMEMX_GRAPH_SYMMETRIC);
    const shmemx_val_t node =
        shmemx_graph_alloc(graph, NOW, V(sizeof(Symmetric)), SHMEMX_GRAPH_SYMMETRIC);
    run(graph, nullptr);

    void *block = (void *)value_of(graph, node);
    for (const Caller caller : {CPU, STREAM, KERNEL}) {
        begin_step("%s calls on a graph's block in %s memory", caller_names[caller], name);
        use_symmetric(job, caller, space, block, block);
    }
    shmemx_graph_destroy(graph);
}

int main(int argc, char **argv)
{
    job = start_job(argc, argv);
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    test_local_operands();
    test_graph_block(SHMEMX_SPACE_DEVICE, "GPU");
    test_graph_block(SHMEMX_SPACE_PINNED, "pinned");
    test_graph_block(SHMEMX_SPACE_HOST, "host");
    return end_steps();
}
