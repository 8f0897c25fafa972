/* Reads a Matrix Market file. Every PE reads it all, and keeps its own rows. */
#include "matrix.h"

#include "job.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { LONGEST_LINE = 1024, MOST_WORDS = 6 };

typedef struct {
    const char *path;
    FILE *file;
    int64_t file_bytes, line;
    char text[LONGEST_LINE + 1], *words[MOST_WORDS];
    int nwords;
    bool is_too_long, has_failed;
    char complaint[400];

    bool is_dense, is_pattern, is_symmetric;
    int64_t entries;
    int triangle;     /* Of a symmetric file's entries so far: 1 below the diagonal, -1 above. */
    long double skew; /* A weighted sum that is 0 for a symmetric matrix, */
    long double mass; /* and the same without the signs. */
} reader_t;

/* Keeps the first complaint, and returns false. */
__attribute__((format(printf, 2, 3))) static bool fail(reader_t *reader, const char *format, ...)
{
    char cause[256], place[32] = "";
    va_list arguments;

    if (reader->has_failed)
        return false;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (reader->line > 0)
        snprintf(place, sizeof place, ":%" PRId64, reader->line);
    snprintf(reader->complaint, sizeof reader->complaint, "%.100s%s: %s", reader->path, place,
             cause);
    reader->has_failed = true;
    return false;
}

/* ---- Lines and words ---- */

/* A line ends with LF, CR or both. Bytes that a terminal could not show become question marks. */
static bool read_line(reader_t *reader)
{
    size_t length = 0;
    int byte = getc_unlocked(reader->file);

    if (byte == EOF)
        return ferror(reader->file) && fail(reader, "cannot read on: %s", strerror(errno));
    reader->line++;
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc_unlocked(reader->file)) {
        if (length < LONGEST_LINE)
            reader->text[length++] = (char)(isspace(byte) ? ' ' : isprint(byte) ? byte : '?');
        else if (reader->line == 1)
            break;
    }
    if (byte == '\r' && (byte = getc_unlocked(reader->file)) != '\n')
        ungetc(byte, reader->file);
    reader->is_too_long = length == LONGEST_LINE;
    reader->text[length] = '\0';
    return true;
}

static void split_words(reader_t *reader, char *text)
{
    char *rest = NULL;

    reader->nwords = 0;
    for (char *word = strtok_r(text, " ", &rest); word && reader->nwords < MOST_WORDS;
         word = strtok_r(NULL, " ", &rest))
        reader->words[reader->nwords++] = word;
}

/* Skips comments and blank lines. */
static bool read_words(reader_t *reader)
{
    do {
        if (!read_line(reader))
            return false;

        char *comment = strchr(reader->text, '%');
        if (comment)
            *comment = '\0';
        else if (reader->is_too_long)
            return fail(reader, "the line is too long; give each entry its own");
        split_words(reader, reader->text);
    } while (reader->nwords == 0);
    return true;
}

static bool parse_count(reader_t *reader, int position, const char *name, int64_t *count)
{
    const char *word = reader->words[position];
    char *end;

    errno = 0;
    *count = strtoll(word, &end, 10);
    return (*end == '\0' && errno == 0 && *count >= 0) ||
           fail(reader, "%s is '%.40s'; it must be a whole number, not negative and below 2^63",
                name, word);
}

/* Fortran writes 1.5D+03, and 1.5-103 where the exponent has three digits. */
static bool parse_value(reader_t *reader, const char *word, double *value)
{
    char spelt[2 * LONGEST_LINE], *next = spelt, *end;

    for (const char *at = word; *at; at++) {
        if (at > word && strchr("+-", *at) && !isalpha(at[-1]) && strlen(at) == 4)
            *next++ = 'e';
        *next++ = (char)(*at == 'D' || *at == 'd' ? 'e' : *at);
    }
    *next = '\0';
    *value = strtod(spelt, &end);
    return (*end == '\0' && isfinite(*value) && !strpbrk(word, "xX")) ||
           fail(reader, "the value is '%.40s'; it must be a finite number, such as -1.5e3", word);
}

