/*
 * One thread block of each member in a stream's staged all-reduce: device/kernels/bounce.cuh.
 *
 * Checked: a block reads only the piece that it expects in the other's bounce buffer, whether terms
 * or results, and nobody reads a buffer that its owner has unlocked.
 *
 * Bounds: two members and PIECES pieces. The three jobs of a step run in any order.
 *
 * Spin assumes sequential consistency. In the code a fence precedes each flag but the last.
 */
#define PIECES 4
#define other (1 - _pid)

#ifdef FAULT_ONE_HALF
#define AT(owner, piece) ((owner) * 2)
#else
#define AT(owner, piece) ((owner) * 2 + (piece) % 2)
#endif

/* The slots hold one more than the number of their piece, and a flag one more than its step. */
byte terms[4], results[4], flags[2];

active [2] proctype block() {
    byte step;
    bool has_staged, has_read, has_gathered;

    for (step : 0 .. PIECES + 1) {
        d_step {
            has_staged = step >= PIECES;
            has_read = step < 1 || step > PIECES;
            has_gathered = step < 2
        }
        do
        :: !has_staged -> terms[AT(_pid, step)] = step + 1; has_staged = true
        :: !has_read ->
            assert(terms[AT(other, step - 1)] == step);
            results[AT(_pid, step - 1)] = step;
            has_read = true
        :: !has_gathered -> assert(results[AT(other, step - 2)] == step - 1); has_gathered = true
        :: else -> break
        od;
        flags[other] = step + 1;
#if defined(FAULT_NO_LAST_BARRIER)
        step == PIECES + 1 || flags[_pid] > step
#elif defined(FAULT_WANTS_THE_SAME_STEP)
        flags[_pid] == step + 1
#else
        flags[_pid] == step + 1 || flags[_pid] == step + 2
#endif
    }

    /* Another collective takes the buffer. */
    results[AT(_pid, 0)] = 0;
    results[AT(_pid, 1)] = 0
}
