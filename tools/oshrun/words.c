#include "words.h"

#include "message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%"

void words_add(words_t *words, const char *format, ...)
{
    va_list arguments;

    words->at =
        must_have("allocate memory", reallocarray(words->at, words->count + 2, sizeof(char *)));
    va_start(arguments, format);
    must("allocate memory", vasprintf(&words->at[words->count], format, arguments));
    va_end(arguments);
    words->at[++words->count] = NULL;
}

void words_add_all(words_t *words, const words_t *more)
{
    for (size_t i = 0; i < more->count; i++)
        words_add(words, "%s", more->at[i]);
}

void words_free(words_t *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->at[i]);
    free(words->at);
    *words = (words_t){0};
}

char *words_joined(const words_t *words, const char *separator)
{
    size_t capacity = 1;

    for (size_t i = 0; i < words->count; i++)
        capacity += strlen(separator) + strlen(words->at[i]);

    char *text = must_have("allocate memory", calloc(capacity, 1)), *end = text;
    for (size_t i = 0; i < words->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), words->at[i]);
    return text;
}

static void add_quoted(words_t *quoted, const char *word)
{
    static const char apostrophe[] = "'\\''";
    char *inside = must_have("allocate memory", calloc(strlen(word) + 1, sizeof apostrophe));
    char *end = inside;

    for (const char *letter = word; *letter; letter++)
        if (*letter == '\'')
            end = stpcpy(end, apostrophe);
        else
            *end++ = *letter;
    words_add(quoted, *word && !word[strspn(word, PLAIN)] ? "%s" : "'%s'", inside);
    free(inside);
}

char *words_quoted(const words_t *words)
{
    words_t quoted = {0};

    for (size_t i = 0; i < words->count; i++)
        add_quoted(&quoted, words->at[i]);

    char *text = words_joined(&quoted, " ");
    words_free(&quoted);
    return text;
}
