#include "hosts.h"

#include "count.h"
#include "machine.h"
#include "message.h"
#include "util/parse.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define FORMS "write NAME, NAME:N or NAME slots=N max_slots=M"

/* Below, `where` is the option, or the file and line, for messages. */

static void check_name(const char *where, const char *name)
{
    bool is_name = isalnum((unsigned char)*name) && name[strspn(name, "0123456789")];

    if (strchr(name, '['))
        die(STATUS_USAGE, "%s: ranges in brackets are not expanded; name each host", where);
    if (strchr(name, '@'))
        die(STATUS_USAGE, "%s: a user's name cannot be passed on; set User in ~/.ssh/config",
            where);
    for (const char *letter = name; *letter; letter++)
        is_name &= isalnum((unsigned char)*letter) || strchr(".-_", *letter);
    if (!is_name)
        die(STATUS_USAGE, "%s: \"%s\" is not a host's name or IPv4 address; " FORMS, where, name);
}

static void set_slots(const char *where, int *slots, const char *text)
{
    if (*slots)
        die(STATUS_USAGE, "%s: the slots are given twice; keep one number", where);
    *slots = count_parse(text);
    if (!*slots)
        die(STATUS_USAGE, "%s: \"%s\" is not a number of slots; write a whole number from 1 to %d",
            where, text, MOST_PES);
}

/* Cuts the next word off `*text`, and returns it. `*separator` is its ':' or '=', or 0. */
static char *next_word(char **text, char *separator)
{
    char *word = *text + strspn(*text, HY_BLANKS);
    char *end = word + strcspn(word, HY_BLANKS ":=");

    *text = end + strspn(end, HY_BLANKS);
    *separator = '\0';
    if (**text == ':' || **text == '=')
        *separator = *(*text)++;
    *end = '\0';
    return word;
}

static host_t parse_entry(const char *where, char *text)
{
    char separator;
    host_t host = {.name = next_word(&text, &separator)};
    size_t key;

    check_name(where, host.name);
    if (separator == '=')
        die(STATUS_USAGE, "%s: a host's name must come before %s=; " FORMS, where, host.name);
    if (separator == ':' || isdigit((unsigned char)*text))
        set_slots(where, &host.slots, next_word(&text, &separator));
    while (*text) {
        const char *word = next_word(&text, &separator);

        if (separator != '=' || !hy_parse_choice(word, "max_slots|max-slots|slots|cpu|count", &key))
            die(STATUS_USAGE, "%s: \"%s\" after host %s is not understood; " FORMS, where, word,
                host.name);
        set_slots(where, key < 2 ? &host.max_slots : &host.slots, next_word(&text, &separator));
    }
    if (host.max_slots && host.slots > host.max_slots)
        die(STATUS_USAGE, "%s: %d slots are more than max_slots=%d; change one of them", where,
            host.slots, host.max_slots);
    return host;
}

static host_t *find_or_add(hosts_t *hosts, const char *name)
{
    const bool is_local = machine_has_name(name);

    for (int i = hosts->count - 1; i >= 0; i--)
        if (is_local ? hosts->at[i].is_local : strcasecmp(hosts->at[i].name, name) == 0)
            return &hosts->at[i];
    hosts->at = must_have("allocate memory",
                          reallocarray(hosts->at, (size_t)hosts->count + 1, sizeof(host_t)));
    hosts->at[hosts->count] = (host_t){.name = formatted("%s", name), .is_local = is_local};
    return &hosts->at[hosts->count++];
}

static int capped_sum(int a, int b)
{
    return a + b < MOST_PES ? a + b : MOST_PES;
}

static void add_entry(hosts_t *hosts, const char *where, char *text)
{
    const host_t entry = parse_entry(where, text);
    const int slots = entry.slots ? entry.slots : entry.max_slots;
    host_t *host = find_or_add(hosts, entry.name);

    hosts->has_slots |= slots || host->slots;
    host->slots = capped_sum(host->slots, slots ? slots : 1);
    host->max_slots = capped_sum(host->max_slots, entry.max_slots ? entry.max_slots : MOST_PES);
}

/* Returns how many entries there were. */
static int add_entries(hosts_t *hosts, const char *where, char *text)
{
    int count = 0;

    for (char *entry; (entry = strsep(&text, ",\r\n"));)
        if (entry[strspn(entry, HY_BLANKS)]) {
            add_entry(hosts, where, entry);
            count++;
        }
    return count;
}

void hosts_add_list(hosts_t *hosts, const char *list)
{
    char *where = formatted("--host %.200s", list), *text = formatted("%s", list);

    if (add_entries(hosts, where, text) == 0)
        die(STATUS_USAGE, "--host names no host; write --host a:2,b:2");
    free(text);
    free(where);
}

/* Returns how many entries there were. */
static int add_line(hosts_t *hosts, const char *where, char *line)
{
    int count = 0;

    /* If files were concatenated, any line may start with a byte order mark. */
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    /* A lone CR ends a comment too. */
    for (char *part; (part = strsep(&line, "\r"));)
        count += add_entries(hosts, where, strsep(&part, "#"));
    return count;
}

static _Noreturn void die_unreadable(const char *path)
{
    die(STATUS_USAGE, "cannot read the host file %s: %s; check its path", path, strerror(errno));
}

void hosts_add_file(hosts_t *hosts, const char *path)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0, count = 0;
    ssize_t length;

    if (!file)
        die_unreadable(path);
    for (size_t number = 1; (length = getline(&line, &capacity, file)) > 0; number++) {
        char *where = formatted("%s:%zu", path, number);

        if (strlen(line) != (size_t)length)
            die(STATUS_USAGE, "%s: this is UTF-16, or not text; save the file as UTF-8", where);
        count += (size_t)add_line(hosts, where, line);
        free(where);
    }
    if (ferror(file) || fclose(file) != 0)
        die_unreadable(path);
    if (count == 0)
        die(STATUS_USAGE, "the host file %s names no host; on each line, " FORMS, path);
    free(line);
}