/* ---- The header ---- */

static bool word_is(const reader_t *reader, int position, const char *word)
{
    return strcasecmp(reader->words[position], word) == 0;
}

static bool read_banner(reader_t *reader)
{
    do {
        if (!read_line(reader))
            return fail(reader, "the file is empty; pass a Matrix Market file");
        /* The question marks skip a byte order mark. */
        split_words(reader, reader->text + strspn(reader->text, "? %"));
    } while (reader->nwords == 0);

    if (reader->nwords != 5 || !word_is(reader, 0, "MatrixMarket") || !word_is(reader, 1, "matrix"))
        return fail(
            reader,
            "this is no banner like '%%%%MatrixMarket matrix coordinate real general'; pass "
            "a Matrix Market file, unpacked and not in UTF-16");
    reader->is_dense = word_is(reader, 2, "array");
    reader->is_pattern = word_is(reader, 3, "pattern") && !reader->is_dense;
    reader->is_symmetric = word_is(reader, 4, "symmetric");
    if (!reader->is_dense && !word_is(reader, 2, "coordinate"))
        return fail(reader, "the format is '%.40s'; it must be coordinate or array",
                    reader->words[2]);
    if (!reader->is_pattern && !word_is(reader, 3, "real") && !word_is(reader, 3, "double") &&
        !word_is(reader, 3, "integer"))
        return fail(reader,
                    "the values are '%.40s'; they must be real, integer or a sparse pattern",
                    reader->words[3]);
    return reader->is_symmetric || word_is(reader, 4, "general") ||
           fail(reader, "the matrix is '%.40s'; it must be general or symmetric", reader->words[4]);
}

static int words_in_an_entry(const reader_t *reader)
{
    return reader->is_dense ? 1 : reader->is_pattern ? 2 : 3;
}

/* Nothing is allocated on the header's word alone. */
static bool read_sizes(reader_t *reader, matrix_t *matrix)
{
    int64_t rows = 0, columns = 0;

    if (!read_words(reader))
        return fail(reader, "the file ends before its sizes; it may be truncated");
    if (reader->nwords != (reader->is_dense ? 2 : 3))
        return fail(reader, "these are not the sizes; give 'rows columns%s' after the banner",
                    reader->is_dense ? "" : " entries");
    if (!parse_count(reader, 0, "the number of rows", &rows) ||
        !parse_count(reader, 1, "the number of columns", &columns) ||
        (!reader->is_dense && !parse_count(reader, 2, "the number of entries", &reader->entries)))
        return false;
    if (rows != columns || rows == 0)
        return fail(reader,
                    "the matrix is %" PRId64 " by %" PRId64 "; it must be square, and not empty",
                    rows, columns);

    const double size = (double)rows, rest = (double)(reader->file_bytes - ftello(reader->file));
    const double entries = !reader->is_dense      ? (double)reader->entries
                           : reader->is_symmetric ? size * (size + 1) / 2
                                                  : size * size;
    if (entries * 2 * words_in_an_entry(reader) > rest + 1)
        return fail(reader,
                    "the header promises %.0f entries, but only %.0f bytes follow; the file is "
                    "truncated, or the header is wrong",
                    entries, rest);
    if (entries < size)
        return fail(reader,
                    "%.0f entries cannot fill the diagonal of %" PRId64 " rows; the matrix must be "
                    "positive definite",
                    entries, rows);
    reader->entries = (int64_t)entries;

    const char *why =
        matrix_start(matrix, rows, reader->is_symmetric ? 2 * entries - size : entries);
    return !why || fail(reader, "%s", why);
}

/* ---- The entries ---- */

static bool parse_index(reader_t *reader, int position, int64_t size, int64_t *index)
{
    const char *name = position == 0 ? "the row" : "the column";

    if (!parse_count(reader, position, name, index))
        return false;
    if (*index < 1 || *index > size)
        return fail(reader,
                    "%s is %" PRId64 ", which is out of range; it must be from 1 to %" PRId64, name,
                    *index, size);
    --*index;
    return true;
}

