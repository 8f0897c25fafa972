#include "util/environment.h"

#include "util/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Defaults go before the variables, so that pushing and popping them only moves `environ`. */
typedef struct copy {
    struct copy *older; /* A thread may still be reading it. */
    char *entries[];    /* HY_MOST_DEFAULTS spare entries, the variables, and NULL. */
} copy_t;

static copy_t *newest;
static size_t pushed;

static char **variables_of(copy_t *copy)
{
    return copy->entries + HY_MOST_DEFAULTS;
}

static void publish(char **variables)
{
    __atomic_store_n(&environ, variables, __ATOMIC_RELEASE);
}

static bool have_same_name(const char *entry, const char *other)
{
    return strncmp(entry, other, strcspn(other, "=") + 1) == 0;
}

static bool is_set(const char *entry)
{
    for (char **variable = environ; variable && *variable; variable++)
        if (have_same_name(*variable, entry))
            return true;
    return false;
}

static bool is_pushed(const char *entry)
{
    for (size_t i = 1; i <= pushed; i++)
        if (entry == *(variables_of(newest) - i))
            return true;
    return false;
}

/* Publishes a copy without the defaults, and with `entry` unless that is NULL. */
static int copy_environment(char *entry)
{
    size_t count = 0;

    while (environ && environ[count])
        count++;

    copy_t *copy = calloc(1, sizeof *copy + (HY_MOST_DEFAULTS + count + 2) * sizeof(char *));
    if (!copy)
        return -1;

    char **next = variables_of(copy);
    for (size_t i = 0; i < count; i++)
        if (!is_pushed(environ[i]) && !(entry && have_same_name(environ[i], entry)))
            *next++ = environ[i];
    *next = entry;
    copy->older = newest;
    newest = copy;
    pushed = 0;
    publish(variables_of(copy));
    return 0;
}

int hy_environment_set(const char *name, const char *value)
{
    char *entry;

    if (asprintf(&entry, "%s=%s", name, value) < 0)
        return -1;
    if (copy_environment(entry) == 0)
        return 0;
    free(entry);
    return -1;
}

int hy_environment_push_defaults(const char *const *defaults, size_t count)
{
    if ((!newest || environ != variables_of(newest)) && copy_environment(NULL) != 0)
        return -1;
    for (size_t i = 0; i < hy_min(count, HY_MOST_DEFAULTS); i++)
        if (defaults[i] && !is_set(defaults[i]))
            *(variables_of(newest) - ++pushed) = (char *)defaults[i];
    publish(variables_of(newest) - pushed);
    return 0;
}

int hy_environment_pop_defaults(void)
{
    /* Someone has called setenv meanwhile, whose variable must stay. */
    if (environ != variables_of(newest) - pushed)
        return copy_environment(NULL);
    pushed = 0;
    publish(variables_of(newest));
    return 0;
}
