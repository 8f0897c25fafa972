/*
 * The atomics on one size of word. atomic.h includes this once for each size, after defining
 * HY_WORD and HY_REAL, the integer and floating types, and HY_ATOMIC and HY_ADD_REAL, the names of
 * the functions. Every atomic acquires what it reads and releases what it writes.
 */
static inline uint64_t HY_ADD_REAL(_Atomic HY_WORD *word, HY_WORD operand)
{
    union {
        HY_WORD word;
        HY_REAL value;
    } old, sum, term = {operand};

    old.word = atomic_load_explicit(word, memory_order_relaxed);
    do
        sum.value = old.value + term.value;
    while (!atomic_compare_exchange_weak_explicit(word, &old.word, sum.word, memory_order_acq_rel,
                                                  memory_order_relaxed));
    return old.word;
}

HY_INLINE uint64_t HY_ATOMIC(halyard_atomic_t op, _Atomic HY_WORD *word, HY_WORD operand,
                             HY_WORD compare, bool fetching)
{
    switch (op) {
    case HALYARD_ATOMIC_FETCH:
        return atomic_load_explicit(word, memory_order_acquire);
    case HALYARD_ATOMIC_SET:
        if (fetching)
            return atomic_exchange_explicit(word, operand, memory_order_acq_rel);
        atomic_store_explicit(word, operand, memory_order_release);
        return 0;
    case HALYARD_ATOMIC_COMPARE_SWAP:
        atomic_compare_exchange_strong_explicit(word, &compare, operand, memory_order_acq_rel,
                                                memory_order_acquire);
        return compare;
    case HALYARD_ATOMIC_ADD:
        return atomic_fetch_add_explicit(word, operand, memory_order_acq_rel);
    case HALYARD_ATOMIC_ADD_FLOATING:
        return HY_ADD_REAL(word, operand);
    case HALYARD_ATOMIC_AND:
        return atomic_fetch_and_explicit(word, operand, memory_order_acq_rel);
    case HALYARD_ATOMIC_OR:
        return atomic_fetch_or_explicit(word, operand, memory_order_acq_rel);
    default:
        return atomic_fetch_xor_explicit(word, operand, memory_order_acq_rel);
    }
}

#undef HY_WORD
#undef HY_REAL
#undef HY_ATOMIC
#undef HY_ADD_REAL
