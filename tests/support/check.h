/* Assertions, and a seeded generator. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CHECK(condition) \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, __func__, #condition))

__attribute__((noreturn)) static inline void
check_failed(const char *file, int line, const char *function, const char *condition)
{
    fprintf(stderr, "%s:%d: %s: failed: %s\n", file, line, function, condition);
    exit(EXIT_FAILURE);
}

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

/* For a program whose argument names the case to run. */
typedef void case_function_t(void);
typedef struct {
    const char *name;
    case_function_t *run;
} test_case_t;

#define TEST_CASE(name) {#name, name},

static inline case_function_t *find_case(const test_case_t *cases, size_t count, const char *name)
{
    size_t chosen = 0;

    while (strcmp(cases[chosen].name, name) != 0)
        CHECK(++chosen < count);
    return cases[chosen].run;
}

#endif
