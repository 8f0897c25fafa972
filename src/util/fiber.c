#include "util/fiber.h"

#include "util/error.h"
#include "util/system.h"

#include <stdlib.h>
#include <sys/mman.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/* Sanitizers and Valgrind must be told about each stack. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define IF_ASAN(...) __VA_ARGS__
#else
#define IF_ASAN(...)
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define IF_TSAN(...) __VA_ARGS__
#else
#define IF_TSAN(...)
#endif
#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#define IF_VALGRIND(...) __VA_ARGS__
#else
#define IF_VALGRIND(...)
#endif

/* UCX and the CUDA driver run on these stacks too. Only the pages that are touched take memory. */
#define STACK_BYTES HY_MIB

/* A guard page costs two of the 65530 mappings that Linux allows, so later stacks have none. */
enum { MOST_GUARD_PAGES = 4096 };

/*
 * swapcontext makes a system call, and would carry one thread's signal mask to another. So the two
 * main architectures switch by hand: they push the callee-saved registers, swap stack pointers and
 * pop. A new stack is FRAME_WORDS zeros, with the entry point at RETURN_WORD.
 */
#define DEFINE_SWITCH(body)                                                             \
    HY_HIDDEN void hy_fiber_switch(void **from, void **to);                             \
    __asm__(".pushsection .text\n.p2align 4\n.globl hy_fiber_switch\n"                  \
            ".hidden hy_fiber_switch\n.type hy_fiber_switch, %function\n"               \
            "hy_fiber_switch:\n" body "ret\n.size hy_fiber_switch, .-hy_fiber_switch\n" \
            ".popsection")

#if defined(__x86_64__)
enum { FRAME_WORDS = 8, RETURN_WORD = 6 };
DEFINE_SWITCH("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
              "mov %rsp, (%rdi); mov (%rsi), %rsp\n"
              "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n");
#elif defined(__aarch64__)
enum { FRAME_WORDS = 20, RETURN_WORD = 1 };
#define REGISTERS(op)                                                                   \
    op " x29, x30, [sp]\n" op " x19, x20, [sp, 16]\n" op " x21, x22, [sp, 32]\n" op     \
       " x23, x24, [sp, 48]\n" op " x25, x26, [sp, 64]\n" op " x27, x28, [sp, 80]\n" op \
       " d8, d9, [sp, 96]\n" op " d10, d11, [sp, 112]\n" op " d12, d13, [sp, 128]\n" op \
       " d14, d15, [sp, 144]\n"
#define SWAP_STACKS "mov x2, sp; str x2, [x0]; ldr x2, [x1]; mov sp, x2\n"
DEFINE_SWITCH("sub sp, sp, 160\n" REGISTERS("stp")
                  SWAP_STACKS REGISTERS("ldp") "add sp, sp, 160\n");
#else
#define USES_UCONTEXT
#endif

#ifdef USES_UCONTEXT
#include <signal.h>
#include <ucontext.h>

typedef ucontext_t registers_t;

static void hy_fiber_switch(registers_t *from, registers_t *to)
{
    (void)pthread_sigmask(SIG_SETMASK, NULL, &to->uc_sigmask);
    hy_check_system("a collective", "switch stacks", swapcontext(from, to));
}

static void prepare_stack(registers_t *registers, char *stack, void (*entry)(void))
{
    hy_check_system("a collective", "prepare a stack", getcontext(registers));
    registers->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(registers, entry, 0);
}
#else
typedef void *registers_t;

static void prepare_stack(registers_t *registers, char *stack, void (*entry)(void))
{
    uintptr_t *frame = (uintptr_t *)(stack + STACK_BYTES) - FRAME_WORDS;

    frame[RETURN_WORD] = (uintptr_t)entry;
    *registers = frame;
}
#endif

struct hy_fiber {
    registers_t own, resumer;
    hy_fiber_status_t status;
    void (*run)(void *argument);
    void *argument;
    char *stack;
    IF_ASAN(const void *resumer_stack; size_t resumer_bytes;)
    IF_TSAN(void *tsan_own, *tsan_resumer;)
    IF_VALGRIND(unsigned valgrind_id;)
};