/* Mirrored places get opposite weights, of a size from 1 to 2. */
static void weigh(reader_t *reader, entry_t entry)
{
    const bool is_below = entry.row > entry.column;
    const uint64_t high = (uint64_t)(is_below ? entry.row : entry.column);
    const uint64_t hash =
        (high * high + (uint64_t)(entry.row + entry.column)) * 0x9e3779b97f4a7c15U;
    const long double weighted = (1 + (long double)(hash >> 32) / 0x1p32) * entry.value;

    reader->skew += is_below ? weighted : -weighted;
    reader->mass += fabsl(weighted);
}

static bool store(reader_t *reader, matrix_t *matrix, entry_t entry)
{
    const int triangle = (entry.row > entry.column) - (entry.row < entry.column);

    if (entry.value == 0)
        return true;
    matrix_add(matrix, entry.row, entry.column, entry.value);
    if (triangle == 0)
        return true;
    if (!reader->is_symmetric) {
        weigh(reader, entry);
        return true;
    }
    if (triangle == -reader->triangle)
        return fail(reader, "this symmetric file has entries on both sides of the diagonal; give "
                            "one triangle, or call it general");
    reader->triangle = triangle;
    matrix_add(matrix, entry.column, entry.row, entry.value);
    return true;
}

static bool read_entries(reader_t *reader, matrix_t *matrix)
{
    static const char *const forms[] = {NULL, "value", "row column", "row column value"};
    const int nwords = words_in_an_entry(reader);
    entry_t entry = {.value = 1};

    for (int64_t done = 0; done < reader->entries; done++) {
        if (!read_words(reader))
            return fail(reader,
                        "the file ends after %" PRId64 " of its %" PRId64
                        " entries; it may be truncated",
                        done, reader->entries);
        if (reader->nwords != nwords)
            return fail(reader, "this is no entry; it must be '%s'%s", forms[nwords],
                        feof(reader->file) ? ", so the file may be truncated" : "");
        if ((!reader->is_dense && (!parse_index(reader, 0, matrix->size, &entry.row) ||
                                   !parse_index(reader, 1, matrix->size, &entry.column))) ||
            (!reader->is_pattern &&
             !parse_value(reader, reader->words[nwords - 1], &entry.value)) ||
            !store(reader, matrix, entry))
            return false;
        if (reader->is_dense && ++entry.row == matrix->size) {
            entry.column++;
            entry.row = reader->is_symmetric ? entry.column : 0;
        }
    }
    return !read_words(reader) ||
           fail(reader, "the header promises only %" PRId64 " entries; correct it",
                reader->entries);
}

/* Files that were rounded entry by entry pass. What slips through shows in the true residual. */
static bool check_symmetry(reader_t *reader)
{
    reader->line = 0;
    return fabsl(reader->skew) <= 1e-9 * reader->mass ||
           fail(reader, "the matrix is not symmetric, which conjugate gradients need; if the file "
                        "holds one triangle, call it symmetric in the banner");
}

static bool open_file(reader_t *reader)
{
    struct stat status;

    if (stat(reader->path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(reader, "this is not a plain file; pass one, which every PE reads for itself");
    reader->file = fopen(reader->path, "r");
    if (!reader->file || fstat(fileno(reader->file), &status) != 0)
        return fail(reader, "%s; pass a file that every PE can read", strerror(errno));
    reader->file_bytes = status.st_size;
    return true;
}

matrix_t matrix_read(const char *path)
{
    reader_t reader = {.path = path};
    matrix_t matrix = {0};

    if (open_file(&reader) && read_banner(&reader) && read_sizes(&reader, &matrix) &&
        read_entries(&reader, &matrix))
        check_symmetry(&reader);
    if (reader.file && fclose(reader.file) != 0)
        fail(&reader, "cannot close the file: %s", strerror(errno));
    agree(reader.has_failed ? reader.complaint : NULL);
    return matrix;
}
