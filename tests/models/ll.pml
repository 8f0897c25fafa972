/*
 * The epochs of a stream's LL collectives: device/kernels/epoch.cuh.
 *
 * Checked: a member takes only packets of the epoch that it is in, also after the flags have gone
 * round; no packet is overwritten or cleared before it is taken, which would be a deadlock.
 *
 * Bounds: two members do EPOCHS epochs. Flags go round after LAST_EPOCH. In each epoch, each member
 * has a share of 0, 1 or 2 packets, which both know.
 *
 * Spin assumes sequential consistency. In the code a flag and its data are one 64-bit store, and a
 * fence follows the clearing.
 */
#define EPOCHS 7
#define LAST_EPOCH 4
#define PACKETS 2
#define other (1 - _pid)

#ifdef FAULT_ONE_BUFFER
#define PARITY 0
#else
#define PARITY (epoch % 2)
#endif
#define AT(owner, parity, index) (((owner) * 2 + (parity)) * PACKETS + (index))

/* The first packet is sent even if it is empty. */
#ifdef FAULT_SKIPS_EMPTY_SHARES
#define COUNT(sender) (shares[2 * round + (sender)] - 1)
#else
#define COUNT(sender) (shares[2 * round + (sender)] == 3 -> 2 : 1)
#endif

/* A packet's data is its round, which never repeats. */
byte flags[4 * PACKETS], packets[4 * PACKETS];
byte shares[2 * (EPOCHS + 1)]; /* One more than the packets with data, or 0 until it is chosen. */

inline choose(sender) {
    if
    :: shares[2 * round + sender] == 0 -> shares[2 * round + sender] = 1
    :: shares[2 * round + sender] == 0 -> shares[2 * round + sender] = 3
    :: else
    fi
}

inline clear(parity) {
    for (i : 0 .. PACKETS - 1) {
        flags[AT(_pid, parity, i)] = 0
    }
}

active [2] proctype member() {
    byte round, epoch, i;

    for (round : 1 .. EPOCHS) {
        atomic { epoch = epoch % LAST_EPOCH + 1; choose(0); choose(1) }
        for (i : 0 .. COUNT(_pid) - 1) {
            d_step { flags[AT(other, PARITY, i)] = epoch; packets[AT(other, PARITY, i)] = round }
        }
        for (i : 0 .. COUNT(other) - 1) {
            d_step { flags[AT(_pid, PARITY, i)] == epoch -> assert(packets[AT(_pid, PARITY, i)] == round) }
        }
#if defined(FAULT_CLEARS_BOTH_BUFFERS)
        if
        :: epoch == LAST_EPOCH -> clear(0); clear(1)
        :: else
        fi
#elif !defined(FAULT_NEVER_CLEARS)
        if
        :: epoch >= LAST_EPOCH - 1 -> clear(PARITY)
        :: else
        fi
#endif
    }
}
