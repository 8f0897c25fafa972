#include "report.h"

bool report_is_right(const report_t *report)
{
    for (int i = 0; i < report->count; i++)
        if (row_count_wrong(&report->rows[i]) > 0)
            return false;
    return true;
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static double mean(const row_t *row, double sum)
{
    return row->sums.pairs > 0 ? sum / row->sums.pairs : 0;
}

void report_print_heading(const report_t *report)
{
    printf("%s: %d PE%s on %d node%s%s\n\n", PACKAGE_STRING, shmem_n_pes(), plural(shmem_n_pes()),
           report->nodes, plural(report->nodes),
           report->gpu_is_tested ? "" : "; not every PE has a GPU, so none is tested");
    printf("%-7s %-7s %-9s %6s %8s %11s %8s %8s  %s\n", "Caller", "Memory", "Path", "Pairs",
           "Rounds", "Latency us", "GB/s", "Lowest", "Data");
}

void report_print_row(const row_t *row)
{
    const char *separator = "WRONG: ";

    printf("%-7s %-7s %-9s %6.0f %8.0f %11.3f %8.2f %8.2f  ", row->caller, row->memory, row->kind,
           row->sums.pairs, row->sums.rounds, mean(row, row->sums.microseconds),
           mean(row, row->sums.bytes_per_second) / 1e9, row->lowest_bytes_per_second / 1e9);
    for (int test = 0; test < TESTS; test++) {
        if (row->sums.wrong[test] > 0) {
            printf("%s%s", separator, test_names[test]);
            separator = ", ";
        }
    }
    puts(row_count_wrong(row) > 0 ? "" : "right");
}

void report_print_conclusion(const report_t *report)
{
    const findings_t *findings = &report->findings;

    putchar('\n');
    for (const finding_t *finding = findings->at; finding < findings->at + findings->count;
         finding++) {
        printf("Slow: PE %d to PE %d", finding->pair[0], finding->pair[1]);
        if (finding->pairs > 1)
            printf(", and %d more pair%s", finding->pairs - 1, plural(finding->pairs - 1));
        printf(": %s\n", finding->why);
    }
    puts(!report_is_right(report)
             ? "WRONG DATA: do not rely on those paths; please report this output."
         : findings->count > 0 ? "All data was right, but some paths are slow."
                               : "All data was right, and no path is known to be slow.");
}

static void write_string(const char *text, FILE *file)
{
    fputc('"', file);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ')
            fprintf(file, "\\u%04x", (unsigned)*text);
        else
            fputc(*text, file);
    }
    fputc('"', file);
}

static void write_row(const row_t *row, FILE *file)
{
    fprintf(file,
            "{\"caller\": \"%s\", \"memory\": \"%s\", \"path\": \"%s\", \"pairs\": %.0f, "
            "\"rounds\": %.0f, \"latency_us\": %g, \"bytes_per_second\": %.0f, "
            "\"lowest_bytes_per_second\": %.0f, \"wrong\": {",
            row->caller, row->memory, row->kind, row->sums.pairs, row->sums.rounds,
            mean(row, row->sums.microseconds), mean(row, row->sums.bytes_per_second),
            row->lowest_bytes_per_second);
    for (int test = 0; test < TESTS; test++)
        fprintf(file, "%s\"%s\": %.0f", test > 0 ? ", " : "", test_names[test],
                row->sums.wrong[test]);
    fputs("}}", file);
}

void report_write_json(const report_t *report, FILE *file)
{
    fprintf(file,
            "{\n  \"version\": \"%s\",\n  \"pes\": %d,\n  \"nodes\": %d,\n  \"gpu\": %s,\n"
            "  \"right\": %s,\n  \"paths\": [",
            PACKAGE_VERSION, shmem_n_pes(), report->nodes, report->gpu_is_tested ? "true" : "false",
            report_is_right(report) ? "true" : "false");
    for (int i = 0; i < report->count; i++) {
        fputs(i > 0 ? ",\n    " : "\n    ", file);
        write_row(&report->rows[i], file);
    }
    fputs("\n  ],\n  \"slow\": [", file);
    for (int i = 0; i < report->findings.count; i++) {
        const finding_t *finding = &report->findings.at[i];

        fprintf(file,
                "%s\n    {\"from\": %d, \"to\": %d, \"pairs\": %d, \"why\": ", i > 0 ? "," : "",
                finding->pair[0], finding->pair[1], finding->pairs);
        write_string(finding->why, file);
        fputc('}', file);
    }
    fputs("\n  ]\n}\n", file);
}