static HY_THREAD_LOCAL hy_fiber_t *current;
static atomic_int fiber_count;

static void suspend(hy_fiber_t *fiber, hy_fiber_status_t status)
{
    fiber->status = status;
    IF_ASAN(void *saved;)
    IF_ASAN(__sanitizer_start_switch_fiber(&saved, fiber->resumer_stack, fiber->resumer_bytes);)
    IF_TSAN(__tsan_switch_to_fiber(fiber->tsan_resumer, 0);)
    hy_fiber_switch(&fiber->own, &fiber->resumer);
    IF_ASAN(__sanitizer_finish_switch_fiber(saved, &fiber->resumer_stack, &fiber->resumer_bytes);)
}

static _Noreturn void fiber_main(void)
{
    hy_fiber_t *fiber = current;

    IF_ASAN(__sanitizer_finish_switch_fiber(NULL, &fiber->resumer_stack, &fiber->resumer_bytes);)
    for (;;) {
        fiber->run(fiber->argument);
        suspend(fiber, HY_FIBER_DONE);
    }
}

hy_fiber_t *hy_fiber_new(const char *call)
{
    hy_fiber_t *fiber = hy_allocate(call, 1, sizeof *fiber);

    fiber->stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    hy_check_system(call, "map the stack of a collective", fiber->stack == MAP_FAILED ? -1 : 0);

    /* This fails only where there are no huge pages. */
    (void)madvise(fiber->stack, STACK_BYTES, MADV_NOHUGEPAGE);
    if (atomic_fetch_add_explicit(&fiber_count, 1, memory_order_relaxed) < MOST_GUARD_PAGES)
        hy_check_system(call, "guard the stack of a collective",
                        mprotect(fiber->stack, hy_page_bytes(), PROT_NONE));
    prepare_stack(&fiber->own, fiber->stack, fiber_main);
    IF_TSAN(fiber->tsan_own = __tsan_create_fiber(0);)
    IF_VALGRIND(fiber->valgrind_id =
                    VALGRIND_STACK_REGISTER(fiber->stack, fiber->stack + STACK_BYTES);)
    return fiber;
}

void hy_fiber_free(const char *call, hy_fiber_t *fiber)
{
    IF_ASAN(__asan_unpoison_memory_region(fiber->stack, STACK_BYTES);)
    IF_TSAN(__tsan_destroy_fiber(fiber->tsan_own);)
    IF_VALGRIND(VALGRIND_STACK_DEREGISTER(fiber->valgrind_id);)
    hy_check_system(call, "unmap the stack of a collective", munmap(fiber->stack, STACK_BYTES));
    atomic_fetch_sub_explicit(&fiber_count, 1, memory_order_relaxed);
    free(fiber);
}

void hy_fiber_start(hy_fiber_t *fiber, void (*run)(void *argument), void *argument)
{
    fiber->run = run;
    fiber->argument = argument;
}

hy_fiber_status_t hy_fiber_resume(hy_fiber_t *fiber)
{
    current = fiber;
    IF_ASAN(void *saved;)
    IF_ASAN(__sanitizer_start_switch_fiber(&saved, fiber->stack, STACK_BYTES);)
    IF_TSAN(fiber->tsan_resumer = __tsan_get_current_fiber();)
    IF_TSAN(__tsan_switch_to_fiber(fiber->tsan_own, 0);)
    hy_fiber_switch(&fiber->resumer, &fiber->own);
    IF_ASAN(__sanitizer_finish_switch_fiber(saved, NULL, NULL);)
    current = NULL;
    return fiber->status;
}

/* These two are never inlined, so that each call finds the thread-local of its own thread. */
__attribute__((noinline)) hy_fiber_t *hy_fiber_current(void)
{
    return current;
}

__attribute__((noinline)) void hy_fiber_yield(bool has_advanced)
{
    suspend(current, has_advanced ? HY_FIBER_ADVANCED : HY_FIBER_BLOCKED);
}
